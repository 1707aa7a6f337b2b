package sheets

import (
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/reef/reef/plugins/skill/documents/internal/ooxml"
)

const (
	dateFormat     = "yyyy-mm-dd"
	timeFormat     = "hh:mm:ss"
	dateTimeFormat = dateFormat + " " + timeFormat
	scratchSheet   = "Sheet1"
	// digits is how many of a number a spreadsheet keeps.
	digits = 15
)

// formats shows numbers as their cells' styles say. Excelize does that only for a cell of its own, so it gets a scratch one.
type formats struct {
	ofStyle []int
	codes   map[int]string
	scratch *excelize.File
	styles  map[int]int
}

func (b *Book) numberFormats() *formats {
	if b.formats != nil {
		return b.formats
	}
	f := &formats{codes: localCodes(), scratch: excelize.NewFile(), styles: map[int]int{}}
	b.Fail(f.scratch.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &b.since1904}))
	var root *ooxml.Node
	if part := b.relations.First("styles"); b.Has(part) {
		root = b.Parse(part)
	}
	for n := range root.Child("numFmts").Each("numFmt") {
		f.codes[n.Int("numFmtId", 0)] = n.Attr("formatCode")
	}
	for n := range root.Child("cellXfs").Each("xf") {
		f.ofStyle = append(f.ofStyle, n.Int("numFmtId", 0))
	}
	b.formats = f
	return f
}

// localCodes are for the built-in formats of dates that differ from country to country.
func localCodes() map[int]string {
	codes := map[int]string{14: dateFormat, 22: dateFormat + " hh:mm", 32: "hh:mm", 33: timeFormat}
	for _, id := range []int{27, 28, 29, 30, 31, 36, 50, 51, 52, 53, 54, 57, 58} {
		codes[id] = dateFormat
	}
	for _, id := range []int{34, 35, 55, 56} { // Dates in some of East Asia, and times in the rest.
		codes[id] = dateTimeFormat
	}
	return codes
}

func (f *formats) id(style int) int {
	if style < 0 || style >= len(f.ofStyle) {
		return 0
	}
	return f.ofStyle[style]
}

func (f *formats) show(value string, style int) string {
	number, err := strconv.ParseFloat(strings.TrimSpace(value), 64)
	if err != nil {
		return value
	}
	if id := f.id(style); id != 0 && !strings.EqualFold(f.codes[id], "General") && !hasCondition(f.codes[id]) {
		// A format may mark a negative number by its colour alone.
		if shown := f.format(number, id); shown != "" && (number >= 0 || showsSign(shown)) {
			return shown
		}
	}
	return strconv.FormatFloat(number, 'g', digits, 64)
}

// hasCondition tells a code such as [>=1000]0,"K";0, for which Excelize picks the wrong section.
func hasCondition(code string) bool {
	return strings.Contains(code, "[<") || strings.Contains(code, "[>") || strings.Contains(code, "[=")
}

func showsSign(shown string) bool {
	digit := strings.IndexAny(shown, "0123456789")
	return digit >= 0 && strings.ContainsAny(shown[:digit], "-−(")
}

// format gives "" where the format hides the number, or can't be applied.
func (f *formats) format(number float64, id int) string {
	defer func() { _ = recover() }() // A code can be anything.
	if _, known := f.styles[id]; !known {
		style := &excelize.Style{NumFmt: id}
		if code := f.codes[id]; code != "" {
			style.CustomNumFmt = &code
		}
		f.styles[id], _ = f.scratch.NewStyle(style)
	}
	if f.scratch.SetCellFloat(scratchSheet, "A1", number, -1, 64) != nil || f.scratch.SetCellStyle(scratchSheet, "A1", "A1", f.styles[id]) != nil {
		return ""
	}
	shown, _ := f.scratch.GetCellValue(scratchSheet, "A1")
	return strings.TrimSpace(shown)
}

// suits says whether a style shows all that one of the formats for dates and times does, and no made-up day.
func (f *formats) suits(style int, format string) bool {
	id := f.id(style)
	day, clock := shownParts(f.codes[id])
	day, clock = day || id >= 15 && id <= 17, clock || id >= 18 && id <= 21
	return day == (format != timeFormat) && (clock || format == dateFormat)
}

func shownParts(code string) (day, clock bool) {
	code = strings.ToLower(code)
	clock = strings.Contains(code, "[h")
	for i, quoted := 0, false; i < len(code); i++ {
		switch c := code[i]; {
		case c == '"', c == '[', c == ']':
			quoted = !quoted
		case c == '\\':
			i++
		case !quoted:
			day, clock = day || c == 'y' || c == 'd', clock || c == 'h'
		}
	}
	return day, clock
}
