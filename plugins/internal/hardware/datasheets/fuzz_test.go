package datasheets

import (
	"strings"
	"testing"
)

func FuzzAliases(f *testing.F) {
	f.Add("## Pin Aliases\n| alias | pin |\n|-|-|\n| red led | 13 |\n- `fan` = GPIO4\n")
	f.Fuzz(func(t *testing.T, sheet string) {
		for _, alias := range ParseAliases("s", sheet) {
			if alias.Name == "" || alias.Pin == "" || strings.Contains(alias.Name+alias.Pin, "\n") {
				t.Fatalf("got %q", alias)
			}
		}
	})
}
