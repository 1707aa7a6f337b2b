package screen_test

import (
	"bytes"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/reef/reef/plugins/service/workbench/internal/terminal/screen"
	"github.com/reef/reef/plugins/service/workbench/internal/terminal/screen/screentest"
)

func text(host *screentest.Host, s *screen.Screen) string {
	return string(screen.Clean(append(bytes.Clone(host.Rows), s.Rows()...), false))
}

func TestText(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ output, want string }{
		"a progress line":          {"10%\r20%\r\x1b[Kdone\r\n", "done\n"},
		"a line that wraps":        {"0123456789abc\r\n1\r\n2\r\n3", "0123456789abc\n1\n2\n3\n"},
		"wide at the edge":         {"012345678珊瑚", "012345678珊瑚\n"},
		"a full-screen program":    {"a\r\n\x1b[?1049h1\n2\n3\n4\n5\x1b[?1049lb", "a\nb\n"},
		"a title with 0x9c in it":  {"\x1b]0;✳ title\aa", "a\n"},
		"bytes that are no UTF-8":  {"a\xe9b\x9b1mc", "ab1mc\n"},
		"a region from the top":    {"\x1b[3Hbar\x1b[1;2r1\r\n2\r\n3", "1\n2\n3\nbar\n"},
		"counts that are too high": {"a\x1b[99999999999999999999@\x1b[2147483646P\x1b[2147483646Xb", "ab\n"},
	} {
		host := new(screentest.Host)
		s := screen.New(10, 3, host)
		if s.Feed([]byte(c.output)); text(host, s) != c.want {
			t.Errorf("%s: %q, want %q", name, text(host, s), c.want)
		}
	}
}

func TestResizeLosesNoText(t *testing.T) {
	t.Parallel()
	const lines = "a long line, with 珊瑚 in it\nshort\nanother that is long\n$\n"
	host := new(screentest.Host)
	s := screen.New(40, 10, host)
	s.Feed([]byte(strings.ReplaceAll(strings.TrimSpace(lines), "\n", "\r\n") + "\x1b[?1049h"))
	for _, size := range [][2]int{{19, 10}, {7, 4}, {80, 2}, {2, 1}} {
		if s.Resize(size[0], size[1]); text(host, s) != lines {
			t.Fatalf("at %v it has %q", size, text(host, s))
		}
	}
}

func TestQueriesAndBells(t *testing.T) {
	t.Parallel()
	host := new(screentest.Host)
	screen.New(10, 3, host).Feed([]byte("\nab\x1b[6n\x1b[c\x1b[?2004h\x1b[?2004$p\x1b]11;?\a\a\x1b]9;4;1;50\a\x1b]9;done\a"))
	if want := "\x1b[2;3R\x1b[?1;2c\x1b[?2004;1$y\x1b]11;rgb:1313/1717/1818\x1b\\"; host.Answers != want || host.Rings != 2 {
		t.Errorf("it answered %q, and rang %d times", host.Answers, host.Rings)
	}
}

func TestRowsFromAFileAreOnlyText(t *testing.T) {
	t.Parallel()
	if got := string(screen.Clean([]byte("\x1b[0;1ma\x1b[6n\u009b6n\x1b]52;c;eA==\a\n"), true)); got != "\x1b[0;1ma[6n6n]52;c;eA==\n" {
		t.Errorf("it kept %q", got)
	}
}

// Whatever has happened, and wherever it was cut, what restores a screen makes one that shows the same, and asks nothing.
func TestRestore(t *testing.T) {
	t.Parallel()
	shown := func(s *screen.Screen) string {
		return strings.NewReplacer("\x1f", "", " ", "").Replace(string(s.Restore(nil)[2:]))
	}
	rapid.Check(t, func(t *rapid.T) {
		s := screen.New(10, 5, new(screentest.Host))
		for range 3 {
			s.Resize(rapid.IntRange(2, 12).Draw(t, "cols"), rapid.IntRange(1, 6).Draw(t, "rows"))
			s.Feed(rapid.SliceOf(rapid.SampledFrom([]byte("\x1b\x1b[[?;:0169mhlrb\xe7\x8f\x8a\x90\n"))).Draw(t, "noise"))
			output := []byte(screentest.Output().Draw(t, "output"))
			s.Feed(output[:rapid.IntRange(0, len(output)).Draw(t, "cut")])
		}
		cols, rows := s.Size()
		host := new(screentest.Host)
		joined := screen.New(cols, rows, host)
		joined.Feed(s.Restore(nil))
		if got, want := strings.ReplaceAll(shown(joined), "\r\n", ""), strings.ReplaceAll(shown(s), "\r\n", ""); got != want || host.Answers != "" {
			t.Fatalf("it has\n%q, want\n%q, and answered %q", got, want, host.Answers)
		}
	})
}
