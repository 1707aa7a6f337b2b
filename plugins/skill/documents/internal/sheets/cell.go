package sheets

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/clipperhouse/displaywidth"
	"github.com/xuri/excelize/v2"

	"github.com/reef/reef/plugins/skill/documents/internal/ooxml"
)

// cell is what is to be written to one.
type cell struct {
	at     place
	header bool
	// kind is its t attribute, and content the markup inside it.
	kind, content string
	// format is a number format that was asked for, and dated is the one that a date needs if the cell has none.
	format, dated string
	formula       bool
	// width is in characters, and lines is how many a text takes at that width.
	width, lines int
}

// cellOf reads a JSON value, whose numbers are json.Number. It gives nil for null.
func (b *Book) cellOf(value any, at place) (*cell, error) {
	switch value := value.(type) {
	case nil:
		return nil, nil
	case bool:
		return &cell{kind: "b", content: "<v>" + cmp.Or(ooxml.If(value, "1"), "0") + "</v>", width: len("FALSE")}, nil
	case json.Number:
		if _, err := value.Float64(); err != nil {
			return nil, fmt.Errorf("%s is too large for a number", value)
		} else if whole := strings.Trim(value.String(), "-0"); len(whole) > digits && !strings.ContainsAny(whole, ".eE") {
			return nil, fmt.Errorf("a number keeps only %d digits; give a longer one as text, in quotes", digits)
		}
		c := &cell{content: "<v>" + value.String() + "</v>", width: min(len(value), digits)}
		if len(value) > 11 && len(value) <= 20 && !strings.ContainsAny(value.String(), ".eE") { // The general format would show it as 1.2E+11.
			c.format = "0"
		}
		return c, nil
	case string:
		return textCell(value)
	case map[string]any:
		return b.describedCell(value, at)
	default:
		return nil, errors.New("a cell can't hold a list")
	}
}

func textCell(text string) (*cell, error) {
	const widest = 60
	if text == "" {
		return &cell{}, nil
	} else if len(text) > excelize.TotalCellChars && len(utf16.Encode([]rune(text))) > excelize.TotalCellChars {
		return nil, fmt.Errorf("a cell holds at most %d characters", excelize.TotalCellChars)
	}
	c := &cell{kind: "inlineStr", content: "<is><t" + ooxml.If(strings.TrimSpace(text) != text || strings.Contains(text, "\n"), ` xml:space="preserve"`) + ">" + escape(text) + "</t></is>"}
	for line := range strings.Lines(text) {
		width := displaywidth.String(line)
		c.width, c.lines = max(c.width, min(width, widest)), c.lines+1+(width-1)/widest
	}
	return c, nil
}

func (b *Book) describedCell(fields map[string]any, at place) (c *cell, err error) {
	format, hasFormat := fields["format"].(string)
	date, isDate := fields["date"].(string)
	formula, isFormula := fields["formula"].(string)
	switch {
	case len(fields) != 1 && (len(fields) != 2 || !hasFormat), !isDate && !isFormula && fields["value"] == nil:
		return nil, errors.New(`an object must have one of "date", "formula" and "value", and may have "format"`)
	case isDate:
		c, err = b.dateCell(date)
	case isFormula:
		c, err = formulaCell(formula, at)
	default:
		c, err = b.cellOf(fields["value"], at)
	}
	if err == nil && format != "" {
		c.format, c.width = format, max(c.width+4, min(len(format), 24))
	}
	return c, err
}

// dateCell keeps the time on the clock, since a cell has no zone.
func (b *Book) dateCell(text string) (*cell, error) {
	const day = 24 * 60 * 60
	// Day 0 makes up for the 29 February 1900 that spreadsheets count, so it holds only from March.
	epoch, earliest := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC), time.Date(1900, 3, 1, 0, 0, 0, 0, time.UTC)
	if b.since1904 {
		epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
		earliest = epoch
	}
	for _, form := range [][2]string{
		{time.DateOnly, dateFormat},
		{"2006-01-02T15:04:05", dateTimeFormat},
		{"2006-01-02T15:04", dateTimeFormat},
		{time.RFC3339, dateTimeFormat},
		{time.TimeOnly, timeFormat},
		{"15:04", timeFormat},
	} {
		t, err := time.Parse(form[0], strings.Replace(text, " ", "T", 1))
		if err != nil {
			continue
		}
		_, offset := t.Zone()
		seconds := t.Unix() + int64(offset) - epoch.Unix()
		if form[1] == timeFormat {
			seconds = int64(t.Hour()*3600 + t.Minute()*60 + t.Second())
		} else if seconds < earliest.Unix()-epoch.Unix() {
			return nil, fmt.Errorf("this workbook has no dates before %s; write it as text", earliest.Format(time.DateOnly))
		}
		days := (float64(seconds) + float64(t.Nanosecond())/1e9) / day
		return &cell{content: fmt.Sprintf("<v>%v</v>", days), dated: form[1], width: len(form[1])}, nil
	}
	return nil, fmt.Errorf("%q isn't a date such as 2026-03-31, 2026-03-31T14:30:00 or 14:30", text)
}

// Rows are JSON values by row and column. Their numbers keep all of their digits.
type Rows [][]any

// UnmarshalJSON reads numbers as json.Number.
func (r *Rows) UnmarshalJSON(data []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return decoder.Decode((*[][]any)(r))
}
