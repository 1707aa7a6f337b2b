package config

import (
	"cmp"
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
