package config

import (
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-viper/mapstructure/v2"
	"github.com/spf13/viper"

	"github.com/reef/reef/host/internal/redact"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/schema"
	"github.com/reef/reef/registry"
)

const defaultProvider = "openrouter"

// FromFile is the source of a value that config.toml gives.
const FromFile = "config"

// aliases are other spellings of keys, at the top level or in one of its tables.
var aliases = [][2]string{{"model_provider", "default_provider"}, {"model", "default_model"}, {"composio.enable", "composio.enabled"}}

// Config is the settings in force. It is never changed after Load.
type Config struct {
	Settings
	Location
	// Profile is what the agent's own table says of it.
	Profile Profile
	// Initialized says that Load created the file.
	Initialized bool
	// Problems are what is wrong with the file, short of stopping it from loading.
	Problems []Problem
	// Overrides are what the environment and the flags change.
	Overrides []Override
	// Zone is UserTimezone, or the machine's.
	Zone *time.Location
	// Embedder is what [memory], its route and the environment make of the embedding model.
	Embedder Embedder
	// Boards are those in use: of [peripherals], of [hardware] and of flags.
	Boards []manifest.Peripheral

	// home is the default agent's config, and profiles are in that one only.
	home     *Config
	profiles []*Config

	file      *file
	catalog   *registry.Catalog
	schema    *schema.Schema
	values    map[string]any    // The file's, checked.
	overrides map[string]string // Key to the flag or variable that set it.
	channels  func() map[string]*Channel
}

// Load reads an agent's config: flags over the environment, over the file, over the defaults.
// It adds each secret that it meets to secrets, even if it then fails. Its error may be [Invalid].
func Load(at Location, catalog *registry.Catalog, flags []Override, secrets *redact.Secrets) (*Config, error) {
	f, created, err := readOrCreate(at)
	if err != nil {
		return nil, err
	}
	c, err := interpret(at, f, catalog, flags, secrets)
	if err != nil {
		return nil, err
	}
	c.Initialized = created
	return c.Find(at.ID())
}

// interpret gives the default agent's config, which holds the others'.
func interpret(at Location, f *file, catalog *registry.Catalog, flags []Override, secrets *redact.Secrets) (*Config, error) {
	c := &Config{Location: at.ofHome(), Profile: Profile{Enabled: true}, file: f}
	c.home = c
	var err error
	if c.schema, err = schemaOfFile(f, catalog); err != nil {
		return nil, err
	}
	check := &checker{root: c.schema, vault: NewVault(at), secrets: secrets, report: c.reportInFile}
	c.values = check.table(nil, c.schema, withoutAliases(nil, f.values, c.reportInFile), false)
	if err := c.settle(catalog, append(environment(c.values), flags...), secrets); err != nil {
		return nil, err
	}
	if err := c.readProfiles(catalog, flags, secrets); err != nil {
		return nil, err
	}

	slices.SortFunc(c.Problems, func(a, b Problem) int { return cmp.Or(a.line-b.line, strings.Compare(a.Message, b.Message)) })
	if slices.ContainsFunc(c.Problems, func(p Problem) bool { return p.Severity == Fatal }) {
		return nil, Invalid(c.Problems)
	}
	for _, p := range c.profiles {
		p.Problems = c.Problems
	}
	return c, nil
}

// schemaOfFile is [Schema] without the tables that a file doesn't use, which would take time to read.
func schemaOfFile(f *file, catalog *registry.Catalog) (*schema.Schema, error) {
	root := ownCopy(hostSchema())
	trees := append(slices.Collect(maps.Values(profilesIn(f.values))), f.values)
	for _, p := range catalog.Usable() {
		table := tableOf(p)
		written, switchOnly := usesOf(table, trees)
		switch {
		case !written:
		case switchOnly && slices.Contains(p.Config.Needs, "enabled"): // As in a new file, whose every start would pay.
			ownParent(root, table).Properties[table.last()] = &schema.Schema{Type: "object", Properties: map[string]*schema.Schema{"enabled": {Type: "boolean"}}}
		default:
			if err := addPluginTable(root, p); err != nil {
				return nil, err
			}
		}
	}
	if f.values[profilesTable] != nil {
		addProfiles(root, catalog)
	}
	return root, nil
}

// usesOf says whether any of the trees has a table, and whether all that do set only its key "enabled".
func usesOf(table key, trees []map[string]any) (written, switchOnly bool) {
	switchOnly = true
	for _, tree := range trees {
		if value, ok := table.in(tree); ok {
			keys, _ := value.(map[string]any)
			written, switchOnly = true, switchOnly && len(keys) == 1 && keys["enabled"] != nil
		}
	}
	return written, switchOnly
}

// settle works out the settings from the checked values and the overrides.
func (c *Config) settle(catalog *registry.Catalog, overrides []Override, secrets *redact.Secrets) error {
	c.channels = sync.OnceValue(func() map[string]*Channel { return c.readChannels(catalog) })
	c.catalog, c.Overrides, c.overrides = catalog, overrides, map[string]string{}
	check := &checker{root: c.schema, vault: NewVault(c.Location), secrets: secrets, report: c.report}
	layers := c.layers()
	for _, o := range c.Overrides {
		if o.Key == ExtraBoard {
			continue
		}
		c.overrides[o.Key] = o.Source
		k := key(strings.Split(o.Key, "."))
		if c.overridePlugin(catalog, check, k, o.Text) {
			continue
		}
		s, _ := lookup(c.schema, k)
		layers.Set(o.Key, keepNames(check.value(k, s, parseText(s, o.Text), false)))
	}
	if err := layers.Unmarshal(&c.Settings, func(d *mapstructure.DecoderConfig) { d.TagName, d.DecodeHook = "json", nil }); err != nil {
		return err
	}
	c.finish(secrets)
	c.checkNames(catalog)
	c.checkRoutes(catalog, secrets)
	c.checkBoards(catalog, secrets)
	return nil
}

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

