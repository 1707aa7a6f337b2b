package lines_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"testing"

	"github.com/reef/reef/proto/lines"
)

// Split reads whatever Line wrote as a full parser does.
func FuzzSplit(f *testing.F) {
	f.Add(uint64(3), `{"a":1,"body":"}\n"}`, "")
	f.Add(uint64(4), `null`, `,"body": is missing`)
	f.Fuzz(func(t *testing.T, id uint64, body, failure string) {
		_, _ = lines.Split([]byte(body))
		var err error
		if failure != "" {
			err = errors.New(failure)
		}
		line := lines.Last(id, json.RawMessage(body), err).Line()
		var want lines.Frame
		if err := json.Unmarshal(line, &want); err != nil || bytes.Count(line, []byte("\n")) != 1 {
			t.Fatalf("%q: %v", line, err)
		}
		if got, err := lines.Split(line); err != nil || got.ID != id || !bytes.Equal(got.Body, want.Body) || !bytes.Equal(got.Failure, want.Failure) {
			t.Fatalf("got %+v, %v; want %+v", got, err, want)
		}
	})
}
