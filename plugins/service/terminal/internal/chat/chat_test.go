package chat

import (
	"strings"
	"testing"
	"time"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"github.com/reef/reef/plugins/service/internal/display"
	"github.com/reef/reef/proto/reefv1"
)

func TestIsCommand(t *testing.T) {
	for text, want := range map[string]bool{
		"/help": true, "/hlep me": true, "/": true,
		"/etc/hosts": false, "/tmp is full": false, "/notes.txt": false, " /help": false, "help": false,
	} {
		if isCommand(text) != want {
			t.Errorf("isCommand(%q) is not %v", text, want)
		}
	}
}

func TestSteadyTypingNeverAnswers(t *testing.T) {
	inputs := rapid.SampledFrom([]uv.Event{
		uv.KeyPressEvent{Code: 'y', Text: "y"},
		uv.KeyPressEvent{Code: uv.KeyEnter},
		uv.KeyPressEvent{Code: uv.KeyDown},
		uv.KeyPressEvent{Code: uv.KeyEscape},
		uv.PasteEvent{Content: "y\n"},
	})
	rapid.Check(t, func(t *rapid.T) {
		q := &question{choices: choicesFor([]reefv1.Verdict{reefv1.Verdict_VERDICT_ONCE})}
		now := time.Unix(1, 0)
		q.markShown(now)
		for _, input := range rapid.SliceOf(inputs).Draw(t, "inputs") {
			now = now.Add(time.Duration(rapid.Int64Range(0, int64(quietTime)).Draw(t, "pause")))
			if q.handle(input, now, false) != passed {
				t.Fatalf("the question took %v", input)
			}
		}
	})
}

func TestAWordOfShortcutsAllowsNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		q := &question{choices: choicesFor([]reefv1.Verdict{reefv1.Verdict_VERDICT_ONCE, reefv1.Verdict_VERDICT_ALWAYS})}
		q.markShown(time.Unix(1, 0))
		for _, letter := range rapid.StringMatching(`[aynes]{2,5}`).Draw(t, "word") {
			q.handle(uv.KeyPressEvent{Code: letter, Text: string(letter)}, time.Unix(60, 0), false)
		}
		if q.selected != 0 {
			t.Fatalf("Enter would choose %q", q.choices[q.selected].label)
		}
	})
}

func TestDetailIsShownWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		detail := rapid.StringOf(rapid.RuneFrom([]rune("a世 +@\n\r\t\x1b\u200b"))).Draw(t, "detail") + "."
		width := rapid.IntRange(8, 80).Draw(t, "width")
		rows := detailRows(detail, width)
		for _, row := range rows {
			if ansi.StringWidth(row) > width {
				t.Fatalf("%q is too wide", row)
			}
		}
		got := strings.NewReplacer("\n  │ ", "\n", "\n  ┆ ", "").Replace("\n" + ansi.Strip(strings.Join(rows, "\n")))
		if want := "\n" + display.Exact(detail); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}
