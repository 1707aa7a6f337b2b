package e2e

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/reef/reef/proto/schema"
)

var updateReference = flag.Bool("update-reference", false, "write docs/config-reference.md anew")

const referenceIntro = `<!-- Generated from the schema by "make config-reference". Change the descriptions in the code. -->

# Config reference

Every key of ` + "`config.toml`" + `, for the host and the first-party plugins. [Configuration](config.md) says how the file is found, read and changed.
A key with no default is unset, empty or false. A secret is masked wherever it is shown, and by default encrypted when Reef writes it.
`

func TestConfigReferenceFollowsTheSchema(t *testing.T) {
	const file = "../../docs/config-reference.md"
	f := newFixture(t, "")
	var root schema.Schema
	f.must(json.Unmarshal([]byte(f.host("config", "schema")), &root))
	page := &reference{}
	page.WriteString(referenceIntro)
	page.table("", withoutRepeats(&root))
	if len(page.undescribed) > 0 {
		t.Errorf("these keys lack a jsonschema tag that describes them: %s", page.undescribed)
	}
	if *updateReference {
		f.must(os.WriteFile(file, []byte(page.String()), 0o644))
	}
	if written, err := os.ReadFile(file); err != nil || string(written) != page.String() {
		t.Errorf("%s is out of date (%v); run `make config-reference`", file, err)
	}
}

// withoutRepeats leaves to a profile only its own keys, and moves those that all channels share to one table.
func withoutRepeats(root *schema.Schema) *schema.Schema {
	profile := root.Properties["profiles"].AdditionalProperties
	maps.DeleteFunc(profile.Properties, func(name string, _ *schema.Schema) bool { return root.Properties[name] != nil })
	profile.Description = "A profile also takes the other tables, apart from [those that hold for all agents](profiles.md)"

	tables := root.Properties["channels_config"].Properties
	channels := slices.DeleteFunc(slices.Collect(maps.Values(tables)), func(s *schema.Schema) bool { return s.Properties["bot_prefix"] == nil })
	shared := maps.Clone(channels[0].Properties)
	for _, channel := range channels {
		maps.DeleteFunc(shared, func(name string, s *schema.Schema) bool { return !reflect.DeepEqual(s, channel.Properties[name]) })
	}
	for _, channel := range channels {
		maps.DeleteFunc(channel.Properties, func(name string, _ *schema.Schema) bool { return shared[name] != nil })
	}
	tables["CHANNEL"] = &schema.Schema{Description: "Every channel's table has these keys", Properties: shared}
	return root
}

type reference struct {
	strings.Builder
	undescribed []string
}

// table writes a table's own keys, and then the tables within it.
func (r *reference) table(path string, s *schema.Schema) {
	heading := "`[" + path + "]`"
	switch {
	case path == "":
		heading, s.Description = "Top level", ""
	case s.Items != nil:
		heading, s.Items.Description, s = "`[["+path+"]]`", cmp.Or(s.Items.Description, s.Description), s.Items
	case s.Properties == nil:
		s.AdditionalProperties.Description = cmp.Or(s.AdditionalProperties.Description, s.Description)
		r.table(path+".NAME", s.AdditionalProperties)
		return
	}
	var rows, inner []string
	within := func(name string) string { return strings.TrimPrefix(path+"."+name, ".") }
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		switch key := s.Properties[name]; {
		case holdsKeys(key):
			inner = append(inner, name)
		case key.Description == "":
			r.undescribed = append(r.undescribed, within(name))
		case key.Type != "object" || key.AdditionalProperties == nil || key.AdditionalProperties.Not == nil: // That is a plugin without settings.
			rows = append(rows, referenceRow(name, key, slices.Contains(s.Required, name)))
		}
	}
	if rows != nil {
		fmt.Fprintf(r, "\n## %s\n\n", heading)
		if s.Description != "" {
			fmt.Fprintf(r, "%s.\n\n", strings.TrimSuffix(s.Description, "."))
		}
		r.WriteString("| Key | Type | Default | Description |\n|---|---|---|---|\n" + strings.Join(rows, ""))
	}
	for _, name := range inner {
		r.table(within(name), s.Properties[name])
	}
}

func holdsKeys(s *schema.Schema) bool {
	return s != nil && (s.Properties != nil || holdsKeys(s.Items) || holdsKeys(s.AdditionalProperties))
}

func referenceRow(name string, s *schema.Schema, required bool) string {
	kind, byDefault := typeInWords(s), ""
	if s.WriteOnly {
		kind += ", secret"
	}
	if required {
		byDefault = "required"
	} else if s.Default != nil {
		byDefault = "`" + strings.NewReplacer("[ ", "[", " ]", "]").Replace(strings.Join(strings.Fields(string(s.Default)), " ")) + "`"
	}
	plain := strings.NewReplacer("|", `\|`, "*", `\*`, "<", `\<`, "~", `\~`)
	return fmt.Sprintf("| `%s` | %s | %s | %s |\n", name, kind, byDefault, plain.Replace(s.Description))
}

func typeInWords(s *schema.Schema) string {
	number := func(n *float64) string { return strconv.FormatFloat(*n, 'f', -1, 64) }
	switch {
	case s.Enum != nil:
		return strings.TrimSuffix(fmt.Sprintf(strings.Repeat("`%v`, ", len(s.Enum)), s.Enum...), ", ")
	case s.Items != nil:
		return "list of " + typeInWords(s.Items)
	case s.Type == "object" && s.AdditionalProperties != nil:
		return "table of " + typeInWords(s.AdditionalProperties)
	case s.Minimum != nil && s.Maximum != nil:
		return s.Type + ", " + number(s.Minimum) + " to " + number(s.Maximum)
	case s.Minimum != nil:
		return s.Type + ", at least " + number(s.Minimum)
	}
	return cmp.Or(s.Type, strings.Join(s.Types, " or "), "any")
}
