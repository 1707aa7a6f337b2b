package source

import (
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/reef/reef/plugins/service/migrate/internal/plan"
)

// Node is a value of a JSON document. It remembers being read, so that whatever a reader doesn't know can be reported.
// A key that is missing or null gives nil, which reads as empty. So does a value of the wrong type, which stays unread.
type Node struct {
	scalar any
	fields map[string]*Node
	items  []*Node
	read   bool
}

// Tree wraps a decoded document.
func Tree(value any) *Node {
	switch value := value.(type) {
	case nil:
		return nil
	case map[string]any:
		n := &Node{fields: make(map[string]*Node, len(value))}
		for key, field := range value {
			if field != nil {
				n.fields[key] = Tree(field)
			}
		}
		return n
	case []any:
		n := &Node{items: make([]*Node, len(value))}
		for i, item := range value {
			n.items[i] = Tree(item)
		}
		return n
	case float64:
		return &Node{scalar: json.Number(strconv.FormatFloat(value, 'f', -1, 64))}
	}
	return &Node{scalar: value}
}

// JSONTree reads a file that holds an object.
func JSONTree(path string) (*Node, error) {
	var object map[string]any
	if err := JSON(path, &object); err != nil {
		return nil, err
	}
	return Tree(object), nil
}

// OptionalTree reads a file that need not exist, and reports one that can't be read.
func OptionalTree(p *plan.Plan, path string) *Node {
	tree, err := JSONTree(path)
	Failed(p, path, err)
	return tree
}

// At follows keys down.
func (n *Node) At(keys ...string) *Node {
	for _, key := range keys {
		if n == nil {
			break
		}
		n = n.fields[key]
	}
	return n
}

// Fields visits an object in the order of its keys.
func (n *Node) Fields() iter.Seq2[string, *Node] {
	return func(yield func(string, *Node) bool) {
		for _, key := range n.Keys() {
			if !yield(key, n.fields[key]) {
				return
			}
		}
	}
}

// Keys are an object's, in order.
func (n *Node) Keys() []string {
	if n == nil {
		return nil
	}
	return slices.Sorted(maps.Keys(n.fields))
}

// Items are a list's.
func (n *Node) Items() []*Node {
	if n == nil {
		return nil
	}
	return n.items
}

// Value reads a string, a boolean or a [json.Number].
func (n *Node) Value() any {
	if n == nil || n.scalar == nil {
		return nil
	}
	n.read = true
	return n.scalar
}

// Text reads any of those as text.
func (n *Node) Text() string {
	if value := n.Value(); value != nil {
		return fmt.Sprint(value)
	}
	return ""
}

// Bool reads a boolean. Anything else that is there counts as false.
func (n *Node) Bool(missing bool) bool {
	if n == nil {
		return missing
	}
	yes, _ := strconv.ParseBool(n.Text())
	return yes
}

// Int reads a number, without its fraction.
func (n *Node) Int() int64 {
	number, _ := strconv.ParseFloat(n.Text(), 64)
	return int64(number)
}

// Texts reads a list. It is never nil, since an empty list is a setting too.
func (n *Node) Texts() []string {
	texts := []string{}
	for _, item := range n.Items() {
		if item.Value() != nil {
			texts = append(texts, item.Text())
		}
	}
	return texts
}

// Skip counts a value as read: it is bookkeeping, or has been reported in other words.
func (n *Node) Skip() {
	if n != nil {
		n.read = true
	}
}

// SkipKeys skips some of an object's fields.
func (n *Node) SkipKeys(keys ...string) {
	for _, key := range keys {
		n.At(key).Skip()
	}
}

// SkipUsual skips the fields that have the product's default. Defaults is words such as "retries:3".
func (n *Node) SkipUsual(defaults string) {
	for pair := range strings.FieldsSeq(defaults) {
		key, usual, _ := strings.Cut(pair, ":")
		if field := n.At(strings.Split(key, ".")...); field != nil && fmt.Sprint(field.scalar) == usual {
			field.Skip()
		}
	}
}

// LeaveUnread reports the keys that hold something and weren't read.
func (n *Node) LeaveUnread(p *plan.Plan, file string) {
	if keys, _ := n.unread(""); len(keys) > 0 {
		p.Leave(strings.Join(keys, ", ")+" (in "+file+")", "Reef has no such settings")
	}
}

// unread names a table as a whole when nothing in it was read, unless it is the document.
func (n *Node) unread(path string) (keys []string, touched bool) {
	if n == nil || n.read {
		return nil, n != nil
	} else if n.scalar != nil && n.scalar != "" {
		return []string{path}, false
	}
	gather := func(child *Node, path string) {
		below, read := child.unread(path)
		keys, touched = append(keys, below...), touched || read
	}
	for key, field := range n.Fields() {
		gather(field, strings.TrimPrefix(path+"."+key, "."))
	}
	for i, item := range n.items {
		gather(item, fmt.Sprintf("%s[%d]", path, i))
	}
	if !touched && path != "" && (len(keys) > 1 || len(keys) == 1 && n.items != nil) {
		keys = []string{path}
	}
	return keys, touched
}

// Copy sets keys of one of Reef's tables from an object. Names is words such as "maxResults:max_results", or
// "timeout_secs" where both call it the same.
func (n *Node) Copy(agent *plan.Agent, names string, table ...string) {
	for pair := range strings.FieldsSeq(names) {
		theirs, ours, renamed := strings.Cut(pair, ":")
		if !renamed {
			ours = theirs
		}
		if value := n.At(strings.Split(theirs, ".")...).Value(); value != nil && value != "" {
			agent.Set(value, slices.Concat(table, strings.Split(ours, "."))...)
		}
	}
}
