package sheets

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/reef/reef/plugins/skill/documents/internal/flow"
	"github.com/reef/reef/plugins/skill/documents/internal/ooxml"
)

type readRow struct {
	number int
	cells  map[int]string
}

// Read gives a sheet's rows from one on as the lines of a table, and the table's head. It stops one row
// after it has that many bytes. Empty rows and columns are left out.
func (b *Book) Read(s Sheet, from, bytes int) (head string, lines iter.Seq2[int, string]) {
	var rows []readRow
	full := false
	used := map[int]bool{}
	for row := range b.shownRows(s, from) {
		for column, text := range row.cells {
			used[column] = true
			bytes -= len(text)
		}
		if rows = append(rows, row); full || b.Err() != nil {
			break
		}
		bytes -= 2 * (len(used) + 1)
		full = bytes < 0
	}
	columns := slices.Sorted(maps.Keys(used))
	cells := func(number string, text func(int) string) []string {
		all := []string{number}
		for _, column := range columns {
			all = append(all, text(column))
		}
		return all
	}
	head = fmt.Sprintf("## %s%s\n", s.Name, ooxml.If(s.Hidden, " (hidden)"))
	if len(rows) > 0 {
		head += flow.MarkTable([][]string{cells("", columnName)}) + "\n"
	}
	return head, func(yield func(int, string) bool) {
		for _, row := range rows {
			if !yield(row.number, flow.MarkRow(cells(strconv.Itoa(row.number), func(column int) string { return row.cells[column] }))+"\n") {
				return
			}
		}
	}
}

// shownRows gives the rows that have something to show, if only a comment.
func (b *Book) shownRows(s Sheet, from int) iter.Seq[readRow] {
	return func(yield func(readRow) bool) {
		remarks, shared := b.remarks(s), sharedFormulas{}
		remarked := slices.Sorted(maps.Keys(remarks))
		remarksBefore := func(limit int) bool {
			for ; len(remarked) > 0 && remarked[0] < limit; remarked = remarked[1:] {
				if number := remarked[0]; number >= from && remarks[number] != nil && !yield(readRow{number, remarks[number]}) {
					return false
				}
			}
			return true
		}
		for number, source := range b.rows(s) {
			if shared.learn(source, number); number < from || !isFilled(source) {
				continue
			}
			row := b.showRow(s, number, source, shared)
			for column, remark := range remarks[number] {
				row.cells[column] = strings.TrimSpace(row.cells[column] + remark)
			}
			delete(remarks, number)
			if b.Err() != nil || !remarksBefore(number) || len(row.cells) > 0 && !yield(row) {
				return
			}
		}
		remarksBefore(math.MaxInt)
	}
}

func (b *Book) showRow(s Sheet, number int, source element, shared sharedFormulas) readRow {
	row, column := readRow{number, map[int]string{}}, 0
	for cell := range b.Element(s.part, source).Each("c") {
		column = columnOf(cell.Attr("r"), column)
		if text := strings.TrimSpace(b.show(place{column, number}, cell, shared)); text != "" {
			row.cells[column] = text
		}
	}
	return row
}

// show gives a cell as a spreadsheet program would, but calculates nothing.
func (b *Book) show(at place, cell *ooxml.Node, shared sharedFormulas) string {
	value, kind := cell.Child("v").Content(), cell.Attr("t")
	// Some libraries save a 0 for every formula, and leave the rest to the program that opens the file.
	lacksValue := value == "" && (kind != "str" || cell.Child("v") == nil) || value == "0" && b.unsettled
	switch formula := cell.Child("f"); {
	case kind == "inlineStr" && cell.Child("is") != nil:
		return richText(cell.Child("is"))
	case formula != nil && lacksValue:
		fills := formula.Attr("t") == "array" && strings.Contains(formula.Attr("ref"), ":")
		text := cmp.Or(formula.Text, shared.at(formula.Attr("si"), at))
		return "[Formula" + ooxml.If(fills, " for "+formula.Attr("ref")) + ", not calculated: =" + text + "]"
	case value == "":
		return ""
	case kind == "s":
		return b.sharedText(value)
	case kind == "b":
		return strings.ToUpper(strconv.FormatBool(value == "1" || value == "true"))
	case kind == "" || kind == "n":
		return b.numberFormats().show(value, cell.Int("s", 0))
	default:
		return unescape(value)
	}
}

// remarks gives cells' links and comments, by row and column. Links come after all of the rows, so they are sought only if the sheet has some.
func (b *Book) remarks(s Sheet) map[int]map[int]string {
	all, relations := map[int]map[int]string{}, b.Relations(s.part)
	add := func(n *ooxml.Node, remark string) {
		name, _, _ := strings.Cut(n.Attr("ref"), ":")
		if at, err := placeOf(name); err == nil {
			if all[at.row] == nil {
				all[at.row] = map[int]string{}
			}
			all[at.row][at.column] += " " + remark
		}
	}
	if relations.First("hyperlink") != "" {
		for links := scan(b.Stream(s.part), "hyperlink"); links.Scan(); {
			if link := b.Element(s.part, links.Bytes()); relations.Target(link.RelationID()) != "" {
				add(link, "<"+relations.Target(link.RelationID())+">")
			}
		}
	}
	if part := relations.First("comments"); b.Has(part) {
		for comment := range b.Parse(part).Child("commentList").Each("comment") {
			add(comment, flow.Label("Comment", richText(comment.Child("text"))))
		}
	}
	return all
}
