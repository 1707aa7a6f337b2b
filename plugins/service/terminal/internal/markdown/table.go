package markdown

import (
	"strings"

	"charm.land/lipgloss/v2"
	"charm.land/lipgloss/v2/table"
	uv "github.com/charmbracelet/ultraviolet"
	"github.com/yuin/goldmark/v2/ast"
	gfm "github.com/yuin/goldmark/v2/extension/ast"

	"github.com/reef/reef/plugins/service/internal/display"
)

// minColumn is the least room in which a column is worth wrapping.
const minColumn = 16

func (r renderer) table(node *gfm.Table, width int) []string {
	header := r.cells(node.FirstChild(), display.Bold)
	var body [][]string
	if rows := node.FirstChild().NextSibling(); rows != nil {
		for row := range rows.Children() {
			body = append(body, r.cells(row, uv.Style{}))
		}
	}
	body = display.Tail(body, r.keep)

	drawn := grid(node).Headers(header...).Rows(body...).String()
	if lipgloss.Width(drawn) > width {
		if width < minColumn*len(header) {
			return records(header, body, width)
		}
		// As an ordinary row the header is wrapped, and not cut short.
		drawn = grid(node).Row(header...).Rows(body...).BorderRow(true).Width(width).String()
	}
	return strings.Split(strings.TrimRight(drawn, "\n"), "\n")
}

func (r renderer) cells(row ast.Node, style uv.Style) []string {
	var cells []string
	for cell := range row.Children() {
		cells = append(cells, r.inline(cell, style))
	}
	return cells
}

func grid(node *gfm.Table) *table.Table {
	var alignments []gfm.Alignment
	for cell := range node.FirstChild().Children() {
		alignments = append(alignments, cell.(*gfm.TableCell).Alignment)
	}
	return table.New().
		Border(lipgloss.RoundedBorder()).
		BorderStyle(lipgloss.NewStyle().Faint(true)).
		StyleFunc(func(_, column int) lipgloss.Style {
			cell := lipgloss.NewStyle().Padding(0, 1)
			switch alignments[column] {
			case gfm.AlignRight:
				return cell.Align(lipgloss.Right)
			case gfm.AlignCenter:
				return cell.Align(lipgloss.Center)
			default:
				return cell
			}
		})
}

// records shows a table that is too wide as one "heading: value" line for each cell.
func records(header []string, body [][]string, width int) []string {
	if len(body) == 0 {
		return display.Wrap(strings.Join(header, " | "), width)
	}
	var rows []string
	for _, record := range body {
		rows = append(rows, "")
		for column, cell := range record {
			rows = append(rows, display.Wrap(header[column]+": "+cell, width)...)
		}
	}
	return rows[1:]
}
