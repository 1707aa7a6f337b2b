package email

import (
	"slices"
	"strings"

	"github.com/reef/reef/plugins/internal/mailkit"
)

const (
	// headerLines is how far the header of a mail within a mail is looked at, empty lines included.
	headerLines = 8
	// outlookRule begins the line that Outlook puts above such a header, in every language.
	outlookRule = "______________________________"
	// maxHistory is enough to tell which of the bot's mails is answered. The conversation has the rest.
	maxHistory = 4 << 10
)

// beginsMail reports whether the first line begins another mail, one that isn't marked line by line.
// In a language that isn't listed, the shape tells: a rule and fields, or fields with an address and a date.
func beginsMail(lines []string) bool {
	lines = lines[:min(len(lines), headerLines)]
	p, first := patterns(), bare(lines[0])
	isSent := func(line string) bool { return p.sent.MatchString(bare(line)) }
	switch {
	case strings.HasPrefix(lines[0], outlookRule), len(first) <= mailkit.MaxLine && p.divider.MatchString(first):
		return true
	case p.rule.MatchString(lines[0]):
		return len(fieldsAt(lines[1:])) >= 2
	case p.from.MatchString(first) && slices.ContainsFunc(lines, isSent):
		return true
	case strings.Contains(first, "@"):
		fields := fieldsAt(lines)
		return len(fields) >= 3 && slices.ContainsFunc(fields, p.date.MatchString)
	}
	return false
}

// fieldsAt is the first lines, for as long as they are like "Name: value" or empty.
func fieldsAt(lines []string) (fields []string) {
	for _, line := range lines[:min(len(lines), headerLines)] {
		if line = bare(line); patterns().field.MatchString(line) {
			fields = append(fields, line)
		} else if line != "" {
			break
		}
	}
	return fields
}

// cutAtMail is for a text that is known to hold another's mail. It cuts at the first hint of one, as any later may be that mail's own.
func cutAtMail(text string) (above, below string) {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if beginsMail(lines[i:]) || bare(line) != "" && len(fieldsAt(lines[i:])) >= 2 {
			return strings.Join(lines[:i], "\n"), textOf(lines[i:])
		}
	}
	return text, ""
}

// cutForward is cutAtMail, also where the forwarded mail is quoted line by line, as Apple Mail does it.
// A quotation with no header shows nothing, as the other may have written it.
func cutForward(text string) (above, below string) {
	above, below = cutAtMail(text)
	lines := strings.Split(above, "\n")
	start := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, ">") })
	if start < 0 {
		return above, below
	}
	var quoted []string
	for _, line := range lines[start:min(len(lines), start+headerLines)] {
		quoted = append(quoted, strings.TrimLeft(line, "> "))
	}
	if _, header := cutAtMail(strings.Join(quoted, "\n")); header == "" {
		return above, below
	}
	return strings.Join(lines[:start], "\n"), mailkit.Joined(textOf(lines[start:]), below)
}

// withShortHistory cuts short the bot's own mail, where a line with its address introduces that, and nothing else.
func withShortHistory(others, agent string) string {
	lines := strings.Split(others, "\n")
	start := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(canonical(line), canonical(agent)) })
	if start < 0 {
		return others
	}
	end := len(lines)
	if !patterns().from.MatchString(bare(lines[start])) {
		isOther := func(line string) bool { return line != "" && !strings.HasPrefix(line, ">") }
		if n := slices.IndexFunc(lines[start+1:], isOther); n >= 0 {
			end = start + 1 + n
		}
	}
	return textOf(slices.Replace(lines, start, end, mailkit.Clip(strings.Join(lines[start:end], "\n"), maxHistory)))
}
