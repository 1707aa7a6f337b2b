package main

import (
	"bytes"
	"testing"
)

func FuzzDataURL(f *testing.F) {
	f.Add([]byte("data:text/plain;charset=utf-8,a%20b"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, got, ok := readDataURL(string(data)); ok && len(got) >= len(data) {
			t.Fatalf("got %q", got)
		}
		if _, got, ok := readDataURL(dataURL("image/png", data)); len(data) > 0 && (!ok || !bytes.Equal(got, data)) {
			t.Fatalf("it comes back as %q, %t", got, ok)
		}
	})
}
