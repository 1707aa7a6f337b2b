package imessage

import (
	"bytes"
	"testing"
)

func FuzzUnarchive(f *testing.F) {
	f.Add(archive(immutable, lengths(5)[0], "hello"))
	f.Fuzz(func(t *testing.T, stream []byte) {
		if got := unarchive(stream); !bytes.Contains(stream, []byte(got)) {
			t.Fatalf("got %q", got)
		}
	})
}
