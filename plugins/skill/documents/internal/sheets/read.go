package sheets

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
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
	used, remarks := map[int]bool{}, b.remarks(s)
	for number, source := range b.rows(s) {
		if number < from || !isFilled(source) {
			continue
		}
		row, column := readRow{number, map[int]string{}}, 0
		for cell := range b.Element(s.part, source).Each("c") {
			column = columnOf(cell.Attr("r"), column)
			at := place{column, number}
			if text := strings.TrimSpace(b.show(s, at, cell) + remarks[at]); text != "" {
				row.cells[column], used[column] = text, true
				bytes -= len(text)
			}
		}
		if len(row.cells) == 0 {
			continue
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

// show gives a cell as a spreadsheet program would.
func (b *Book) show(s Sheet, at place, cell *ooxml.Node) string {
	value, kind := cell.Child("v").Content(), cell.Attr("t")
	switch formula := cell.Child("f"); {
	case kind == "inlineStr" && cell.Child("is") != nil:
		return richText(cell.Child("is"))
	case formula != nil && value == "" && (kind != "str" || cell.Child("v") == nil):
		result, written := b.solve(s, at)
		return result + " " + flow.Label("Formula", "="+cmp.Or(formula.Text, written))
	case value == "":
		return ""
	case kind == "s":
		return b.sharedText(value)
	case kind == "b":
		return map[bool]string{false: "FALSE", true: "TRUE"}[value == "1" || value == "true"]
	case kind == "" || kind == "n":
		return b.numberFormats().show(value, cell.Int("s", 0))
	default:
		return unescape(value)
	}
}

// remarks gives cells' links and comments. Links come after all of the rows, so they are sought only if the sheet has some.
func (b *Book) remarks(s Sheet) map[place]string {
	all, relations := map[place]string{}, b.Relations(s.part)
	add := func(n *ooxml.Node, remark string) {
		name, _, _ := strings.Cut(n.Attr("ref"), ":")
		if at, err := placeOf(name); err == nil {
			all[at] += " " + remark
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
