package link

import (
	"encoding/json"
	"fmt"
	"testing"
	"unicode/utf8"
)

func FuzzReply(f *testing.F) {
	f.Add([]byte(`boot {"id":"1",[`), "13")
	f.Fuzz(func(t *testing.T, chatter []byte, result string) {
		if _, isReply := parseReply(chatter); isReply || !utf8.ValidString(result) {
			return
		}
		encoded, _ := json.Marshal(result)
		if r, found := parseReply(fmt.Appendf(nil, `%s{"id":"42","ok":true,"result":%s}`, chatter, encoded)); !found || r.ID != "42" || string(r.Result) != result {
			t.Fatalf("got %+v", r)
		}
	})
}
