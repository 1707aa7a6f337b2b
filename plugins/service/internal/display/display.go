// Package display turns other people's text into something that is safe to print, and styles it.
package display

import (
	"fmt"
	"os"
	"strings"
	"unicode"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/colorprofile"
	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
)

// The styles use only the terminal's own palette, which its theme keeps readable on light and dark alike.
var (
	Dim    = uv.Style{Attrs: uv.AttrFaint}
	Bold   = uv.Style{Attrs: uv.AttrBold}
	Accent = uv.Style{Fg: ansi.Cyan}
	Good   = uv.Style{Fg: ansi.Green}
	Warn   = uv.Style{Fg: ansi.Yellow}
	Bad    = uv.Style{Fg: ansi.Red}
)

// Profile is the colour that the terminal and its user allow.
func Profile() colorprofile.Profile {
	if os.Getenv("NO_COLOR") != "" {
		return colorprofile.ASCII
	}
	return colorprofile.ANSI
}

// Clean makes visible every character that would steer the terminal or reorder text.
// It keeps line breaks, and turns tabs into spaces.
func Clean(text string) string { return reveal(text, steers) }

// Exact is [Clean] for text that a person must judge. It also shows the characters that take up no room.
func Exact(text string) string {
	return reveal(text, func(r rune) bool {
		return steers(r) || unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
	})
}

// Line is [Clean] on one line.
func Line(text string) string { return Clean(strings.Join(strings.Fields(text), " ")) }

func steers(r rune) bool {
	return unicode.IsControl(r) ||
		'\u2028' <= r && r <= '\u202e' || // Line separators, embeddings and overrides.
		'\u2066' <= r && r <= '\u2069' // Isolates.
}

func reveal(text string, hidden func(rune) bool) string {
	var out strings.Builder
	out.Grow(len(text))
	for _, r := range text {
		switch {
		case r == '\t':
			out.WriteString("    ")
		case r == '\n' || !hidden(r):
			out.WriteRune(r)
		case r < ' ':
			out.WriteRune('␀' + r)
		default:
			fmt.Fprintf(&out, "<U+%04X>", r)
		}
	}
	return out.String()
}

// Wrap breaks styled text into rows, each of which opens and closes its own styles.
func Wrap(text string, width int) []string {
	return strings.Split(lipgloss.Wrap(text, max(width, 2), ""), "\n")
}

// Hang wraps text beside a marker.
func Hang(marker, text string, width int) []string {
	indent := ansi.StringWidth(marker)
	return Prefix(Wrap(text, width-indent), marker, strings.Repeat(" ", indent))
}

// Prefix puts first before the first of rows, and rest before the others.
func Prefix(rows []string, first, rest string) []string {
	for i := range rows {
		rows[i], first = first+rows[i], rest
	}
	return rows
}

// Fit shortens a row to a width.
func Fit(row string, width int) string { return ansi.Truncate(row, max(width, 1), "…") }

// Tail is the last n of rows.
func Tail[T any](rows []T, n int) []T { return rows[len(rows)-min(max(n, 0), len(rows)):] }
