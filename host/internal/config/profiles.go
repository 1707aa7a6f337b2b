package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/reef/reef/host/internal/redact"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/schema"
	"github.com/reef/reef/registry"
)

const (
	// DefaultAgent names the agent of the file's top level.
	DefaultAgent = "default"
	// ActiveAgent stands for whichever one active_agent names.
	ActiveAgent = "active"

	profilesTable = "profiles"
	maxProfiles   = 256
)

// ErrDisabled is wrapped by the error for an agent whose profile is switched off.
var ErrDisabled = errors.New("is disabled")

// Profile is the keys that only a [profiles.<id>] table has.
type Profile struct {
	Name        string `json:"name" jsonschema:"What people call this agent."`
	Description string `json:"description" jsonschema:"What it is for."`
	Enabled     bool   `json:"enabled" default:"true" jsonschema:"If false, it takes no turns, and its channels and jobs don't run."`
	Workspace   string `json:"workspace" jsonschema:"Absolute, ~/... or relative to the home. When unset, profiles/<id>/workspace."`
}

var profileKeys = sync.OnceValue(func() map[string]*schema.Schema {
	own, err := schema.For(reflect.TypeFor[Profile](), nil)
	if err != nil {
		panic(err) // Only a mistake in the tags of Profile leads here.
	}
	return own.Properties
})

// homeKeys hold for all agents alike, so no profile may set them.
const homeKeys = `format active_agent profiles gateway tunnel observability security secrets cost user_timezone workbench
	autonomy.max_cost_per_day_cents channels_config.webhook`

func isHomeKey(k key) bool {
	return slices.ContainsFunc(strings.Fields(homeKeys), func(name string) bool { return k.under(strings.Split(name, ".")) })
}

// splitProfile parts a key within a profile into the profile's table and the rest. Any other key is all rest.
func splitProfile(k key) (table, rest key) {
	if len(k) > 2 && k[0] == profilesTable {
		return k[:2:2], k[2:]
	}
	return nil, k
}

// profilesIn gives the tables of a file's profiles, by id.
func profilesIn(values map[string]any) map[string]map[string]any {
	all, _ := values[profilesTable].(map[string]any)
	tables := make(map[string]map[string]any, len(all))
	for id, value := range all {
		if table, ok := value.(map[string]any); ok {
			tables[id] = table
		}
	}
	return tables
}

// addProfiles lets each profile have the keys that root has, apart from the home's.
func addProfiles(root *schema.Schema, catalog *registry.Catalog) {
	profile := ownCopy(root)
	profile.Schema, profile.Title = "", ""
	maps.Copy(profile.Properties, profileKeys())
	for _, p := range catalog.Usable() {
		if table, _ := lookup(profile, tableOf(p)); table != nil && table.Required != nil && p.Kind != manifest.Channel {
			own := ownCopy(table)
			own.Required = nil // It may inherit them.
			ownParent(profile, tableOf(p)).Properties[tableOf(p).last()] = own
		}
	}
	for name := range strings.FieldsSeq(homeKeys) {
		k := key(strings.Split(name, "."))
		delete(ownParent(profile, k).Properties, k.last())
	}
	root.Properties[profilesTable] = &schema.Schema{Type: "object", Description: "Separate agents, by id.", AdditionalProperties: profile}
}

// schemaFor has the keys that a command for an agent may name.
func schemaFor(at Location, catalog *registry.Catalog) (*schema.Schema, error) {
	root, err := Schema(catalog)
	if err == nil && at.AgentID != "" {
		maps.Copy(root.Properties, profileKeys())
	}
	return root, err
}

// CheckAgentID says why a text can't be a profile's id, which also names a folder.
func CheckAgentID(id string) error {
	const letters, longest = "abcdefghijklmnopqrstuvwxyz0123456789", 64
	switch {
	case id == DefaultAgent || id == ActiveAgent:
		return fmt.Errorf("%q already stands for an agent; choose another id", id)
	case id == "" || len(id) > longest || !strings.Contains(letters, id[:1]) || strings.Trim(id, letters+"-_") != "":
		return fmt.Errorf("%.80q is no agent's id; write at most %d small letters, digits, - and _, such as work", id, longest)
	}
	return nil
}

func errNoAgent(id string) error {
	return fmt.Errorf("there is no agent %.80q; see `host agents list`", id)
}

// Choose finds the profile that a command is for, or "" for the default agent. asked is --agent-id.
// It needs no config that loads, since the command may be the one that repairs it.
func Choose(home Location, asked string) (id string, err error) {
	if asked == DefaultAgent {
		return "", nil
	}
	var values map[string]any
	f, unreadable := readFile(home.File())
	if unreadable == nil {
		values = f.values
	}
	active, _ := values["active_agent"].(string)
	active, _ = expand(active)
	id = cmp.Or(strings.TrimSpace(asked), ActiveAgent)
	named := id != ActiveAgent
	if !named {
		id = active
	}
	switch _, written := profilesIn(values)[id]; {
	case CheckAgentID(id) == nil && (written || unreadable != nil && exists(home.File())):
		return id, nil
	case named:
		return "", errNoAgent(id)
	}
	return "", nil
}

