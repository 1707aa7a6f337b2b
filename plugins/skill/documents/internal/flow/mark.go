package flow

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Markdown marks the text's links and emphasis. The text itself isn't escaped, since a model reads it best as it stands.
func (t Text) Markdown() string {
	var all strings.Builder
	for len(t) > 0 {
		var label strings.Builder
		link := t[0].Link
		for len(t) > 0 && t[0].Link == link {
			n := 1
			for n < len(t) && t[n].Style == t[0].Style {
				n++
			}
			label.WriteString(emphasize(t[:n].String(), t[0].Style))
			t = t[n:]
		}
		if link == "" || link == label.String() {
			all.WriteString(label.String())
		} else {
			all.WriteString("[" + label.String() + "](" + link + ")")
		}
	}
	return all.String()
}

func emphasize(text string, style Style) string {
	core := strings.TrimSpace(text)
	if core == "" {
		return text
	}
	marked := core
	if style.Italic {
		marked = "*" + marked + "*"
	}
	if style.Bold {
		marked = "**" + marked + "**"
	}
	if style.Struck {
		marked = "~~" + marked + "~~"
	}
	start := len(text) - len(strings.TrimLeftFunc(text, unicode.IsSpace))
	return text[:start] + marked + text[start+len(core):]
}

// Label stands for something that isn't text, or sets a remark apart from the text.
func Label(kind, text string) string {
	if text = strings.Join(strings.Fields(text), " "); text == "" {
		return "[" + kind + "]"
	}
	return "[" + kind + ": " + text + "]"
}

// Raise marks a superscript that has digits, since ten to the third is not 103.
func Raise(text string, raised bool) string {
	if raised && strings.ContainsFunc(text, unicode.IsDigit) {
		return "^" + text
	}
	return text
}

// Box is a task's or a form's.
func Box(checked bool) string {
	if checked {
		return "☒"
	}
	return "☐"
}

// MarkRow is one line of a table.
func MarkRow(cells []string) string {
	var row strings.Builder
	for _, cell := range cells {
		if cell = strings.TrimSpace(cell); strings.ContainsAny(cell, "|\r\n") {
			cell = strings.Join(strings.FieldsFunc(strings.ReplaceAll(cell, "|", `\|`), func(c rune) bool { return c == '\n' || c == '\r' }), "<br>")
		}
		row.WriteString("| " + cell)
		if cell != "" {
			row.WriteByte(' ')
		}
	}
	return row.String() + "|"
}

// MarkTable takes the first row for the header.
func MarkTable(rows [][]string) string {
	if len(rows) == 0 {
		return ""
	}
	width := len(slices.MaxFunc(rows, func(a, b []string) int { return len(a) - len(b) }))
	lines := []string{MarkRow(append(rows[0], make([]string, width-len(rows[0]))...)), strings.Repeat("|---", width) + "|"}
	for _, row := range rows[1:] {
		lines = append(lines, MarkRow(row))
	}
	return strings.Join(lines, "\n")
}

// Numeral writes the number of a list's item in a format that DOCX names. One that it doesn't know gets digits.
func Numeral(n int, format string) string {
	const largest = 3999
	if n < 1 || n > largest {
		return strconv.Itoa(n)
	}
	switch format {
	case "lowerLetter":
		return strings.Repeat(string(rune('a'+(n-1)%26)), (n-1)/26+1)
	case "upperLetter":
		return strings.ToUpper(Numeral(n, "lowerLetter"))
	case "lowerRoman":
		return strings.ToLower(roman(n))
	case "upperRoman":
		return roman(n)
	case "decimalZero":
		return strconv.Itoa(n/10) + strconv.Itoa(n%10)
	case "chineseCounting", "chineseCountingThousand", "japaneseCounting", "taiwaneseCounting", "taiwaneseCountingThousand":
		return chinese(n)
	case "decimalEnclosedCircle", "decimalEnclosedCircleChinese":
		if n <= 20 {
			return string(rune('①' + n - 1))
		}
	}
	return strconv.Itoa(n)
}

func roman(n int) string {
	return strings.NewReplacer("DCCCC", "CM", "CCCC", "CD", "LXXXX", "XC", "XXXX", "XL", "VIIII", "IX", "IIII", "IV").Replace(
		strings.Repeat("M", n/1000) + strings.Repeat("D", n%1000/500) + strings.Repeat("C", n%500/100) +
			strings.Repeat("L", n%100/50) + strings.Repeat("X", n%50/10) + strings.Repeat("V", n%10/5) + strings.Repeat("I", n%5))
}

func chinese(n int) string {
	digits := []string{"", "一", "二", "三", "四", "五", "六", "七", "八", "九"}
	switch {
	case n < 10:
		return digits[n%10]
	case n < 20:
		return "十" + digits[n%10]
	case n < 100:
		return digits[n/10] + "十" + digits[n%10]
	default:
		return strconv.Itoa(n)
	}
}
