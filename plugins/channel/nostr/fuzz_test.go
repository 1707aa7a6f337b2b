package main

import (
	"testing"
)

func FuzzFrame(f *testing.F) {
	f.Add([]byte(`["EVENT","id",{"kind":4,"id":"00","pubkey":"00","sig":"00","tags":[["p"]],"content":"AA==?iv=AA=="}]`))
	f.Add([]byte(`["OK","id",false,"auth-required: x"]`))
	f.Fuzz(func(t *testing.T, data []byte) {
		if got := parseFrame(data); got.label == "EVENT" && (got.event == nil || authentic(got.event)) {
			t.Fatalf("got %v", got)
		}
	})
}