// ID is the agent's, as people write it.
func (l Location) ID() string { return cmp.Or(l.AgentID, DefaultAgent) }

// Qualify tells a profile's name for something from other agents' names, where they are kept together.
func (l Location) Qualify(name string) string {
	if l.AgentID == "" {
		return name
	}
	return l.AgentID + "/" + name
}

// HomeAgents are the configs of all the home's agents, also the disabled ones. The default agent's comes first.
func (c *Config) HomeAgents() []*Config { return slices.Concat([]*Config{c.home}, c.home.profiles) }

// Find gives an agent's config.
func (c *Config) Find(id string) (*Config, error) {
	if id == ActiveAgent {
		id = c.home.ActiveAgent
	}
	for _, agent := range c.HomeAgents() {
		if agent.ID() == id {
			return agent, nil
		}
	}
	return nil, errNoAgent(id)
}

// Flag ends a command that a message suggests, so that it is for this agent. Where there is just one, it is "".
func (c *Config) Flag() string {
	if c.home == nil || len(c.home.profiles) == 0 {
		return ""
	}
	return " --agent-id " + c.ID()
}

// CheckEnabled says why the agent takes no turns.
func (c *Config) CheckEnabled() error {
	if c.Profile.Enabled {
		return nil
	}
	return fmt.Errorf("the agent %s %w; run `host config set profiles.%[1]s.enabled true`", c.ID(), ErrDisabled)
}

// OthersWorkspaces are those of the home's other agents.
func (c *Config) OthersWorkspaces() (dirs []string) {
	for _, other := range c.HomeAgents() {
		if other != c {
			dirs = append(dirs, other.Workspace)
		}
	}
	return dirs
}

// readProfiles gives each profile a config of its own. What is wrong with one is wrong with the file.
func (c *Config) readProfiles(catalog *registry.Catalog, flags []Override, secrets *redact.Secrets) error {
	tables := profilesIn(c.values)
	if len(tables) > maxProfiles {
		c.reportInFile(key{profilesTable}, Fatal, fmt.Sprintf("a home may have at most %d profiles; move some to another home", maxProfiles))
		return nil
	}
	known := slices.Clone(c.Problems)
	for _, id := range slices.Sorted(maps.Keys(tables)) {
		if err := CheckAgentID(id); err != nil {
			c.reportInFile(key{profilesTable, id}, Fatal, err.Error())
			continue
		}
		p, err := c.readProfile(id, tables[id], catalog, flags, secrets)
		if err != nil {
			return err
		}
		c.profiles = append(c.profiles, p)
		for _, problem := range p.Problems {
			if !slices.ContainsFunc(known, func(inherited Problem) bool { return inherited.Message == problem.Message }) {
				problem.Message = inProfile(p.table(), problem.Message)
				c.Problems = append(c.Problems, problem)
			}
		}
	}
	c.checkAgents()
	return nil
}

func inProfile(table key, message string) string { return fmt.Sprintf("in [%s], %s", table, message) }

func (c *Config) readProfile(id string, own map[string]any, catalog *registry.Catalog, flags []Override, secrets *redact.Secrets) (*Config, error) {
	p := &Config{Location: c.For(id), Profile: Profile{Enabled: true}, home: c, file: c.file, schema: c.schema}
	if err := viaJSON(own, &p.Profile); err != nil {
		return nil, err
	}
	if p.Profile.Workspace != "" {
		p.Workspace = ExpandPath(p.Profile.Workspace, p.Home)
	}
	p.values = overlay(c.schema, catalog, c.values, own)
	return p, p.settle(catalog, append(c.inheritedVariables(own), flags...), secrets)
}

// table is where the file has the agent's own keys.
func (l Location) table() key {
	if l.AgentID == "" {
		return nil
	}
	return key{profilesTable, l.AgentID}
}

// For is the location of one of the home's profiles, with the workspace that it has unless it names another.
func (l Location) For(id string) Location {
	l = l.ofHome()
	l.AgentID, l.homeWorkspace = id, l.Workspace
	l.Workspace = filepath.Join(l.State(), "workspace")
	return l
}

func (l Location) ofHome() Location {
	return Location{Home: l.Home, Workspace: cmp.Or(l.homeWorkspace, l.Workspace), Source: l.Source}
}

// State is the folder of what is the agent's alone: its journal, its plugins' data and its caches.
func (l Location) State() string { return filepath.Join(l.Home, filepath.Join(l.table()...)) }
