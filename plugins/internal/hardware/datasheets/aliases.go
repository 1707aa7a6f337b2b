package datasheets

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// maxListed is how many aliases an error names.
const maxListed = 40

// Alias is a name for a pin. Both are as they are written.
type Alias struct{ Name, Pin, Sheet string }

func (a Alias) String() string { return fmt.Sprintf("%s = %s (%s)", a.Name, a.Pin, a.Sheet) }

// List puts some aliases in a line.
func List(aliases []Alias) string {
	var items []string
	for _, alias := range aliases[:min(len(aliases), maxListed)] {
		items = append(items, alias.String())
	}
	if len(aliases) > maxListed {
		items = append(items, fmt.Sprintf("and %d more", len(aliases)-maxListed))
	}
	return strings.Join(items, ", ")
}

// ParseAliases reads each section "Pin Aliases" of a text: a table, or lines such as "red_led: 13".
// An alias whose pin can't be read is kept, or a part of its name would seem to fit only another pin.
func ParseAliases(sheet, text string) (aliases []Alias) {
	var (
		// level is that of the section's heading, or 0 outside the section.
		level   int
		columns table
	)
	for line := range strings.Lines(withoutComments(text)) {
		line = strings.TrimSpace(line)
		marks := len(line) - len(strings.TrimLeft(line, "#"))
		switch title := strings.Trim(line, "#*: "); {
		case len(title) >= len("pin alias") && strings.EqualFold(title[:len("pin alias")], "pin alias") && (marks > 0 || len(title) <= len("pin aliases")):
			level, columns = max(marks, 1), table{}
			if marks == 0 { // In plain text, any heading ends it.
				level = len("######")
			}
		case level == 0:
		case marks > 0 && marks <= level:
			level = 0
		default:
			if name, pin := columns.split(line); name != "" && pin != "" && !strings.Contains(name, "~~") {
				aliases = append(aliases, Alias{name, pin, sheet})
			}
		}
	}
	return aliases
}

func withoutComments(text string) string {
	var kept strings.Builder
	for text != "" {
		before, comment, _ := strings.Cut(text, "<!--")
		kept.WriteString(before)
		_, text, _ = strings.Cut(comment, "-->")
	}
	return kept.String()
}

func plain(text string) string {
	return strings.Trim(strings.ReplaceAll(text, `\_`, "_"), " \t`*\"'-+")
}

// pinIn drops a remark in brackets, or after # or a dash.
func pinIn(text string) string {
	for _, remark := range []string{"(", "#", " - ", " – ", " — "} {
		text, _, _ = strings.Cut(text, remark)
	}
	return strings.Trim(text, " \t`*\"',;.")
}

// IsLabel tells what is shaped like a pin's mark on a board, as A0, PB3 and GPIO17 are.
func IsLabel(text string) bool {
	const longestPrefix = len("gpio")
	text = strings.TrimSpace(text)
	prefix := strings.TrimRight(text, "0123456789")
	return prefix != text && len(prefix) <= longestPrefix && strings.TrimFunc(prefix, unicode.IsLetter) == ""
}

// Words splits a text for comparing: in lower case, at all that is no letter or digit, and around each Chinese character.
func Words(text string) (words []string) {
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		start := 0
		for i, r := range word {
			if r > unicode.MaxLatin1 && unicode.Is(unicode.Han, r) {
				if i > start {
					words = append(words, word[start:i])
				}
				start = i + len(string(r))
				words = append(words, word[i:start])
			}
		}
		if start < len(word) {
			words = append(words, word[start:])
		}
	}
	return words
}

// Matching gives the aliases that are a name, however it is spaced, and the others that hold all of its words.
func Matching(aliases []Alias, name string) (exact, partial []Alias) {
	wanted := slices.DeleteFunc(Words(name), func(word string) bool { return word == "the" })
	for _, alias := range aliases {
		switch words := Words(alias.Name); {
		case len(wanted) == 0:
		case strings.Join(words, "") == strings.Join(wanted, ""):
			exact = append(exact, alias)
		case !slices.ContainsFunc(wanted, func(word string) bool { return !slices.Contains(words, word) }):
			partial = append(partial, alias)
		}
	}
	return exact, partial
}
