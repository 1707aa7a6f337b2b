package openclaw

import (
	"encoding/json"
	"strings"
	"testing"
)

func FuzzDotenv(f *testing.F) {
	f.Add("export A = \"b\\nc\" # d\r\nE=f$g\n", "pa$$ #word")
	f.Fuzz(func(t *testing.T, after, value string) {
		if strings.Contains(value, "'") || strings.Contains(after, "KEY") {
			return
		}
		if got := dotenv("KEY='" + value + "'\n" + after)["KEY"]; got != value {
			t.Fatalf("got %q", got)
		}
	})
}

func FuzzJSON5(f *testing.F) {
	f.Add("// a\n{b: ['c', 0x10, .5, +Infinity,], /* d */ \"e\": null}")
	f.Add(`{"a": [1e3, "\u00e9"]}`)
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := parse(text); err != nil && json.Valid([]byte(text)) {
			t.Fatalf("JSON is refused: %v", err)
		}
	})
}
