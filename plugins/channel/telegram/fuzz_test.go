package telegram

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzEntities(f *testing.F) {
	f.Add([]byte(`{"text":"😀 @reef_bot /new@reef_bot a","entities":[{"type":"mention","offset":3,"length":9},{"type":"bot_command","offset":13,"length":13},{"type":"pre","offset":27,"length":1}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		var m message
		if json.Unmarshal(data, &m) != nil {
			return
		}
		w := m.words(peer{ID: 1, Username: "reef_bot"})
		if !utf8.ValidString(w.text) || !w.mentioned && strings.Count(w.text, "a") < strings.Count(m.Text, "a") {
			t.Fatalf("got %+v", w)
		}
	})
}
