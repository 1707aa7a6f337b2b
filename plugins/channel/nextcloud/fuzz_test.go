package nextcloud

import (
	"testing"

	"google.golang.org/protobuf/proto"
)

func FuzzPost(f *testing.F) {
	f.Add([]byte(`{"type":"Create","actor":{"id":"users/ann","name":"Ann"},"target":{"id":"room"},"object":{"id":1,"name":"message",` +
		`"content":"{\"message\":\"{mention-user1} {file}\",\"parameters\":{\"file\":{\"id\":2,\"size\":\"3\",\"name\":\"a\"}}}"}}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		if p, err := readPost(body); err == nil {
			if _, err := proto.Marshal(p.inbound("reef")); err != nil {
				t.Fatal(err)
			}
		}
	})
}
