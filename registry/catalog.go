package registry

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/go-memdb"

	"github.com/reef/reef/proto/manifest"
)

const (
	table  = "plugins"
	byName = "id"
)

// Catalog is the set of discovered plugins.
type Catalog struct {
	// db holds the usable plugins.
	db *memdb.MemDB
	// claims is a plain map, because indexing every tool in db would be most of the time that a start spends on plugins.
	claims map[claim]*Plugin
	// These keep the order of discovery.
	all, usable []*Plugin

	cache      *cache
	store      Store
	records    map[string]*Record
	lock       identity
	unconfined bool
}

// Stale reports whether the lock file has changed since the plugins were discovered.
func (c *Catalog) Stale() bool { return c.store.Home != "" && identityAt(c.store.LockPath()) != c.lock }

// claim is a name that only one usable plugin may have.
type claim struct{ kind, name string }

// index takes the plugins in the order of trust: the first to claim a name keeps it.
func (c *Catalog) index(plugins []*Plugin) {
	c.all, c.usable, c.claims = plugins, nil, make(map[claim]*Plugin, 3*len(plugins))
	db, err := memdb.NewMemDB(&memdb.DBSchema{Tables: map[string]*memdb.TableSchema{table: {
		Name:    table,
		Indexes: map[string]*memdb.IndexSchema{byName: {Name: byName, Unique: true, Indexer: &memdb.StringFieldIndex{Field: "Name"}}},
	}}})
	if err != nil {
		panic(err) // Only a mistake in that schema leads here.
	}
	c.db = db
	txn := db.Txn(true)
	for _, p := range plugins {
		if p.Err != nil {
			continue
		}
		if err := c.claim(txn, p); err != nil {
			p.Err = err
		} else {
			c.usable = append(c.usable, p)
		}
	}
	txn.Commit()
}

// claim takes all of a plugin's names, or none. memdb doesn't enforce uniqueness, so this does.
func (c *Catalog) claim(txn *memdb.Txn, p *Plugin) error {
	if holder := named(txn, p.Name); holder != nil {
		return fmt.Errorf("the name %s is taken by the plugin in %s", p.Name, holder.Dir)
	}
	claims := claimsOf(p)
	if err := c.clash(p, claims); err != nil {
		return err
	}
	for _, wanted := range claims {
		if c.claims[wanted] == nil || !p.Drives() {
			c.claims[wanted] = p
		}
	}
	return txn.Insert(table, p)
}

func claimsOf(p *Plugin) []claim {
	claims := make([]claim, 0, len(p.Tools)+len(p.Commands)+3*len(p.Presets))
	for _, tool := range p.Tools {
		claims = append(claims, claim{"tool", tool.Name})
	}
	if p.Drives() {
		claims = append(claims, claim{"transport", p.Transport.Name})
	}
	for _, command := range p.Commands {
		claims = append(claims, claim{"command", command.Name})
	}
	for _, preset := range p.Presets {
		claims = append(claims, claim{"provider", preset.ID})
		for _, alias := range preset.Aliases {
			claims = append(claims, claim{"provider", alias})
		}
	}
	return claims
}

// clash finds a claim that a plugin of another name holds.
func (c *Catalog) clash(p *Plugin, claims []claim) error {
	for _, wanted := range claims {
		if holder := c.claims[wanted]; holder != nil && holder.Name != p.Name && !wanted.shares(p, holder) {
			return fmt.Errorf("the %s %s is taken by the plugin %s; disable one of the two", wanted.kind, wanted.name, holder.Name)
		}
	}
	return c.routeClash(p)
}

func named(txn *memdb.Txn, name string) *Plugin {
	found, _ := txn.First(table, byName, name) // It fails only for an unknown table or index.
	p, _ := found.(*Plugin)
	return p
}

// All lists every plugin, broken ones too, in the order of discovery. The list is shared.
func (c *Catalog) All() []*Plugin { return c.all }

// Usable lists the plugins that have no Err. The list is shared.
func (c *Catalog) Usable() []*Plugin { return c.usable }

// Find returns the first plugin of that name, usable or not, or nil.
func (c *Catalog) Find(name string) *Plugin {
	if i := slices.IndexFunc(c.all, func(p *Plugin) bool { return p.Name == name }); i >= 0 {
		return c.all[i]
	}
	return nil
}

// Named returns the usable plugin of that name, or nil.
func (c *Catalog) Named(name string) *Plugin { return named(c.db.Txn(false), name) }

// OfKind is Named for a plugin that must be of one kind.
func (c *Catalog) OfKind(kind manifest.Kind, name string) *Plugin {
	if p := c.Named(name); p != nil && p.Kind == kind {
		return p
	}
	return nil
}

// WithCommand returns the service that adds a subcommand, or nil.
func (c *Catalog) WithCommand(name string) *Plugin { return c.claims[claim{"command", name}] }

// Tool is a tool and the plugin that serves it.
type Tool struct {
	*manifest.Tool
	Plugin *Plugin
}

// Tool finds a usable tool by name.
func (c *Catalog) Tool(name string) (Tool, bool) {
	p := c.claims[claim{"tool", name}]
	if p == nil {
		return Tool{}, false
	}
	i := slices.IndexFunc(p.Tools, func(t manifest.Tool) bool { return t.Name == name })
	return Tool{&p.Tools[i], p}, true
}

// Tools lists the usable tools, each name once, in an order that stays the same from run to run.
func (c *Catalog) Tools() []Tool {
	tools := make([]Tool, 0, 2*len(c.usable))
	for _, p := range c.Usable() {
		for i := range p.Tools {
			if !p.Drives() || c.claims[claim{"tool", p.Tools[i].Name}] == p {
				tools = append(tools, Tool{&p.Tools[i], p})
			}
		}
	}
	return tools
}

// ToolNames names the usable tools.
func (c *Catalog) ToolNames() (names []string) {
	for _, tool := range c.Tools() {
		names = append(names, tool.Name)
	}
	return names
}

// Preset is a model service and the provider that reaches it.
type Preset struct {
	*manifest.Preset
	Plugin *Plugin
}

// Presets lists the presets of every usable provider.
func (c *Catalog) Presets() []Preset {
	var presets []Preset
	for _, p := range c.Usable() {
		for i := range p.Presets {
			presets = append(presets, Preset{&p.Presets[i], p})
		}
	}
	return presets
}

// Preset finds the first preset with that id or alias, in any case.
func (c *Catalog) Preset(name string) (Preset, bool) {
	name = strings.ToLower(name)
	for _, preset := range c.Presets() {
		if preset.ID == name || slices.Contains(preset.Aliases, name) {
			return preset, true
		}
	}
	return Preset{}, false
}
