// Package screentest has what tests of screens share.
package screentest

import (
	"fmt"
	"strings"

	"pgregory.net/rapid"
)

// Host keeps what a screen tells it.
type Host struct {
	Rows    []byte
	Answers string
	Rings   int
}

// Scrolled keeps the row.
func (h *Host) Scrolled(row []byte) { h.Rows = append(h.Rows, row...) }

// Erased keeps nothing, like xterm.js.
func (h *Host) Erased([]byte) {}

// Cleared forgets them.
func (h *Host) Cleared() { h.Rows = nil }

// Answer keeps the text.
func (h *Host) Answer(text string) { h.Answers += text }

// Rang counts.
func (h *Host) Rang() { h.Rings++ }

// Output is what programs write to a terminal of about ten columns and five rows.
func Output() *rapid.Generator[string] {
	pieces := strings.Split("a|bc|hello world|qx |珊|瑚礁|😀|e\u0301|\r|\n|\r\n|\r\n|\t|\b|\x1b7|\x1b8|\x1bM|\x1bD|\x1bE|\x1bH|\x1b=|\x1b(0|\x1b(B|\x1b]0;✳ title\a|"+
		"\x1b[m|\x1b[1;31m|\x1b[44m|\x1b[7;4m|\x1b[22;24m|\x1b[38;5;200m|\x1b[48;2;1;2;3m|\x1b[38:2::9:8:7m|\x1b[92;49m|\x1b[4h|\x1b[4l|\x1b[r|\x1b[c|\x1b[6n|\x1b[K|\x1b[J", "|")
	number := rapid.IntRange(0, 7)
	command := rapid.Custom(func(t *rapid.T) string {
		return fmt.Sprintf("\x1b[%d%c", number.Draw(t, "n"), rapid.RuneFrom([]rune("ABCDEFGdJKLMPSTX@")).Draw(t, "final"))
	})
	pair := rapid.Custom(func(t *rapid.T) string {
		return fmt.Sprintf("\x1b[%d;%d%c", number.Draw(t, "n"), number.Draw(t, "m"), rapid.RuneFrom([]rune("HHr")).Draw(t, "final"))
	})
	mode := rapid.Custom(func(t *rapid.T) string {
		return fmt.Sprintf("\x1b[?%d%c", rapid.SampledFrom([]int{1, 7, 25, 1000, 1002, 1006, 1049, 1049, 2004}).Draw(t, "mode"), rapid.RuneFrom([]rune("hl")).Draw(t, "final"))
	})
	piece := rapid.SampledFrom(pieces)
	return rapid.Map(rapid.SliceOfN(rapid.OneOf(piece, piece, piece, command, pair, mode), 10, 60), func(all []string) string { return strings.Join(all, "") })
}