// layers puts the file's values over the defaults.
func (c *Config) layers() *viper.Viper {
	v := viper.New()
	written := map[string]any{}
	eachSetting(c.schema, nil, func(k key, s *schema.Schema) {
		if value, ok := k.in(c.values); ok {
			k.put(written, keepNames(value))
		} else if value, ok := defaultOf(s); ok {
			v.SetDefault(strings.Join(k, "."), value)
		}
	})
	_ = v.MergeConfigMap(written) // It has no way to fail.
	return v
}

// keepNames hides a table of the user's own names from viper, which would lower their case and split them at dots.
func keepNames(value any) any {
	type (
		opaqueTable map[string]any
		opaqueList  []any
	)
	switch v := value.(type) {
	case map[string]any:
		return opaqueTable(v)
	case []any:
		return opaqueList(v)
	}
	return value
}

// report records a problem where the key's value came from.
func (c *Config) report(k key, severity Severity, message string) {
	for i := range k {
		if source := c.overrides[k[:i+1].String()]; source != "" {
			c.Problems = append(c.Problems, Problem{Severity: severity, Key: k.String(), Where: source, Message: message})
			return
		}
	}
	c.reportInFile(k, severity, message)
}

func (c *Config) reportInFile(k key, severity Severity, message string) {
	problem := Problem{Severity: severity, Key: k.String(), Where: c.File(), Message: message, line: c.file.lineOf(c.table().child(k...))}
	if problem.line > 0 {
		problem.Where = fmt.Sprintf("%s:%d", problem.Where, problem.line)
	}
	c.Problems = append(c.Problems, problem)
}

// SourceOf says what set a key: a flag, a variable, [FromFile], or "" if it has its default.
func (c *Config) SourceOf(name string) string {
	if source := c.overrides[name]; source != "" {
		return source
	}
	if _, ok := key(strings.Split(name, ".")).in(c.values); ok {
		return FromFile
	}
	return ""
}

// WrittenProvider is the provider that the file's key and address are for, whatever overrides it, or "" if it has none.
func (c *Config) WrittenProvider() string { return providerIn(c.values) }

func providerIn(values map[string]any) string {
	name, _ := cmp.Or(values["default_provider"], values["model_provider"]).(string)
	if name == "" && (values["api_key"] != nil || values["api_url"] != nil) {
		return defaultProvider
	}
	return name
}

// PluginSettings is a plugin's table as JSON, with its defaults filled in.
func (c *Config) PluginSettings(p *registry.Plugin) (string, error) {
	if p.Driver != nil {
		encoded, err := json.Marshal(p.Board)
		return string(encoded), err
	}
	if p.Config.Schema == "" {
		return "{}", nil
	}
	for _, problem := range c.Problems {
		if problem.Severity == Dormant && strings.HasPrefix(problem.Key, workbenchTable+".") && tableOf(p)[0] == workbenchTable {
			problem.Severity = Fatal
			return "", Invalid{problem}
		}
	}
	table, err := c.pluginTable(p)
	if err != nil {
		return "", err
	}
	s, _ := pluginSchema(p) // pluginTable has read it.
	for _, name := range s.Required {
		if table[name] == nil {
			return "", fmt.Errorf("it needs a setting; run `host config set %s VALUE`", tableOf(p).child(name))
		}
	}
	for name := range hostKeys(p) {
		delete(table, name)
	}
	encoded, err := json.Marshal(table)
	return string(encoded), err
}

// SwitchedOn gives the services with a role whose settings have enabled = true, each with those settings.
func (c *Config) SwitchedOn(catalog *registry.Catalog, role manifest.Role) iter.Seq2[*registry.Plugin, string] {
	return func(yield func(*registry.Plugin, string) bool) {
		for _, p := range catalog.Usable() {
			if p.Role != role {
				continue
			}
			var settings struct{ Enabled bool }
			if encoded, err := c.PluginSettings(p); err == nil && json.Unmarshal([]byte(encoded), &settings) == nil && settings.Enabled && !yield(p, encoded) {
				return
			}
		}
	}
}

func (c *Config) pluginTable(p *registry.Plugin) (map[string]any, error) {
	s, err := pluginSchema(p)
	if err != nil {
		return nil, err
	}
	written, _ := tableOf(p).in(c.values)
	table := map[string]any{}
	if written != nil {
		if err := viaJSON(written, &table); err != nil {
			return nil, err
		}
	}
	eachSetting(s, nil, func(k key, s *schema.Schema) {
		_, inFile := k.in(table)
		if name, text := c.variableFor(p, k.String(), inFile); name != "" {
			k.put(table, parseText(s, text))
		} else if value, ok := defaultOf(s); ok && !inFile {
			k.put(table, value)
		}
	})
	return table, nil
}

// viaJSON makes a deep copy in another type.
func viaJSON(from, to any) error {
	encoded, err := json.Marshal(from)
	if err != nil {
		return err
	}
	decoder := json.NewDecoder(strings.NewReader(string(encoded)))
	decoder.UseNumber() // A chat's id has more digits than a float64.
	return decoder.Decode(to)
}
