package ooxml

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/reef/reef/plugins/skill/documents/internal/flow"
)

// Graphic gives as Markdown the chart or the diagram below a node, if there is one.
func (p *Package) Graphic(n *Node, relations Relations) string {
	if part := relations.Target(n.Find("chart").RelationID()); p.Has(part) {
		return chart(p.Parse(part))
	}
	var lines []string
	if part := relations.Target(n.Find("relIds").Attr("dm")); p.Has(part) {
		for _, paragraph := range p.Parse(part).Below("p") {
			if text := paragraph.Joined("t"); text != "" {
				lines = append(lines, "- "+text)
			}
		}
	}
	return strings.Join(lines, "\n")
}

// chart gives the values that the chart last showed, with a column for each series.
func chart(root *Node) string {
	const maxSeries = 255 // As in Office.
	series := root.Below("ser")
	series = series[:min(len(series), maxSeries)]
	var columns []map[int]string // By the index of each point. The heading is at -1.
	var labels map[int]string
	for _, s := range series {
		// Each series of a scatter chart may have x values of its own.
		if own := points(cmp.Or(s.Child("cat"), s.Child("xVal"))); labels == nil || len(own) > 0 && !maps.Equal(own, labels) {
			labels, columns = own, append(columns, own)
		}
		values := points(cmp.Or(s.Child("val"), s.Child("yVal")))
		values[-1] = s.Child("tx").Joined("v")
		columns = append(columns, values)
	}
	rows := map[int][]string{}
	for column, values := range columns {
		for i, value := range values {
			if rows[i] == nil {
				rows[i] = make([]string, len(columns))
			}
			rows[i][column] = value
		}
	}
	var table [][]string
	for _, i := range slices.Sorted(maps.Keys(rows)) {
		table = append(table, rows[i])
	}
	return flow.Label("Chart", root.Child("chart", "title").Joined("t")) + "\n" + flow.MarkTable(table)
}

func points(values *Node) map[int]string {
	all := map[int]string{}
	for _, point := range slices.Backward(values.Below("pt")) { // Of several levels of labels, the first is the finest.
		all[max(0, point.Int("idx", 0))] = point.Child("v").Content()
	}
	return all
}

// Math writes an equation in one line.
func Math(n *Node) string {
	group := func(name string) string {
		text := Math(n.Child(name))
		if len([]rune(text)) > 1 {
			return "(" + text + ")"
		}
		return text
	}
	if n == nil {
		return ""
	}
	switch n.Name {
	case "t":
		return n.Text
	case "del":
		return ""
	case "f":
		return group("num") + "/" + group("den")
	case "rad":
		return group("deg") + "√" + group("e")
	case "d":
		return bracket(n, "begChr", "(") + mathOf(n.Each("e"), ",") + bracket(n, "endChr", ")")
	case "naryPr":
		return cmp.Or(n.Child("chr").Attr("val"), "∫")
	case "sup", "sub":
		if text := mathOf(n.Each(""), ""); text != "" {
			return map[string]string{"sup": "^{", "sub": "_{"}[n.Name] + text + "}"
		}
	}
	return mathOf(n.Each(""), "")
}

func bracket(n *Node, name, usual string) string {
	if given := n.Child("dPr", name); given != nil {
		return given.Attr("val")
	}
	return usual
}

func mathOf(nodes iter.Seq[*Node], separator string) string {
	var parts []string
	for n := range nodes {
		parts = append(parts, Math(n))
	}
	return strings.Join(parts, separator)
}
