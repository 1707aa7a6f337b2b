package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Parse reads text as a value of the schema's type. A list may be JSON or separated by commas.
// Text that doesn't fit the type comes back as it is, for Check to refuse.
func Parse(s *Schema, text string) any {
	word := strings.TrimSpace(text)
	switch s.Type {
	case "boolean":
		switch strings.ToLower(word) {
		case "true", "1", "yes", "on":
			return true
		case "false", "0", "no", "off":
			return false
		}
	case "integer":
		if n, err := strconv.ParseInt(word, 10, 64); err == nil {
			return n
		}
	case "number":
		if n, err := strconv.ParseFloat(word, 64); err == nil && !math.IsNaN(n) && !math.IsInf(n, 0) {
			return n
		}
	case "array", "object":
		var value any
		if strings.HasPrefix(word, "[") || strings.HasPrefix(word, "{") {
			if json.Unmarshal([]byte(word), &value) == nil {
				return value
			}
		} else if s.Items != nil {
			return parseList(s.Items, word)
		}
	}
	return text
}

func parseList(item *Schema, text string) []any {
	list := []any{}
	for part := range strings.SplitSeq(text, ",") {
		if part = strings.TrimSpace(part); part != "" {
			list = append(list, Parse(item, part))
		}
	}
	return list
}

// Check returns an error that says what the value must be, unless it fits the schema.
// The error reads on from the value's name, and never quotes the value, which may be a secret.
func Check(s *Schema, value any) error {
	if _, isText := value.(string); isText && isPlainString(s) { // The common case, and resolving a schema is slow.
		return nil
	}
	if refers(s) { // One that refers to itself would overflow the stack.
		return errors.New("has a schema with $ref, which isn't supported")
	}
	resolved, err := s.Resolve(nil)
	if err != nil {
		return fmt.Errorf("has a broken schema: %w", err)
	}
	if n, ok := value.(float64); ok && (math.IsNaN(n) || math.IsInf(n, 0)) || resolved.Validate(value) != nil || !fitsFormat(s, value) {
		return fmt.Errorf("must be %s", Describe(s))
	}
	return nil
}

func isPlainString(s *Schema) bool {
	return reflect.DeepEqual(s, &Schema{Type: "string", Description: s.Description, Default: s.Default, WriteOnly: s.WriteOnly})
}

func refers(s *Schema) bool {
	simple := &Schema{
		Type: s.Type, Description: s.Description, Default: s.Default, WriteOnly: s.WriteOnly,
		Enum: s.Enum, Minimum: s.Minimum, Maximum: s.Maximum, Items: s.Items,
	}
	if reflect.DeepEqual(s, simple) {
		return s.Items != nil && refers(s.Items)
	}
	text, _ := json.Marshal(s) // It was read from JSON or derived from a type, so it marshals.
	return bytes.Contains(text, []byte(`"$ref":`)) || bytes.Contains(text, []byte(`"$dynamicRef":`))
}

// Describe puts a schema in words, such as "a whole number from 1 to 10".
func Describe(s *Schema) string {
	if len(s.Enum) > 0 {
		values := make([]string, len(s.Enum))
		for i, value := range s.Enum {
			values[i] = fmt.Sprintf("%#v", value)
		}
		return "one of " + strings.Join(values, ", ")
	}
	switch {
	case s.Type == "boolean":
		return "true or false"
	case s.Type == "integer":
		return "a whole number" + describeBounds(s)
	case s.Type == "number":
		return "a number" + describeBounds(s)
	case s.Format == networkFormat:
		return "an IP address or a range such as 10.0.0.0/8"
	case s.Type == "string" && s.Pattern != "":
		return "a string that matches " + s.Pattern
	case s.Type == "string" && s.MinLength == nil && s.MaxLength == nil:
		return "a string"
	case s.Type == "array" && s.Items != nil && s.MinItems == nil && s.MaxItems == nil:
		return "a list in which each item is " + Describe(s.Items)
	}
	text, _ := json.Marshal(s) // It was read from JSON or derived from a type, so it marshals.
	return "a value that fits the schema " + string(text)
}

func describeBounds(s *Schema) string {
	number := func(n *float64) string { return strconv.FormatFloat(*n, 'f', -1, 64) }
	switch {
	case s.Minimum != nil && s.Maximum != nil:
		return " from " + number(s.Minimum) + " to " + number(s.Maximum)
	case s.Minimum != nil:
		return " of at least " + number(s.Minimum)
	case s.Maximum != nil:
		return " of at most " + number(s.Maximum)
	}
	return ""
}

// Nearest returns the known name that is spelled most like name, or "" if none is known.
func Nearest(name string, known []string) string {
	const longest = 256 // Past this nothing is near, and the comparison is quadratic.
	name = strings.ToLower(name[:min(len(name), longest)])
	nearest, least := "", math.MaxInt
	for _, candidate := range known {
		if distance := levenshtein.ComputeDistance(name, candidate); distance < least {
			nearest, least = candidate, distance
		}
	}
	return nearest
}
