// Package relaytest has what must hold for every parser of a model's reply.
package relaytest

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"google.golang.org/protobuf/proto"

	"github.com/reef/reef/plugins/provider/internal/relay"
	"github.com/reef/reef/proto/reefv1"
)

type recorder struct {
	testing.TB
	shown int
}

func (r *recorder) Text(piece string) {
	r.Reasoning(piece)
	r.shown += len(piece)
}

func (r *recorder) Reasoning(piece string) {
	if !utf8.ValidString(piece) {
		r.Fatalf("the piece %q can't be sent", piece)
	}
}

func (*recorder) Alive(int) {}

// Check has a body read whole and byte by byte. Both must give the same reply, which protobuf can carry and whose text was all passed on.
func Check(tb testing.TB, body string, read func(io.Reader, relay.Sink) (*reefv1.Completion, error)) {
	out := &recorder{TB: tb}
	whole, err := read(strings.NewReader(body), out)
	if pieces, _ := read(iotest.OneByteReader(strings.NewReader(body)), &recorder{TB: tb}); !proto.Equal(whole, pieces) {
		tb.Fatalf("whole it is %v, and in pieces %v", whole, pieces)
	}
	if err != nil {
		if _, classified := reefv1.AsFailure(err); !classified || !utf8.ValidString(err.Error()) {
			tb.Fatalf("the error %q is no failure that can be sent", err)
		}
		return
	}
	if _, err := proto.Marshal(whole); err != nil {
		tb.Fatalf("%v can't be sent: %v", whole, err)
	}
	if text := whole.GetMessage().GetText(); len(text) != out.shown {
		tb.Fatalf("%d bytes were passed on of %q", out.shown, text)
	}
}
