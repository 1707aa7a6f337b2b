package main

import (
	"encoding/json"
	"testing"

	"google.golang.org/protobuf/proto"
)

func FuzzMessage(f *testing.F) {
	f.Add([]byte(`{"id":"2","author":{"id":"3","username":"ann"},"content":"<@1> <@!3> a","mentions":[{"id":"1"}],"attachments":[{"filename":"b","size":1}],"referenced_message":{"content":"c"}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		var m message
		if json.Unmarshal(data, &m) != nil {
			return
		}
		if _, err := proto.Marshal((&identity{id: 1}).inbound(&m, place{channel: 4}, true)); err != nil {
			t.Fatal(err)
		}
	})
}
