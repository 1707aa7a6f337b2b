package picture

import (
	"bytes"
	"encoding/base64"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzCut(f *testing.F) {
	f.Add("See [IMAGE:shot [1].png], `[IMAGE:x]` and [IMAGE:data:image/png;base64,AA==")
	f.Fuzz(func(t *testing.T, text string) {
		got, sources := Cut(text)
		if len(sources) == 0 && got != text || strings.Count(got, "[Image ") < len(sources) || utf8.ValidString(text) && !utf8.ValidString(got) {
			t.Fatalf("got %q and %q", got, sources)
		}
	})
}

// Pasted data comes back as it was, wherever its base64 is wrapped.
func FuzzPasted(f *testing.F) {
	f.Add([]byte("\x89PNG"), uint8(3))
	f.Fuzz(func(t *testing.T, data []byte, wrap uint8) {
		encoded := base64.StdEncoding.EncodeToString(data)
		at := min(int(wrap), len(encoded))
		_, sources := Cut("See [IMAGE:data:image/png;base64," + encoded[:at] + "\r\n" + encoded[at:] + "].")
		if got, err := sources[0].Decode(); err != nil || !bytes.Equal(got, data) {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}
