package pins

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/sdk"
)

func namesIn(tb testing.TB, files map[string]string) names {
	dir := tb.TempDir()
	for name, aliases := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("\uFEFF## Pin Aliases\n"+aliases), 0o600); err != nil {
			tb.Fatal(err)
		}
	}
	folder := sdk.PathOf(manifest.ResolvedPath{Root: dir, Relative: ".", Name: dir})
	return names{&manifest.Peripheral{Board: "esp32", Name: "shed"}, []sdk.Path{folder}}
}

func TestResolveNeverGuesses(t *testing.T) {
	n := namesIn(t, map[string]string{
		"ESP32.md":     "red_led: 2\nred_led_2: 4\nD1: 5\nfan: 12\nbuzzer: PA5",
		"shed.txt":     "water pump: GPIO26\nfan: 13\nRed LED: 2",
		"esp32-c3.md":  "heater: 8",
		"generic.md":   "door: 27\nrelay_a0: 5\nleft motor: 3\nright motor: 12, active low",
		"shed.md.orig": "door: 1",
	})
	for name, want := range map[string]string{
		" 7 ": "pin 7 of", "gpio 18": "pin 18 of", "RedLED": "pin 2 (", "d1": "pin 5 (", "the pump": "pin 26 (", "door": "pin 27 (",
		"red": "could mean several", "fan": "fan = 12 (ESP32.md), fan = 13 (shed.txt)", "buzzer": "doesn't give the pin's number",
		"A0": "no pin of", "motor": "could mean several", "Pin 13": "pin 13 of",
		"green LED": "no pin of", "heater": "no pin of", "D13": "no pin of", "-1": "no pin of", "2.0": "no pin of", "": "no pin of", "-2": "no pin of",
	} {
		p, err := n.resolve(name)
		if got := fmt.Sprint(p, err); !strings.Contains(got, want) {
			t.Errorf("%q gave %s, want %s", name, got, want)
		}
	}
}

func TestUnosAnalogPinsGoByTheirMarks(t *testing.T) {
	n := namesIn(t, map[string]string{"shed.md": "soil sensor | A1\nrelay_a0: 5"})
	n.board.Board = "arduino-uno"
	for name, want := range map[string]int{"A0": 14, "soil": 15, "pin a5": 19} {
		if p, err := n.resolve(name); err != nil || p.number != want {
			t.Errorf("%q gave %v, %v", name, p, err)
		}
	}
}

func BenchmarkResolve(b *testing.B) {
	for _, count := range []int{10, 10000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			var text strings.Builder
			for i := range count {
				fmt.Fprintf(&text, "relay_%d: %[1]d\n", i)
			}
			n := namesIn(b, map[string]string{"shed.md": text.String()})
			for b.Loop() {
				if _, err := n.resolve("relay 7"); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
