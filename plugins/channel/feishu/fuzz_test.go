package feishu

import (
	"encoding/json"
	"testing"
	"unicode/utf8"
)

func FuzzFrame(f *testing.F) {
	f.Add(framesOf("m", []byte("{}"), 60)[0])
	f.Add(frameOf(1, nil, "sum", "9999999999", "seq", "-1"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if plain, err := decrypt(data, "key"); err == nil && len(plain) >= len(data) {
			t.Fatalf("%d bytes were decrypted to %d", len(data), len(plain))
		}
		got, err := parseFrame(data)
		if err != nil {
			return
		}
		joiner{}.join(got)
		if ack, err := parseFrame(got.ack(0)); err != nil || ack.headers["message_id"] != got.headers["message_id"] {
			t.Fatalf("it is acknowledged by %+v, %v", ack, err)
		}
	})
}

func FuzzContent(f *testing.F) {
	f.Add("post", `{"title":"a","content":[[{"tag":"at","user_id":"@_user_1"},{"tag":"a","text":"b","href":"c"},{"tag":"img","image_key":"d"}]]}`)
	f.Fuzz(func(t *testing.T, kind, content string) {
		m := &message{Type: kind}
		m.Body.Content = content
		if text, files := m.read("bot"); !utf8.ValidString(text) || !json.Valid([]byte(content)) && len(text)+len(files) > 0 {
			t.Fatalf("got %q and %v", text, files)
		}
	})
}
