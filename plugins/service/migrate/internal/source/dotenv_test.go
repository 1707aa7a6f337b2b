package source

import (
	"strings"
	"testing"
)

func FuzzDotenv(f *testing.F) {
	f.Add("export A = \"b\\nc\" # d\r\nE=f$g\n", "pa$$ #word")
	f.Fuzz(func(t *testing.T, after, value string) {
		if strings.Contains(value, "'") || strings.Contains(after, "KEY") {
			return
		}
		if got := Dotenv("KEY='" + value + "'\n" + after)["KEY"]; got != value {
			t.Fatalf("got %q", got)
		}
	})
}
