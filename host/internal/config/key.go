package config

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// key is a path through TOML tables. A part may hold dots, as a model's name does.
type key []string

// parseKey reads a dotted key as TOML writes it, such as cost.prices."gpt-4.1".input.
func parseKey(text string) (key, error) {
	var p unstable.Parser
	p.Reset([]byte("[" + text + "]"))
	if !strings.ContainsAny(text, "\n#") && p.NextExpression() && p.Expression().Kind == unstable.Table {
		return keyOf(p.Expression()), nil
	}
	return nil, fmt.Errorf(`%q is not a key; write it like agent.max_tool_iterations, quoting any part with other characters: cost.prices."vendor/model".input`, text)
}

func keyOf(node *unstable.Node) key {
	var k key
	for parts := node.Key(); parts.Next(); {
		k = append(k, string(parts.Node().Data))
	}
	return k
}

// KeyName writes the key with these parts as people type it.
func KeyName(parts []string) string { return key(parts).String() }

func (k key) String() string {
	const bare = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"
	parts := slices.Clone(k)
	for i, part := range parts {
		if part == "" || strings.Trim(part, bare) != "" {
			parts[i] = strconv.Quote(part)
		}
	}
	return strings.Join(parts, ".")
}

func (k key) child(parts ...string) key { return slices.Concat(k, parts) }
func (k key) parent() key               { return k[:len(k)-1] }
func (k key) last() string              { return k[len(k)-1] }

func (k key) under(prefix key) bool {
	return len(k) >= len(prefix) && slices.Equal(k[:len(prefix)], prefix)
}

// in finds the key's value in a tree of tables.
func (k key) in(tree map[string]any) (value any, found bool) {
	value = tree
	for _, part := range k {
		if entries, _ := value.([]any); entryIndex(entries, part) >= 0 {
			value = entries[entryIndex(entries, part)]
		} else if value, found = asTable(value)[part]; !found {
			return nil, false
		}
	}
	return value, true
}

// put sets the key's value in a tree of tables, or removes the key if value is nil.
func (k key) put(tree map[string]any, value any) {
	for _, part := range k.parent() {
		table, ok := tree[part].(map[string]any)
		if !ok {
			table = map[string]any{}
			tree[part] = table
		}
		tree = table
	}
	if tree[k.last()] = value; value == nil {
		delete(tree, k.last())
	}
}
