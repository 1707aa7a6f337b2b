// Package transcript reads and searches all that a conversation has held.
package transcript

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/reef/reef/host/internal/journal"
	"github.com/reef/reef/proto/reefv1"
)

// An excerpt has this many characters before the first word that was searched for, and this many in all.
const lead, excerptLength = 200, 800

// Line is a message as a client gets it.
func Line(conversation string, line journal.Line, zone *time.Location) *reefv1.TranscriptLine {
	return &reefv1.TranscriptLine{Session: conversation, Number: uint32(line.Seq), Time: Time(line.At, zone), Message: line.Message}
}

// Time is how times are written.
func Time(unix int64, zone *time.Location) string {
	return time.Unix(unix, 0).In(zone).Format(time.RFC3339)
}

// Role is a message's, as a word.
func Role(message *reefv1.Message) string {
	return strings.ToLower(strings.TrimPrefix(message.GetRole().String(), "ROLE_"))
}

// Calls are a message's, each on a line of its own.
func Calls(message *reefv1.Message) string {
	var lines strings.Builder
	for _, call := range message.GetToolCalls() {
		lines.WriteString("\n→ " + call.GetName() + " " + call.GetArguments())
	}
	return lines.String()
}

// Said is a user's message without its time, and without what was recalled or piped in with it.
func Said(text string) string {
	if when, rest, _ := strings.Cut(text, "\n"); strings.HasPrefix(when, "[") && strings.HasSuffix(when, "]") {
		text = rest
	}
	for _, tag := range []string{"memories", "input"} {
		if _, after, closed := strings.Cut(text, "\n</"+tag+">\n"); closed && strings.HasPrefix(text, "<"+tag+">\n") {
			text = after
		}
	}
	return text
}

var attached = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^\[Attached: \S+/[0-9a-f]{10}-(\S+) \(.*\)\]$`)
})

// WithFileNames has a file's name stand for the line that tells the model of it.
func WithFileNames(said string) string { return attached().ReplaceAllString(said, "$1") }

// Search is a query: words that must all occur, in any case, and also within other words, as in text without spaces.
type Search struct {
	words []string
	Zone  *time.Location
	Limit int
	// Found are the matches so far, and Outside says that one of them holds text from strangers.
	Found   []*reefv1.TranscriptLine
	Outside bool
}

// NewSearch fails for a query with no words.
func NewSearch(query string, limit int, zone *time.Location) (*Search, error) {
	words := strings.Fields(fold(query))
	if len(words) == 0 {
		return nil, errors.New("the query is empty; give a few words")
	}
	return &Search{words: words, Zone: zone, Limit: limit}, nil
}

// fold keeps the number of characters.
func fold(text string) string { return strings.Map(unicode.ToLower, text) }

// In adds the matches among a conversation's messages before one, newest first.
func (s *Search) In(tx *journal.Tx, conversation string, before int64) error {
	if len(s.Found) >= s.Limit {
		return nil
	}
	return tx.TranscriptBackward(conversation, before, func(line journal.Line) bool {
		text := line.GetText() + Calls(line.Message)
		folded := fold(text)
		if line.Omitted || slices.ContainsFunc(s.words, func(word string) bool { return !strings.Contains(folded, word) }) {
			return true
		}
		ahead, _, _ := strings.Cut(folded, s.words[0])
		excerpt := []rune(text)[max(0, utf8.RuneCountInString(ahead)-lead):]
		found := Line(conversation, line, s.Zone)
		found.Message, found.Excerpt = nil, Role(line.Message)+": "+strings.Join(strings.Fields(string(excerpt[:min(len(excerpt), excerptLength)])), " ")
		s.Found, s.Outside = append(s.Found, found), s.Outside || line.Outside
		return len(s.Found) < s.Limit
	})
}
