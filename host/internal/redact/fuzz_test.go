package redact

import (
	"slices"
	"strings"
	"testing"
)

func FuzzStream(f *testing.F) {
	f.Add("a secret", "see a secret, YSBzZWNyZXQ= and a sec", uint8(2))
	f.Fuzz(func(t *testing.T, secret, text string, size uint8) {
		var secrets Secrets
		secrets.Add(secret)
		var out strings.Builder
		w := secrets.Stream(&out)
		for piece := range slices.Chunk([]byte(text), int(size)+1) {
			_, _ = w.Write(piece)
		}
		if err := w.Close(); err != nil || out.String() != secrets.String(text) {
			t.Fatalf("the stream gave %q (%v), and the whole %q", &out, err, secrets.String(text))
		}
	})
}
