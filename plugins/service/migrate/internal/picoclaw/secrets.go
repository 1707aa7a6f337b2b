package picoclaw

import (
	"cmp"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/reef/reef/plugins/service/migrate/internal/plan"
	"github.com/reef/reef/plugins/service/migrate/internal/source"
)

type object = map[string]any

// readConfig gives the config with the secrets of .security.yml in their places.
func readConfig(path string) (*source.Node, error) {
	config, secrets := object{}, object{}
	if err := source.JSON(path, &config); err != nil {
		return nil, err
	}
	path = filepath.Join(filepath.Dir(path), ".security.yml")
	if text, err := source.Text(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	} else if yaml.Unmarshal(text, &secrets) != nil { // Its error may quote a secret.
		return nil, fmt.Errorf("%s isn't valid YAML", path)
	}
	for _, name := range []string{"channel_list", "channels"} {
		overlay(config["channel_list"], secrets[name])
		overlay(config["channels"], secrets[name])
	}
	overlay(config["tools"], object{"web": secrets["web"]})
	keys, _ := secrets["model_list"].(object)
	models, _ := config["model_list"].([]any)
	seen := map[string]int{}
	for _, entry := range models {
		fields, _ := entry.(object)
		name, _ := fields["model_name"].(string)
		overlay(entry, keys[name])
		overlay(entry, keys[fmt.Sprintf("%s:%d", name, seen[name])])
		seen[name]++
	}
	return source.Tree(source.MapText(config, func(text string) any { return source.Literal(text) })), nil
}

func overlay(base, over any) {
	into, _ := base.(object)
	fields, _ := over.(object)
	for name, value := range fields {
		if _, isObject := into[name].(object); isObject {
			overlay(into[name], value)
		} else if into != nil && value != nil && value != "" {
			into[name] = value
		}
	}
}

// secret gives a setting's value, which may be in a file or encrypted.
func (r *reader) secret(n *source.Node) any {
	written := n.Text()
	var err error
	if name, inFile := strings.CutPrefix(written, "file://"); inFile {
		written, err = r.fromFile(strings.TrimSpace(name))
	} else if sealed, encrypted := strings.CutPrefix(written, "enc://"); encrypted {
		written, err = decrypt(sealed)
	} else if written == "[NOT_HERE]" {
		err = errors.New("is in a .security.yml that is missing")
	} else {
		return written
	}
	if err != nil {
		return plan.Unreadable(err.Error())
	}
	return source.Literal(written)
}

// secrets reads a key that may be one or several.
func (r *reader) secrets(holder *source.Node) (all []any) {
	for _, n := range slices.Concat([]*source.Node{holder.At("api_key"), holder.At("api_keys")}, holder.At("api_keys").Items()) {
		if value := r.secret(n); value != "" && !slices.Contains(all, value) {
			all = append(all, value)
		}
	}
	return all
}

func (r *reader) fromFile(name string) (string, error) {
	path, err := source.Inside(r.configDir, filepath.Join(r.configDir, name))
	if err != nil {
		return "", fmt.Errorf("is in %s, which is missing or outside the config's folder", name)
	}
	text, err := source.Text(path)
	if err != nil {
		return "", fmt.Errorf("can't be read: %w", err)
	}
	return strings.TrimSpace(string(text)), nil
}

// decrypt opens a salt, a nonce and AES-256-GCM's output. The key comes from a passphrase and a key file together.
func decrypt(sealed string) (string, error) {
	const saltSize = 16
	passphrase := os.Getenv("PICOCLAW_KEY_PASSPHRASE")
	if passphrase == "" {
		return "", errors.New("is encrypted; set PICOCLAW_KEY_PASSPHRASE, and run this again")
	}
	keyFile, err := source.Open(cmp.Or(os.Getenv("PICOCLAW_SSH_KEY_PATH"), source.Expand("~/.ssh/picoclaw_ed25519.key", "")))
	if err != nil {
		return "", fmt.Errorf("is encrypted, and its key file can't be read (%w); name it in PICOCLAW_SSH_KEY_PATH, and run this again", err)
	}
	defer keyFile.Close()
	fileSum := sha256.New()
	if _, err := io.Copy(fileSum, keyFile); err != nil {
		return "", err
	}
	wrong := errors.New("is damaged, or was encrypted with another passphrase or key file")
	data, err := base64.StdEncoding.DecodeString(sealed)
	if err != nil || len(data) < saltSize {
		return "", wrong
	}
	mac := hmac.New(sha256.New, fileSum.Sum(nil))
	mac.Write([]byte(passphrase))
	key, _ := hkdf.Key(sha256.New, mac.Sum(nil), data[:saltSize], "picoclaw-credential-v1", 32) // These three fail only for other sizes.
	block, _ := aes.NewCipher(key)
	aead, _ := cipher.NewGCMWithRandomNonce(block)
	plain, err := aead.Open(nil, nil, data[saltSize:], nil)
	if err != nil {
		return "", wrong
	}
	return string(plain), nil
}

// readKeys reads what `picoclaw auth login` has stored.
func (r *reader) readKeys() {
	var store struct {
		Credentials map[string]struct {
			Token  string `json:"access_token"`
			Method string `json:"auth_method"`
		} `json:"credentials"`
	}
	source.Failed(r.Plan, "auth.json", source.JSON(filepath.Join(r.home, "auth.json"), &store))
	for _, provider := range slices.Sorted(maps.Keys(store.Credentials)) {
		if stored := store.Credentials[provider]; stored.Method == "token" && !source.IsSubscription(stored.Token) {
			r.Keys = append(r.Keys, plan.Key{Provider: provider, Secret: stored.Token})
		} else {
			r.Leave("sign-in "+provider, source.SignInReason)
		}
	}
}
