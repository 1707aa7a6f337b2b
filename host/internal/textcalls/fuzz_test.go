package textcalls_test

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/reef/reef/host/internal/textcalls"
)

// What is shown of a stream is what is kept of the whole, and only a call takes text away.
func FuzzDecode(f *testing.F) {
	f.Add("Looking.\n<tool_call>{\"name\": \"w\", \"arguments\": {\"s\": \"a\nb\"}}</tool_call>", uint8(3))
	f.Add("<think>x</think>```\n<toolcall>\n```\n<function=w><parameter=s>1</parameter></function>", uint8(0))
	f.Add(`[TOOL_CALLS]w[ARGS]{"s": 1}`, uint8(7))
	f.Add(`{"name": "w", "parameters": {}}`, uint8(1))
	f.Fuzz(func(t *testing.T, reply string, size uint8) {
		if !utf8.ValidString(reply) {
			return
		}
		want, calls := decode(reply)
		if !strings.HasPrefix(reply, want) || !utf8.ValidString(want+strings.Join(calls, " ")) {
			t.Fatalf("got %q and %q", want, calls)
		}
		var shown strings.Builder
		hider := textcalls.Hide(&shown)
		for piece := range slices.Chunk([]byte(reply), int(size)+1) {
			_, _ = hider.Write(piece)
		}
		if err := hider.Close(); err != nil || shown.String() != want {
			t.Fatalf("showed %q (%v), want %q", &shown, err, want)
		}
	})
}
