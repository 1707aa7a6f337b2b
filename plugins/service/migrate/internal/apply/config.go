package apply

import (
	"context"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	"google.golang.org/grpc/metadata"

	"github.com/reef/reef/plugins/service/migrate/internal/plan"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/proto/schema"
)

type table = map[string]any

// reefConfig is Reef's config as the run found it.
type reefConfig struct {
	schema *schema.Schema
	// initial is what a new file holds, and written what this one does.
	initial, written table
}

func (r *run) readConfig(ctx context.Context) error {
	described, err := r.control.GetConfigSchema(ctx, &reefv1.Empty{})
	if err != nil {
		return err
	} else if err := json.Unmarshal([]byte(described.GetJson()), &r.config.schema); err != nil {
		return err
	}
	initial, err := r.control.GetInitialConfig(ctx, &reefv1.Empty{})
	if r.config.initial, _ = decode(initial.GetJson()).(table); err != nil || r.homeless {
		return err
	}
	written, err := r.control.GetConfig(metadata.AppendToOutgoingContext(ctx, reefv1.AgentKey, defaultAgent), &reefv1.ConfigKey{Written: true})
	r.config.written, _ = decode(written.GetJson()).(table)
	return err
}

func (c *reefConfig) profile(id string) (table, bool) {
	own, has := valueAt(c.written, "profiles", id).(table)
	return own, has
}

func (c *reefConfig) profileSchema() *schema.Schema {
	return c.schema.Properties["profiles"].AdditionalProperties
}

// chosen is what the owner has set for an agent, including what holds for the whole home.
func (c *reefConfig) chosen(id string) []leaf {
	own, _ := c.profile(id)
	top := slices.DeleteFunc(flatten(nil, c.written), func(l leaf) bool {
		isHomes, _ := lookup(c.profileSchema(), l.key)
		return l.key[0] == "profiles" || id != defaultAgent && isHomes != nil || reflect.DeepEqual(l.value, valueAt(c.initial, l.key...))
	})
	return append(top, flatten(nil, own)...)
}

// leaf is a setting that isn't a table of further ones.
type leaf struct {
	key   []string
	value any
}

func (l leaf) name() string { return strings.Join(l.key, ".") }

func flatten(key []string, value any) (leaves []leaf) {
	entries, _ := value.(table)
	if len(entries) == 0 && len(key) > 0 {
		return []leaf{{key, value}}
	}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		leaves = append(leaves, flatten(slices.Concat(key, []string{name}), entries[name])...)
	}
	return leaves
}

func valueAt(value any, key ...string) any {
	for _, part := range key {
		entries, _ := value.(table)
		value = entries[part]
	}
	return value
}

// tree puts settings into one table. Of two for the same key, the later holds.
func tree(all []plan.Setting) table {
	root := table{}
	for _, setting := range all {
		for _, l := range flatten(setting.Key, plain(setting.Value)) {
			parent := root
			for _, part := range l.key[:len(l.key)-1] {
				if _, isTable := parent[part].(table); !isTable {
					parent[part] = table{}
				}
				parent = parent[part].(table)
			}
			parent[l.key[len(l.key)-1]] = l.value
		}
	}
	return root
}

// plain gives a value the types of a parsed TOML file.
func plain(value any) any {
	switch v := value.(type) {
	case nil, string, bool, plan.Unreadable:
		return v
	case json.Number:
		if whole, err := v.Int64(); err == nil {
			return whole
		}
		fraction, _ := v.Float64()
		return plain(fraction)
	case float64:
		if whole := int64(v); float64(whole) == v {
			return whole
		}
		return v
	}
	switch v := reflect.ValueOf(value); v.Kind() {
	case reflect.Slice:
		items := make([]any, v.Len())
		for i := range items {
			items[i] = plain(v.Index(i).Interface())
		}
		return items
	case reflect.Map:
		entries := table{}
		for name, item := range v.Seq2() {
			entries[name.String()] = plain(item.Interface())
		}
		return entries
	default:
		text, _ := json.Marshal(value) // What JSON can't hold is nothing.
		return decode(string(text))
	}
}

func decode(text string) (value any) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	_ = decoder.Decode(&value) // Without a text it is nothing.
	return plain(value)
}

// lookup finds a key's schema, and whether it is secret. It is nil for a key that Reef lacks.
func lookup(s *schema.Schema, key []string) (_ *schema.Schema, secret bool) {
	for _, part := range key {
		if named := s.Properties[part]; named != nil {
			s = named
		} else if s = s.AdditionalProperties; s == nil || s.Not != nil {
			return nil, false
		}
		secret = secret || s.WriteOnly
	}
	return s, secret
}

// planned gives the source's value of a setting, and the agent that has it: this one, or the main one, from which it inherits.
func (a *agent) planned(key ...string) (value any, from *agent) {
	for _, from = range []*agent{a, a.main} {
		for n := range key {
			if wrong, unreadable := valueAt(from.fitted, key[:n+1]...).(plan.Unreadable); unreadable {
				return wrong, from
			}
		}
		if value = valueAt(from.fitted, key...); value != nil {
			break
		}
	}
	return value, from
}

// inForce gives Reef's value of a setting now, or in a dry run the one that it would have.
func (a *agent) inForce(key ...string) any {
	own, _ := a.config.profile(a.id)
	layers := []table{tree(a.changed[a.id]), own, tree(a.changed[defaultAgent]), a.config.written}
	if a.homeless {
		layers = append(layers, a.config.initial)
	}
	for _, layer := range layers {
		if value := valueAt(layer, key...); value != nil {
			return value
		}
	}
	if s, _ := lookup(a.config.schema, key); s != nil {
		return decode(string(s.Default))
	}
	return nil
}

func (a *agent) record(u *unit) {
	for _, l := range u.leaves {
		a.changed[a.id] = append(a.changed[a.id], plan.Setting{Key: l.key, Value: l.value})
	}
}
