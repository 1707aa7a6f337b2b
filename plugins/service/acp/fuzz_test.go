package main

import (
	"bytes"
	"encoding/json"
	"testing"
)

func FuzzMessage(f *testing.F) {
	f.Add([]byte("{\"jsonrpc\": \"2.0\", \"id\": 1,\n \"method\": \"session/prompt\", \"params\": {\"sessionId\": \"a\"}}"))
	f.Fuzz(func(t *testing.T, message []byte) {
		if line, problem := check(message); problem == nil && (bytes.ContainsRune(line, '\n') || !json.Valid(line)) {
			t.Fatalf("got %q", line)
		}
	})
}
