package openclaw

import (
	"encoding/json"
	"testing"
)

func FuzzJSON5(f *testing.F) {
	f.Add("// a\n{b: ['c', 0x10, .5, +Infinity,], /* d */ \"e\": null}")
	f.Add(`{"a": [1e3, "\u00e9"]}`)
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := parse(text); err != nil && json.Valid([]byte(text)) {
			t.Fatalf("JSON is refused: %v", err)
		}
	})
}
