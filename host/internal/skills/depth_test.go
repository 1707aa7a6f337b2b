package skills

import (
	"strings"
	"testing"
)

func TestAManifestNestsOnlySoDeep(t *testing.T) {
	for name, form := range map[string]string{
		"SKILL.md":   "---\nname: a\ndescription: b\nother: LIST\n---\nText",
		"SKILL.toml": "other = LIST\n[skill]\nname = 'a'\ndescription = 'b'",
	} {
		for depth, refused := range map[int]bool{9_990: false, 10_001: true} {
			_, err := parseManifest(name, []byte(strings.Replace(form, "LIST", strings.Repeat("[", depth)+strings.Repeat("]", depth), 1)))
			if (err != nil) != refused || refused && !strings.Contains(err.Error(), "10000") {
				t.Errorf("%s with %d levels: %.300v", name, depth, err)
			}
		}
	}
}
