package routing

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/reef/reef/host/internal/config"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/registry"
)

// Set is [config.Editor.Set] for the owner. If the key names a provider, it removes and lists what was stored for the one before.
// Where there was none, a key that was set first is for this one, and stays.
func Set(e *config.Editor, catalog *registry.Catalog, name, value string) (removed []string, err error) {
	provider := strings.TrimSpace(value)
	if present := namedDefault(e); isDefaultKey(name) && present != "" && !staysPut(e, catalog, present, provider) {
		removed, err = leave(e, catalog, present)
	} else if present := e.KeyHolders()[name]; present != "" && !staysPut(e, catalog, present, provider) {
		removed, err = remove(e, strings.TrimSuffix(name, "provider")+"api_key")
	}
	if err != nil {
		return nil, err
	}
	// A slip of the finger must not cost a key.
	if id, _, _ := strings.Cut(provider, ":"); len(removed) > 0 && !isKnown(e, catalog, id) {
		return nil, (&Router{Catalog: catalog}).unknownProvider(provider)
	}
	return removed, e.Set(name, value)
}

// Unset is [config.Editor.Unset] on the terms of [Set], since another provider takes the place of one that is removed.
func Unset(e *config.Editor, catalog *registry.Catalog, name string) (removed []string, err error) {
	present := namedDefault(e)
	if err := e.Unset(name); err != nil || !isDefaultKey(name) || present == "" || SameProvider(catalog, present, fileDefault(e)) {
		return nil, err
	}
	return leave(e, catalog, present)
}

// Change makes a client's changes on the terms of [Set]. Providers go first, so that a key which comes with a new one stays.
func Change(e *config.Editor, catalog *registry.Catalog, changes []*reefv1.ConfigChange) (err error) {
	var others []*reefv1.ConfigChange
	for _, change := range changes {
		var provider string
		switch name := config.KeyName(change.GetKey()); {
		case isDefaultKey(name) && change.GetJson() == "":
			_, err = Unset(e, catalog, name)
		case (isDefaultKey(name) || e.KeyHolders()[name] != "") && json.Unmarshal([]byte(change.GetJson()), &provider) == nil && !config.IsMask(provider):
			_, err = Set(e, catalog, name, provider)
		default:
			others = append(others, change)
		}
		if err != nil {
			return err
		}
	}
	for _, change := range others {
		if err := e.Assign(change.GetKey(), change.GetJson()); err != nil {
			return err
		}
	}
	return nil
}

func isDefaultKey(name string) bool { return name == "default_provider" || name == "model_provider" }

func namedDefault(e *config.Editor) string {
	return cmp.Or(e.Text("default_provider"), e.Text("model_provider"))
}

// fileDefault is the provider that the file's key and address go to, even if it names none.
func fileDefault(e *config.Editor) string {
	implied, _ := e.Provider()
	return cmp.Or(namedDefault(e), implied)
}

func isKnown(e *config.Editor, catalog *registry.Catalog, id string) bool {
	_, known := catalog.Preset(id)
	return known || e.Text("model_providers", id, "base_url")+e.Text("model_providers", id, "name") != ""
}

// staysPut reports whether two providers lead to the same place, counting the address that the file gives its own.
func staysPut(e *config.Editor, catalog *registry.Catalog, present, next string) bool {
	return SameProvider(catalog, present, next) ||
		takesAPIURL(e, present) && SameProvider(catalog, present, fileDefault(e)) && SameProvider(catalog, pinned(present, e.Text("api_url")), next)
}

// takesAPIURL reports whether api_url would be a provider's address, if that were the file's.
func takesAPIURL(e *config.Editor, provider string) bool {
	provider, _ = cutProfile(provider)
	return e.Text("api_url") != "" && !strings.Contains(provider, ":")
}

func pinned(provider, address string) string {
	id, _ := cutProfile(provider)
	return id + ":" + address
}

// LeaveDefault removes and lists the keys, the address and the headers of the default provider.
// It refuses if a route's own key would then go to another address.
func LeaveDefault(e *config.Editor, catalog *registry.Catalog) (removed []string, err error) {
	return leave(e, catalog, fileDefault(e))
}

func leave(e *config.Editor, catalog *registry.Catalog, present string) (removed []string, err error) {
	holders := e.KeyHolders()
	for _, name := range slices.Sorted(maps.Keys(holders)) {
		if provider := holders[name]; takesAPIURL(e, provider) && SameProvider(catalog, provider, present) {
			return nil, fmt.Errorf("%s has a key of its own for the address in api_url, which would then go elsewhere; "+
				"first run `host config set %[1]s %s` with that address", name, pinned(provider, "URL"))
		}
	}
	return remove(e, "api_key", "api_url", "api_path", "extra_headers", "reliability.api_keys")
}

// remove lists those of the keys that the file had.
func remove(e *config.Editor, names ...string) (removed []string, err error) {
	for _, name := range names {
		if e.Has(name) {
			if err := e.Unset(name); err != nil {
				return nil, err
			}
			removed = append(removed, name)
		}
	}
	return removed, nil
}
