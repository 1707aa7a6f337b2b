package screen_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/reef/reef/plugins/service/workbench/internal/terminal/screen"
	"github.com/reef/reef/plugins/service/workbench/internal/terminal/screen/screentest"
)

// Output shows the same however it is cut up, and restoring a screen asks the program nothing.
func FuzzFeed(f *testing.F) {
	f.Add([]byte("a潮\x1b[2;3r\x1b[?1049h\x1b[38:5:9mb\x1b[9b\x1b[2L\x1b]0;c\a\x1b(0q\x1b7\t\r\n\x1b[6n"), uint8(3), uint8(2))
	f.Fuzz(func(t *testing.T, output []byte, cols, rows uint8) {
		whole, pieces := screen.New(10, 5, new(screentest.Host)), screen.New(10, 5, new(screentest.Host))
		for range 2 {
			whole.Feed(output)
			for piece := range slices.Chunk(output, 1) {
				pieces.Feed(piece)
			}
			if got, want := pieces.Restore(nil), whole.Restore(nil); !bytes.Equal(got, want) {
				t.Fatalf("in pieces it shows\n%q, and whole\n%q", got, want)
			}
			whole.Resize(2+int(cols%20), 1+int(rows%8))
			pieces.Resize(whole.Size())
		}
		host := new(screentest.Host)
		if screen.New(10, 5, host).Feed(whole.Restore(nil)); host.Answers != "" {
			t.Fatalf("it answered %q", host.Answers)
		}
	})
}
