package clip

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestPagesAddUpToTheText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOfN(rapid.SampledFrom([]rune("a \né語🙂")), 0, 200, -1).Draw(t, "text")
		text = strings.Repeat(text, rapid.IntRange(1, 40).Draw(t, "times"))
		limit := rapid.IntRange(noteRoom+leastPage, 1000).Draw(t, "limit")
		whole := ""
		for more := true; more; {
			page, err := Page(text, len(whole), limit)
			if err != nil || len(page) > limit || !utf8.ValidString(page) {
				t.Fatalf("got %q, %v", page, err)
			}
			var note string
			page, note, more = strings.Cut(page, "\n[")
			if whole += page; more && !strings.HasSuffix(note, fmt.Sprintf("offset %d]", len(whole))) {
				t.Fatalf("after %d bytes, the note is %s", len(whole), note)
			}
		}
		if whole != text {
			t.Fatalf("the pages hold %q", whole)
		}
	})
}

func TestPage(t *testing.T) {
	long := strings.Repeat("a", 500)
	for _, c := range []struct {
		name, text    string
		offset, limit int
		want          string
	}{
		{"just fits", long, 0, 500, long},
		{"is empty", "", 0, 500, ""},
		{"starts within a character", "a語b", 2, 500, "語b"},
		{"has no room", long, 0, -1, long[:100] + "\n[100 of 500 bytes; continue with offset 100]"},
		{"ends with a line", long[:90] + "\n" + long, 0, 200, long[:90] + "\n\n[91 of 591 bytes; continue with offset 91]"},
		{"isn't UTF-8", "\xff" + long, 0, 200, "\xff" + long[:119] + "\n[120 of 501 bytes; continue with offset 120]"},
	} {
		if got, err := Page(c.text, c.offset, c.limit); got != c.want || err != nil {
			t.Errorf("a text that %s gave %q, %v", c.name, got, err)
		}
	}
	for _, offset := range []int{-1, 4, 5} {
		if got, err := Page("text", offset, 1000); err == nil {
			t.Errorf("offset %d gave %q", offset, got)
		}
	}
}
