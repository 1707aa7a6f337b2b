package sheets

import (
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/xuri/excelize/v2"
)

// operands matches, in a formula, a text, or else a sheet's name (1) and a word (2) that may be a function's name (3).
var operands = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"[^"]*"|\[[^\]]*\]|(?:('(?:[^']|'')+'|[\pL\pN_.:]+)!)?([\pL\pN_.$]+(?::[A-Za-z\d$]+)?)(\(?)`)
})

var corner = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\$?)([A-Za-z]{0,3})(\$?)(\d{0,7})$`) })

// area is a range of cells. A whole one is of entire rows or columns.
type area struct {
	sheet    string
	from, to place
	whole    bool
}

// areaOf reads A1, A1:B2, A:B or 1:2.
func areaOf(word string) (area, bool) {
	from, to, isRange := strings.Cut(strings.ReplaceAll(word, "$", ""), ":")
	if !isRange {
		to = from
	}
	for _, form := range [][4]string{{}, {"", "1", "", strconv.Itoa(excelize.TotalRows)}, {"A", "", columnName(excelize.MaxColumns), ""}} {
		a, errFrom := placeOf(form[0] + from + form[1])
		b, errTo := placeOf(form[2] + to + form[3])
		if errFrom == nil && errTo == nil {
			return area{"", place{min(a.column, b.column), min(a.row, b.row)}, place{max(a.column, b.column), max(a.row, b.row)}, form != [4]string{}}, true
		} else if !isRange {
			break
		}
	}
	return area{}, false
}

// references gives what a formula reads, with sheets' names in lower case, and whether that is sure to be all.
func references(formula, sheet string) (areas []area, complete bool) {
	complete = true
	for _, match := range operands().FindAllStringSubmatch(formula, -1) {
		word := strings.ToUpper(match[2])
		a, isArea := areaOf(word)
		switch {
		case match[3] != "":
			complete = complete && word != "INDIRECT" && word != "OFFSET" && !strings.Contains(word, ":")
		case isArea && !strings.Contains(match[1], ":"):
			if a.sheet = strings.ToLower(sheet); match[1] != "" {
				a.sheet = strings.ToLower(strings.ReplaceAll(strings.TrimSuffix(strings.TrimPrefix(match[1], "'"), "'"), "''", "'"))
			}
			areas = append(areas, a)
		case match[0][0] == '"', word == "TRUE", word == "FALSE", word != "" && strings.Trim(word, "0123456789.") == "":
		default: // A defined name, a table's column or several sheets.
			complete = false
		}
	}
	return areas, complete
}

// rewriteWords changes each word of a formula that isn't in a text.
func rewriteWords(formula string, change func(word string, isFunction bool) string) string {
	var out strings.Builder
	done := 0
	for _, at := range operands().FindAllStringSubmatchIndex(formula, -1) {
		if start, end := at[4], at[5]; start >= 0 {
			out.WriteString(formula[done:start] + change(formula[start:end], at[7] > at[6]))
			done = end
		}
	}
	return out.String() + formula[done:]
}

// shift gives a formula as it would be if copied that far.
func shift(formula string, by place) string {
	return rewriteWords(formula, func(word string, isFunction bool) string {
		if _, isArea := areaOf(word); isFunction || !isArea {
			return word
		}
		corners := strings.Split(word, ":")
		for i, text := range corners {
			m := corner().FindStringSubmatch(text)
			if m == nil {
				return word
			}
			if m[1] == "" && m[2] != "" {
				m[2] = columnName(columnOf(m[2], 0) + by.column)
			}
			if row, err := strconv.Atoi(m[4]); err == nil && m[3] == "" && (m[2] != "" || m[1] == "") {
				m[4] = strconv.Itoa(row + by.row)
			}
			corners[i] = strings.Join(m[1:], "")
		}
		return strings.Join(corners, ":")
	})
}
