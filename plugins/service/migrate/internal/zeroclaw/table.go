package zeroclaw

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// table is one of the config. Reading moves its keys to where Reef has them, so that the applier reports what is left.
type table = map[string]any

func asTable(value any) table {
	t, _ := value.(table)
	return t
}

func sub(t table, key ...string) table {
	for _, part := range key {
		t = asTable(t[part])
	}
	return t
}

// ensure is sub for a table that is to be written to.
func ensure(t table, name string) table {
	if sub(t, name) == nil {
		t[name] = table{}
	}
	return sub(t, name)
}

func names(t table) []string { return slices.Sorted(maps.Keys(t)) }

func text(t table, key string) string {
	value, _ := t[key].(string)
	return value
}

func list(t table, key string) []any {
	items, _ := t[key].([]any)
	return items
}

func texts(value any) []string {
	all := []string{}
	items, _ := value.([]any)
	for _, item := range items {
		all = append(all, fmt.Sprint(item))
	}
	return all
}

func take(t table, key string) any {
	defer delete(t, key)
	return t[key]
}

func rename(t table, from, to string) { move(t, t, from+":"+to) }

// move takes words such as "uri:base_url", or "level" where the name stays.
func move(from, to table, keys string) {
	for pair := range strings.FieldsSeq(keys) {
		old, name, renamed := strings.Cut(pair, ":")
		if !renamed {
			name = old
		}
		if value := take(from, old); value != nil {
			to[name] = value
		}
	}
}

func drop(t table, keys string) {
	for key := range strings.FieldsSeq(keys) {
		delete(t, key)
	}
}

// clone copies a table that several agents use.
func clone(t table) table {
	own := table{}
	maps.Copy(own, t)
	return own
}
