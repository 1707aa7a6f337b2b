package files

import (
	"testing"

	"pgregory.net/rapid"
)

func TestStyledAs(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ old, edited, want string }{
		{"", "a\n", "a\n"},
		{bom + "a\r\nb\r\n", "a\nnew\nb", bom + "a\r\nnew\r\nb"},
		{"a\r\nb", "a\nb\nc\n", "a\r\nb\r\nc\r\n"},
		{"a\r\n\nb\n\r\nc\n", "a\n\n\nb\n\nc\n", "a\r\n\n\nb\n\r\nc\n"},
	} {
		if got := styledAs(c.old, c.edited); got != c.want {
			t.Errorf("%q edited to %q is saved as %q, want %q", c.old, c.edited, got, c.want)
		}
	}
}

func TestSavingChangesOnlyWhatWasEdited(t *testing.T) {
	t.Parallel()
	file := rapid.StringMatching(`\x{feff}?[ab\r\n]{0,12}`)
	rapid.Check(t, func(t *rapid.T) {
		old, edited := file.Draw(t, "old"), plain(file.Draw(t, "edited"))
		if got := styledAs(old, plain(old)); got != old {
			t.Fatalf("unedited, it is saved as %q", got)
		}
		if got := plain(styledAs(old, edited)); got != edited {
			t.Fatalf("it opens again as %q", got)
		}
	})
}
