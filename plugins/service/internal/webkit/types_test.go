package webkit

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/reef/reef/proto/reefv1"
)

var update = flag.Bool("update", false, "write control.d.ts anew")

// The scripts are checked against these types, so a change of the protocol that breaks a page fails the type check.
func TestTypesFollowTheProtocol(t *testing.T) {
	const file = "control.d.ts"
	want := declareControl()
	if *update {
		if err := os.WriteFile(file, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(file); err != nil || string(got) != want {
		t.Errorf("%s is out of date (%v); run `make generate`", file, err)
	}
}

type declarations struct {
	seen map[protoreflect.Name]bool
	text strings.Builder
}

func declareControl() string {
	d := &declarations{seen: map[protoreflect.Name]bool{}}
	var calls strings.Builder
	methods := reefv1.File_reef_v1_control_proto.Services().ByName("Control").Methods()
	for i := range methods.Len() {
		m := methods.Get(i)
		fmt.Fprintf(&calls, "    %s: [%s, %s];\n", m.Name(), d.message(m.Input()), d.message(m.Output()))
	}
	return "// Code generated from proto/reef/v1 by types_test.go. DO NOT EDIT.\n\ndeclare namespace Reef {\n" +
		"  interface Methods {\n" + calls.String() + "  }\n" + d.text.String() + "}\n"
}

func (d *declarations) message(m protoreflect.MessageDescriptor) string {
	if !d.seen[m.Name()] {
		d.seen[m.Name()] = true
		var fields strings.Builder
		for i := range m.Fields().Len() {
			fields.WriteString(d.field(m.Fields().Get(i)))
		}
		fmt.Fprintf(&d.text, "  interface %s {%s }\n", m.Name(), fields.String())
	}
	return string(m.Name())
}

func (d *declarations) field(f protoreflect.FieldDescriptor) string {
	switch {
	case f.IsMap():
		return fmt.Sprintf(" %s: Record<string, %s>;", f.Name(), d.value(f.MapValue()))
	case f.IsList():
		return fmt.Sprintf(" %s: %s[];", f.Name(), d.value(f))
	case f.ContainingOneof() != nil:
		return fmt.Sprintf(" %s?: %s;", f.Name(), d.value(f))
	case f.Message() != nil:
		return fmt.Sprintf(" %s: %s | null;", f.Name(), d.value(f))
	default:
		return fmt.Sprintf(" %s: %s;", f.Name(), d.value(f))
	}
}

func (d *declarations) value(f protoreflect.FieldDescriptor) string {
	switch f.Kind() {
	case protoreflect.MessageKind:
		return d.message(f.Message())
	case protoreflect.BoolKind:
		return "boolean"
	case protoreflect.StringKind, protoreflect.BytesKind, protoreflect.EnumKind, protoreflect.Int64Kind, protoreflect.Uint64Kind:
		return "string"
	default:
		return "number"
	}
}
