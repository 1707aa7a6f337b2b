package skills

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzManifest(f *testing.F) {
	f.Add(false, []byte("\uFEFF---\r\nname: a\r\ndescription: Use when: asked\r\nmetadata: {openclaw: {requires: {bins: [git]}}}\r\n---\r\n# A\r\nDo it."))
	f.Add(true, []byte("prompts = ['Do it.']\n[skill]\nname = 'a'\ndescription = 'b'\n[[tools]]\nname = 't'\nkind = 'shell'\ncommand = 'ls'"))
	f.Add(false, []byte("\uFEFF\xf40"))
	f.Fuzz(func(t *testing.T, inTOML bool, data []byte) {
		name := map[bool]string{false: "SKILL.md", true: "SKILL.toml"}[inTOML]
		m, err := parseManifest(name, data)
		if err != nil && !strings.Contains(err.Error(), name) {
			t.Fatalf("the error doesn't name the file: %v", err)
		}
		if text := m.Name + " " + m.Description + " " + m.Version + " " + m.compatibility() + " " + m.instructions; err == nil && !utf8.ValidString(text) {
			t.Fatalf("no prompt can hold %q", text)
		}
	})
}
