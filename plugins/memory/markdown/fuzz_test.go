package markdown

import (
	"bytes"
	"os"
	"slices"
	"testing"
	"time"
	"unicode/utf8"
)

// Whatever someone has written in the file, a note that is added to it can be read back.
func FuzzAddedNote(f *testing.F) {
	f.Add([]byte("# Notes\r\n- **dog**: Rex\r\n  more\r\n\r\n```\r\ncode"), "cat", "Tom\n\n<!-- x -->")
	info, err := os.Stat(".")
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, file []byte, key, content string) {
		key, content = "k"+key, "c"+content
		if !utf8.ValidString(key) || !utf8.ValidString(content) || !utf8.Valid(file) || bytes.Contains(file, []byte(stampOpens)) {
			return
		}
		file = slices.Concat(file, newText(file).addition(coreTitle, (&note{key: key, content: content, category: "core"}).lines()))
		notes := parse(&page{name: coreFile, text: newText(file), info: info}, time.UTC)
		if !slices.ContainsFunc(notes, func(n *note) bool { return n.label == key && n.content == content }) {
			t.Fatalf("it isn't found in %q", file)
		}
	})
}
