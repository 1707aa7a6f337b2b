package datasheets

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestAliasesAsPeopleWriteThem(t *testing.T) {
	for text, want := range map[string]string{
		"## Pin Aliases\r\n| alias | pin |\r\n|:--|--:|\r\n| `red\\_led` | **13** |\r\n## Other\r\nbaud: 9600": "red_led = 13 (s)",
		"# Pin aliases (mine)\nPin | Name | Note\n---|---|---\nD13 | red LED | 5":                              "red LED = D13 (s)",
		"## Pin Aliases\n| Name | Pin | GPIO |\n| fan | 11 | 17 |":                                             "fan = 17 (s)",
		"Pin Aliases:\n- pump: 4 (active low)\n* door = GPIO 5 # reed\nNote: 3 are spare\n红灯：7":                "pump = 4 (s), door = GPIO 5 (s), Note = 3 are spare (s), 红灯 = 7 (s)",
		"## Pin Aliases\n### Motors\nleft: 3\nbus: 4, 5\nvolts: 3.3\n":                                         "left = 3 (s), bus = 4, 5 (s), volts = 3.3 (s)",
		"## Pin Aliases\n| Name | Header pin | GPIO number |\n| pump | 11 | 17 |":                              "pump = 17 (s)",
		"## Pin Aliases\n| # | Device | Pin |\n| 1 | pump | 7 |\n| 2 | fan | GPIO 8 |":                         "pump = 7 (s), fan = GPIO 8 (s)",
		"## Pin Aliases\n| Name | From | To |\n| pump | 11 | 17 |":                                             "pump = " + unclear + " (s)",
		"## Pin Aliases\n| Name | Physical pin |\n| pump | 11 |":                                               "pump = " + unclear + " (s)",
		"## Pin Aliases\n| pump | 11 | 17 |":                                                                   "pump = " + unclear + " (s)",
		"## Pin Aliases\n<!--\nold: 3\n-->\n~~fan~~: 8\nnew: 4 <!-- was 3 -->":                                 "new = 4 (s)",
		"Pin aliases are explained below.\nled: 13":                                                            "",
	} {
		if got := List(ParseAliases("s", text)); got != want {
			t.Errorf("%q gave %q, want %q", text, got, want)
		}
	}
}

func TestAWrittenAliasIsFoundAmongAnyOtherLines(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		noise := rapid.StringMatching(`([|:=#\n 1é-]|Pin|name|alias| Aliases)*`)
		want := Alias{rapid.StringMatching(`led( [a-z0-9]{1,5}){0,2}`).Draw(t, "name"), fmt.Sprint(rapid.Uint8().Draw(t, "pin")), "s"}
		row := fmt.Sprintf(rapid.SampledFrom([]string{"%s: %s", "- `%s` = %s", "| %s | %s |"}).Draw(t, "form"), want.Name, want.Pin)
		exact, _ := Matching(ParseAliases("s", noise.Draw(t, "before")+"\n## Pin Aliases\n"+row+"\n"+noise.Draw(t, "after")), "The "+want.Name)
		if !slices.Contains(exact, want) {
			t.Fatalf("got %v", exact)
		}
	})
}
