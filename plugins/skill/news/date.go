package news

import (
	"strings"
	"time"
)

// parseDate reads the dates of RFC 3339 and RFC 822 as feeds really write them. It gives the zero time for anything else.
func parseDate(text string) time.Time {
	if _, rest, ok := strings.Cut(text, ","); ok { // The weekday says nothing, and is often spelt out.
		text = rest
	}
	text, _, _ = strings.Cut(text, "(") // A comment, such as the zone's name.
	words := strings.Fields(strings.Replace(text, "Sept ", "Sep ", 1))
	if at := parseAny(strings.Join(words, "T"), time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05", time.DateOnly,
		"2TJanT2006", "2TJanuaryT2006"); !at.IsZero() || len(words) < 2 {
		return at
	}
	if len(words) == 4 {
		words = append(words, "UTC")
	}
	words[len(words)-1] = offsetOf(words[len(words)-1])
	return parseAny(strings.Join(words, " "),
		"2 Jan 2006 15:04:05 -0700", "2 Jan 2006 15:04 -0700", "2 January 2006 15:04:05 -0700", "2 Jan 06 15:04:05 -0700", "2 Jan 06 15:04 -0700", "2006-01-02 15:04:05 -0700")
}

func parseAny(text string, layouts ...string) time.Time {
	for _, layout := range layouts {
		if at, err := time.Parse(layout, text); err == nil {
			return at
		}
	}
	return time.Time{}
}

// offsetOf knows the zones of RFC 822, and takes any other name for UTC.
func offsetOf(zone string) string {
	switch zone {
	case "EDT":
		return "-0400"
	case "EST", "CDT":
		return "-0500"
	case "CST", "MDT":
		return "-0600"
	case "MST", "PDT":
		return "-0700"
	case "PST":
		return "-0800"
	}
	if i := strings.IndexAny(zone, "+-"); i >= 0 {
		return strings.Replace(zone[i:], ":", "", 1)
	}
	return "+0000"
}
