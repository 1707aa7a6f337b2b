package main

import (
	"strings"
	"testing"

	"github.com/hashicorp/go-hclog"
	"google.golang.org/protobuf/proto"
)

func FuzzWebhook(f *testing.F) {
	f.Add(carrying(hello(object{"id": "a"}), hello(object{"type": "image", "image": object{"id": "1"}})))
	c, err := newCloud(settings{PhoneNumberID: numberID, AccessToken: accessToken}, hclog.NewNullLogger())
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		messages, _, _ := c.parse(body)
		for _, m := range messages {
			if _, err := proto.Marshal(m); err != nil || m.GetId() == "" || m.GetSender() == "" || strings.Contains(m.GetAddress().GetChat(), "/") {
				t.Fatalf("got %v, %v", m, err)
			}
		}
	})
}
