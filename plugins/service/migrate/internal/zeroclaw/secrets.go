package zeroclaw

import (
	"cmp"
	"encoding/hex"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/crypto/chacha20poly1305"

	"github.com/reef/reef/plugins/service/migrate/internal/plan"
	"github.com/reef/reef/plugins/service/migrate/internal/source"
)

// vault is the path of the key file.
type vault string

var errWrongKey = errors.New("is damaged, or was encrypted with another .secret_key")

// setting gives a text of the config as a plan has it.
func (v vault) setting(stored string) any {
	plain, err := v.open(stored)
	if err != nil {
		return plan.Unreadable(err.Error())
	}
	return source.Literal(plain)
}

// open reads "enc2:", which is a nonce and ChaCha20-Poly1305's output, and "enc:", which is XOR with the key. Both are in hex.
func (v vault) open(stored string) (string, error) {
	scheme, encoded, marked := strings.Cut(stored, ":")
	if strings.HasPrefix(stored, "op://") {
		return "", errors.New("is kept in 1Password; put the secret itself in Reef's config")
	} else if !marked || scheme != "enc2" && scheme != "enc" {
		return stored, nil
	}
	written, _ := source.Text(string(v))
	key, _ := hex.DecodeString(strings.TrimSpace(string(written)))
	aead, err := chacha20poly1305.New(key)
	if err != nil {
		return "", errors.New("is encrypted, and " + string(v) + " is missing or holds no key; restore it, and run this again")
	}
	data, err := hex.DecodeString(encoded)
	switch {
	case err != nil:
	case scheme == "enc":
		for i := range data {
			data[i] ^= key[i%len(key)]
		}
	case len(data) < aead.NonceSize():
		err = errWrongKey
	default:
		data, err = aead.Open(nil, data[:aead.NonceSize()], data[aead.NonceSize():], nil)
	}
	if err != nil || !utf8.Valid(data) {
		return "", errWrongKey
	}
	return string(data), nil
}

// readKeys reads what `zeroclaw auth` has stored, with each provider's active profile first.
func (r *reader) readKeys() {
	const file = "auth-profiles.json"
	var store struct {
		Active   map[string]string `json:"active_profiles"`
		Profiles map[string]struct {
			Provider      string `json:"provider"`
			ModelProvider string `json:"model_provider"`
			Name          string `json:"profile_name"`
			Token         string `json:"token"`
		} `json:"profiles"`
	}
	if err := source.JSON(filepath.Join(r.home, file), &store); source.Failed(r.Plan, file, err) {
		return
	}
	for _, id := range slices.Sorted(maps.Keys(store.Profiles)) {
		profile := store.Profiles[id]
		key := plan.Key{Provider: cmp.Or(profile.Provider, profile.ModelProvider), Profile: profile.Name}
		var err error
		switch key.Secret, err = r.vault.open(profile.Token); {
		case err != nil:
			r.Leave("key "+id, "it "+err.Error())
		case key.Secret == "" || source.IsSubscription(key.Secret):
			r.Leave("sign-in "+id, source.SignInReason)
		case store.Active[key.Provider] == id:
			r.Keys = slices.Insert(r.Keys, 0, key)
		default:
			r.Keys = append(r.Keys, key)
		}
	}
}

// readPushover moves that tool's keys from the workspace's .env to the config.
func (r *reader) readPushover(agent *plan.Agent) {
	keys, others := table{}, false
	for name, value := range source.Dotenv(source.FileText(agent, ".env")) {
		if key, ours := strings.CutPrefix(strings.ToLower(name), "pushover_"); ours && (key == "token" || key == "user_key") {
			keys[key] = source.Literal(value)
		} else {
			others = true
		}
	}
	if len(keys) == 0 {
		if slices.ContainsFunc(r.Agents[0].Settings, func(s plan.Setting) bool { return s.Key[0] == "pushover" }) { // It would inherit them.
			agent.Set([]string{"pushover"}, "autonomy", "denied_tools")
		}
		return
	}
	agent.Set(keys, "pushover")
	why := "its Pushover keys belong in the config, where they are encrypted"
	if others {
		why += "; give commands its other variables with `host envs set`"
	}
	source.Drop(r.Plan, agent, ".env", why)
}
