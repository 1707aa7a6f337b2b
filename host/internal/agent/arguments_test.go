package agent

import (
	"encoding/json"
	"testing"

	"github.com/reef/reef/proto/schema"
)

func TestLongNumbersKeepTheirDigitsAtAnyDepth(t *testing.T) {
	value, err := parseArgument(&schema.Schema{Type: "array"}, json.RawMessage(`[[12345678901234567891, 2.0], {"id": -9007199254740993}]`))
	if got := (arguments{"rows": value}).encode(); err != nil || got != `{"rows":[[12345678901234567891,2],{"id":-9007199254740993}]}` {
		t.Errorf("got %s, %v", got, err)
	}
}
