package main

import (
	"bytes"
	"testing"

	"pgregory.net/rapid"
)

func TestADataURLGivesItsDataBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data := rapid.SliceOfN(rapid.Byte(), 1, 64).Draw(t, "data")
		if mediaType, got, ok := readDataURL(dataURL("image/png; name=x", data)); !ok || mediaType != "image/png" || !bytes.Equal(got, data) {
			t.Fatalf("got %q, %q, %t", mediaType, got, ok)
		}
	})
}

func TestOnlyADataURLIsAFile(t *testing.T) {
	for source, want := range map[string]string{
		"data:,a%20b+c": "a b+c", "data:;base64,aGk=": "hi",
		"": "", "data:": "", "data:;base64,!": "", "https://example.com/a,b": "", "file:///notes,txt": "", "/notes,txt": "",
	} {
		if _, got, ok := readDataURL(source); ok != (want != "") || ok && string(got) != want {
			t.Errorf("%q gives %q, %t", source, got, ok)
		}
	}
}
