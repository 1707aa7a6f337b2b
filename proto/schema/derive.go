// Package schema derives JSON Schemas from Go types, and checks values against
// them with messages that a person or a model can act on.
package schema

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// Schema is a JSON Schema.
type Schema = jsonschema.Schema

// Ask is the keyword of a setting that set-up asks for. Its value, a positive number, orders the questions.
const Ask = "x-ask"

// For derives the schema of a struct from its fields and these tags:
//
//	json:"name,omitempty"  the property's name; without omitempty or omitzero it is required
//	jsonschema:"..."       its description
//	default:"..."          its default, as Parse reads it
//	enum:"a,b"             its only values
//	min:"0" max:"2"        its bounds
//	format:"network"       it, or each of its items, is what ParseNetwork reads
//	secret:"true"          it must never be shown
//	ask:"true"             set-up asks for it, though it isn't required
//
// Types in overrides get the given schema.
func For(t reflect.Type, overrides map[reflect.Type]*Schema) (*Schema, error) {
	s, err := jsonschema.ForType(t, &jsonschema.ForOptions{TypeSchemas: overrides})
	if err != nil {
		return nil, err
	}
	return s, annotate(s, t)
}

// PropertyName is the name under which a struct field appears in its schema.
func PropertyName(field reflect.StructField) string {
	if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
		return name
	}
	return field.Name
}

func annotate(s *Schema, t reflect.Type) error {
	// An absent value is left out, never null: TOML has no null, and some models refuse a list of types.
	if len(s.Types) == 2 && s.Types[0] == "null" {
		s.Type, s.Types = s.Types[1], nil
	}
	switch {
	case t.Kind() == reflect.Pointer:
		return annotate(s, t.Elem())
	case t.Kind() == reflect.Slice && s.Items != nil:
		if t.Elem().Kind() == reflect.Interface { // An empty schema is written as true, where model services expect an object.
			s.Items.Description = "Any value"
		}
		return annotate(s.Items, t.Elem())
	case t.Kind() == reflect.Map && s.AdditionalProperties != nil:
		return annotate(s.AdditionalProperties, t.Elem())
	case t.Kind() != reflect.Struct:
		return nil
	}
	for i, field := range reflect.VisibleFields(t) {
		property := s.Properties[PropertyName(field)]
		if property == nil {
			continue
		}
		if err := annotate(property, field.Type); err != nil {
			return err
		}
		if field.Tag.Get("ask") == "true" {
			property.Extra = map[string]any{Ask: i + 1}
		}
		if err := applyTags(property, field.Tag); err != nil {
			return fmt.Errorf("field %s: %w", field.Name, err)
		}
	}
	return nil
}

func applyTags(s *Schema, tag reflect.StructTag) error {
	s.WriteOnly = tag.Get("secret") == "true"
	target := cmp.Or(s.Items, s)
	target.Format = cmp.Or(tag.Get("format"), target.Format)
	if values, ok := tag.Lookup("enum"); ok {
		for value := range strings.SplitSeq(values, ",") {
			target.Enum = append(target.Enum, value)
		}
	}
	var err error
	if s.Minimum, err = bound(tag.Get("min"), s.Minimum); err != nil {
		return err
	}
	if s.Maximum, err = bound(tag.Get("max"), s.Maximum); err != nil {
		return err
	}
	if text, ok := tag.Lookup("default"); ok {
		s.Default, err = json.Marshal(Parse(s, text))
	}
	return err
}

func bound(text string, otherwise *float64) (*float64, error) {
	if text == "" {
		return otherwise, nil
	}
	n, err := strconv.ParseFloat(text, 64)
	return &n, err
}
