package config

import (
	"fmt"
	"maps"
	"strings"
)

// aliases are other spellings of keys, at the top level or in one of its tables.
var aliases = [][2]string{{"model_provider", "default_provider"}, {"model", "default_model"}, {"composio.enable", "composio.enabled"}}

// withoutAliases respells the keys of the top level, or of the profile at a key.
func withoutAliases(at key, written map[string]any, report func(key, Severity, string)) map[string]any {
	values := maps.Clone(written)
	for _, names := range aliases {
		other, usual := key(strings.Split(names[0], ".")), key(strings.Split(names[1], "."))
		if value, ok := other.in(values); ok {
			if _, both := usual.in(values); both {
				report(at.child(other...), Fatal, fmt.Sprintf("%s is another name for %s, and both are set; remove one", at.child(other...), usual))
			}
			if len(other) > 1 {
				values[other[0]] = maps.Clone(asTable(values[other[0]]))
			}
			usual.put(values, value)
			other.put(values, nil)
		}
	}
	if profiles, ok := values[profilesTable].(map[string]any); ok && at == nil {
		profiles = maps.Clone(profiles)
		for id, table := range profilesIn(written) {
			profiles[id] = withoutAliases(key{profilesTable, id}, table, report)
		}
		values[profilesTable] = profiles
	}
	return values
}
