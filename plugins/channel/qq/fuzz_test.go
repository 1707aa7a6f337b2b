package qq

import (
	"testing"

	"google.golang.org/protobuf/proto"
)

func FuzzMessage(f *testing.F) {
	f.Add("GROUP_AT_MESSAGE_CREATE", []byte(`{"id":"1","group_openid":"g","author":{"member_openid":"a"},"content":"<@!1> <faceType=1,faceId=\"2\",ext=\"eyJ0ZXh0IjoiYSJ9\">","attachments":[{"url":"x.test/a"}]}`))
	f.Fuzz(func(t *testing.T, name string, data []byte) {
		in, _ := parse(name, data, "1")
		if _, err := proto.Marshal(in); err != nil {
			t.Fatal(err)
		}
	})
}
