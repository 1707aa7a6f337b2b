package source

import (
	"slices"
	"strings"
	"testing"
)

func TestNotesAreCutIntoPassages(t *testing.T) {
	got := passages("Loose\r\n\r\n## Pets\r\n- Rex\r\n  - a dog\r\n* Tom\n\n```\n# code\n\n- more\n```\n#hashtag")
	want := []string{"Loose", "Pets: - Rex\n  - a dog", "Pets: * Tom", "Pets: ```\n# code\n\n- more\n```\n#hashtag"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzPassages(f *testing.F) {
	f.Add("# A\n- b\n\n```\nc")
	f.Fuzz(func(t *testing.T, text string) {
		all := strings.Join(passages(text), "\n")
		for line := range strings.Lines(text) {
			if line[0] != '#' && !strings.Contains(all, strings.TrimSpace(line)) {
				t.Errorf("%q is lost", line)
			}
		}
	})
}
