package agent

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/reef/reef/proto/schema"
	"github.com/reef/reef/registry"
)

const noParameters = `{"type":"object","properties":{}}`

// arguments fit their tool's schema. The plugin gets these, encoded anew,
// so it can't read the model's text in another way than the policy did.
type arguments map[string]any

// parseArguments forgives what small models get wrong without ambiguity: null for an absent argument, and a quoted number.
func (a *Agent) parseArguments(tool registry.Tool, text string) (arguments, error) {
	var raw map[string]json.RawMessage
	if err := json.Unmarshal([]byte(cmp.Or(strings.TrimSpace(text), "{}")), &raw); err != nil {
		return nil, fmt.Errorf("the arguments are not a complete JSON object; if they were cut off, do the work in smaller parts (%w)", err)
	}
	if tool.Plugin.Dynamic {
		return relayArguments(tool, raw)
	}
	parameters, err := a.parametersOf(tool)
	if err != nil {
		return nil, err
	}
	args := arguments{}
	for _, name := range slices.Sorted(maps.Keys(raw)) {
		if string(raw[name]) == "null" {
			continue
		}
		property := parameters.Properties[name]
		if property == nil {
			return nil, fmt.Errorf("%s has no argument %q; its parameters are %s", tool.Name, name, cmp.Or(tool.Parameters, noParameters))
		}
		if tool.Plugin.Drives() && property.Type == "string" && raw[name][0] >= '0' && raw[name][0] <= '9' { // A pin has a number or a name.
			raw[name] = fmt.Appendf(nil, `"%s"`, raw[name])
		}
		if args[name], err = parseArgument(property, raw[name]); err != nil {
			return nil, fmt.Errorf("the argument %s %w", name, err)
		}
	}
	for _, name := range slices.Concat(tool.Paths, tool.Commands, tool.URLs) {
		if _, isText := args[name].(string); args[name] != nil && !isText {
			return nil, fmt.Errorf("the argument %s must be a string", name)
		}
	}
	return args, args.require(tool, parameters.Required)
}

// relayArguments is for a tool whose schema a server wrote, in any dialect. The policy reads none of its
// arguments and the server checks them itself, so they are only mended where the schema is plain.
func relayArguments(tool registry.Tool, raw map[string]json.RawMessage) (arguments, error) {
	var outline struct {
		Properties map[string]struct{ Type string }
		Required   []string
	}
	_ = json.Unmarshal([]byte(tool.Parameters), &outline) // It skips whatever has another shape.
	args := arguments{}
	for name, encoded := range raw {
		value := exactly(encoded)
		kind := outline.Properties[name].Type
		if text, quoted := value.(string); quoted && kind != "array" && kind != "object" {
			value = schema.Parse(&schema.Schema{Type: kind}, text)
		}
		if value != nil || kind == "" || kind == "null" {
			args[name] = value
		}
	}
	return args, args.require(tool, outline.Required)
}

func (args arguments) require(tool registry.Tool, names []string) error {
	for _, name := range names {
		if _, ok := args[name]; !ok && name != "" {
			return fmt.Errorf("%s needs the argument %q; its parameters are %s", tool.Name, name, tool.Parameters)
		}
	}
	return nil
}

func parseArgument(s *schema.Schema, raw json.RawMessage) (value any, err error) {
	if err := json.Unmarshal(raw, &value); err != nil {
		return nil, errors.New("is out of range")
	}
	switch v := value.(type) {
	case string:
		value = schema.Parse(s, v)
	case float64:
		if s.Type == "integer" { // A float64 holds too few digits for an id.
			if n, whole := schema.Parse(s, string(raw)).(int64); whole {
				value = n
			}
		}
	}
	if err := schema.Check(s, value); err != nil || raw[0] == '"' {
		return value, err
	}
	return keepDigits(value, exactly(raw)), nil
}

// exactly decodes valid JSON without rounding its numbers.
func exactly(raw json.RawMessage) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	_ = decoder.Decode(&value)
	return value
}

// keepDigits puts back the whole numbers that a float64 has rounded, such as ids in a list.
func keepDigits(rounded, exact any) any {
	switch v := rounded.(type) {
	case float64:
		if written := exact.(json.Number); math.Abs(v) >= 1<<53 && !strings.ContainsAny(string(written), ".eE") {
			return written
		}
	case []any:
		for i, item := range exact.([]any) {
			v[i] = keepDigits(v[i], item)
		}
	case map[string]any:
		for name, item := range exact.(map[string]any) {
			v[name] = keepDigits(v[name], item)
		}
	}
	return rounded
}

func (a *Agent) parametersOf(tool registry.Tool) (*schema.Schema, error) {
	if parameters, ok := a.parameters.Load(tool.Parameters); ok {
		return parameters.(*schema.Schema), nil
	}
	parameters := &schema.Schema{}
	if err := json.Unmarshal([]byte(cmp.Or(tool.Parameters, noParameters)), parameters); err != nil {
		return nil, fmt.Errorf("plugin %s has a broken schema for %s: %w", tool.Plugin.Name, tool.Name, err)
	}
	// References can form a loop that would never be left, so what lies behind one is the plugin's to check.
	for name, property := range parameters.Properties {
		if text, _ := json.Marshal(property); bytes.Contains(text, []byte(`"$ref"`)) || bytes.Contains(text, []byte(`"$dynamicRef"`)) {
			parameters.Properties[name] = &schema.Schema{Type: property.Type}
		}
	}
	a.parameters.Store(tool.Parameters, parameters)
	return parameters, nil
}

// encode is the same for equal arguments, whatever their order and spacing were.
func (args arguments) encode() string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(args) // They came from JSON.
	return strings.TrimSpace(out.String())
}

func (args arguments) text(name string) string {
	text, _ := args[name].(string)
	return text
}

// subject is what a call is about: its commands, paths and addresses, or else all its arguments.
func (args arguments) subject(tool registry.Tool) string {
	if len(args) == 0 {
		return ""
	}
	var parts []string
	for _, name := range slices.Concat(tool.Commands, tool.URLs, tool.Paths) {
		if text := args.text(name); text != "" {
			parts = append(parts, text)
		}
	}
	if len(parts) > 0 {
		return strings.Join(parts, " ")
	}
	for _, name := range slices.Sorted(maps.Keys(args)) {
		parts = append(parts, fmt.Sprintf("%s=%v", name, args[name]))
	}
	return strings.Join(parts, " ")
}
