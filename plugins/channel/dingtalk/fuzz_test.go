package dingtalk

import (
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"
)

func FuzzMessage(f *testing.F) {
	f.Add(`{"msgId":"1","msgtype":"richText","conversationType":"2","conversationId":"a/b","senderId":"s","text":{"content":"c"},"content":{"richText":[{"text":"d"},{"downloadCode":"e"}]}}`)
	f.Fuzz(func(t *testing.T, data string) {
		in, _, _ := parse(data)
		if _, err := proto.Marshal(in); err != nil || strings.Contains(in.GetAddress().GetChat(), "/") {
			t.Fatalf("got %v, %v", in, err)
		}
	})
}
