package copaw

import (
	"path/filepath"
	"strings"

	"github.com/fernet/fernet-go"

	"github.com/reef/reef/plugins/service/migrate/internal/plan"
	"github.com/reef/reef/plugins/service/migrate/internal/source"
)

// secretFile finds a file in the secret folder, or in the home, where the first versions kept it.
func (r *reader) secretFile(name string) string {
	if path := filepath.Join(r.secrets, name); source.Exists(path) {
		return path
	}
	return filepath.Join(r.home, name)
}

// reveal decrypts a value. One that can't be is reported, and empty.
func (r *reader) reveal(what, value string) string {
	token, encrypted := strings.CutPrefix(value, "ENC:")
	if !encrypted {
		return value
	}
	path := filepath.Join(r.secrets, ".master_key") // CoPaw writes this even where it has a keychain.
	text, _ := source.Text(path)                    // Without it there is no key, which is reported below.
	if key, err := fernet.DecodeKey(strings.TrimSpace(string(text))); err == nil {
		if plain := fernet.VerifyAndDecrypt([]byte(token), 0, []*fernet.Key{key}); plain != nil {
			return string(plain)
		}
	}
	r.Leave(what, "it is encrypted, and "+path+" is missing or holds another key")
	return ""
}

func (r *reader) readVariables(main *plan.Agent) {
	for name, value := range r.optional(r.secretFile("envs.json")).Fields() {
		if strings.HasPrefix(name, "COPAW_") {
			r.Leave("the variable "+name, "it is a setting of CoPaw's")
		} else if text := r.reveal("the variable "+name, value.Text()); text != "" {
			main.Set(text, "envs", name)
		}
	}
}
