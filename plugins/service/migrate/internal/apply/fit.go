package apply

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/reef/reef/plugins/service/migrate/internal/plan"
	"github.com/reef/reef/proto/schema"
)

// fitter holds settings against Reef's schema.
type fitter struct {
	hide func(secret string)
	// lacking are the keys that Reef doesn't have, where they said anything.
	lacking [][]string
}

// fit gives the part of a value that Reef has keys for. In place of what is wrong, it puts a [plan.Unreadable].
func (f *fitter) fit(key []string, s *schema.Schema, value any, secret bool) any {
	secret = secret || s.WriteOnly
	switch v := value.(type) {
	case nil, plan.Unreadable:
		return v
	case table:
		if s.Type == "object" {
			return f.table(key, s, v, secret)
		}
	case []any:
		if s.Items != nil {
			return f.list(key, s.Items, v, secret)
		}
	case int64:
		if s.Type == "string" { // People write an id either way.
			value = strconv.FormatInt(v, 10)
		}
	case string:
		if secret {
			f.hide(v)
		} else if _, login := cutLogin(strings.Join(key, "."), v); login != "" {
			return plan.Unreadable("has a password, which Reef would keep in the clear; set it yourself, with ${NAME} for the password")
		}
		if v == "" || strings.Contains(v, "${") { // Only the host can say what that reads.
			return v
		}
	}
	if err := schema.Check(s, value); err != nil {
		return plan.Unreadable(err.Error())
	}
	return value
}

func (f *fitter) table(at []string, s *schema.Schema, entries table, secret bool) any {
	fitted, entries := table{}, withLoginApart(s, entries)
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		key := slices.Concat(at, []string{name})
		if property, _ := lookup(s, []string{name}); property == nil {
			if _, isTable := entries[name].(table); saysAnything(entries[name]) || isTable && slices.Equal(at, []string{channels}) {
				f.lacking = append(f.lacking, key)
			}
		} else if value := f.fit(key, property, entries[name], secret); value != nil && value != "" {
			fitted[name] = value
		}
	}
	for _, name := range s.Required {
		if fitted[name] == nil {
			return plan.Unreadable("lacks " + name)
		}
	}
	return fitted
}

// withLoginApart moves a proxy's user and password to the secret that Reef has for them.
func withLoginApart(s *schema.Schema, entries table) table {
	const proxy, auth = "http_proxy", "http_proxy_auth"
	address, _ := entries[proxy].(string)
	if bare, login := cutLogin(proxy, address); login != "" && s.Properties[auth] != nil {
		entries = maps.Clone(entries)
		if entries[proxy] = bare; !saysAnything(entries[auth]) {
			entries[auth] = login
		}
	}
	return entries
}

func (f *fitter) list(key []string, item *schema.Schema, items []any, secret bool) any {
	fitted := make([]any, len(items))
	for i, value := range items {
		fitted[i] = f.fit(key, item, value, secret)
		if why := fault(flatten(nil, table{fmt.Sprint(i + 1): fitted[i]})); why != "" {
			return plan.Unreadable("has an item that can't be used: " + why)
		}
	}
	return fitted
}

// fault says what is wrong with the first leaf that can't be used.
func fault(leaves []leaf) string {
	for _, l := range leaves {
		if why, wrong := l.value.(plan.Unreadable); wrong {
			return l.name() + " " + string(why)
		}
	}
	return ""
}

// saysAnything is false of what is empty or switched off.
func saysAnything(value any) bool {
	switch v := value.(type) {
	case table:
		return v["enabled"] != false && slices.ContainsFunc(slices.Collect(maps.Values(v)), saysAnything)
	case []any:
		return len(v) > 0
	}
	return value != nil && value != false && value != "" && value != int64(0)
}

// mayRestrict goes by a key's name, which is all that is known of one that Reef lacks.
func mayRestrict(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "_"), func(word string) bool {
		return slices.Contains(strings.Fields("allow allowed allowlist deny denied block blocked exclude excluded ignore only policy ids rooms groups"), word)
	})
}
