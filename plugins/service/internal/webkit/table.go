package webkit

import (
	"bytes"
	"slices"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/text"

	"github.com/reef/reef/proto/markdown"
)

// unevenTables shows a table as it was written if the table parser would do it harm.
// That drops the end of a row with too many cells, and pads every row with too few.
type unevenTables struct{}

func (unevenTables) Transform(paragraph *ast.Paragraph, reader text.Reader, _ parser.Context) {
	if fitsTable(paragraph.Source(), reader.Source()) {
		return
	}
	var lines text.Lines
	for _, line := range paragraph.Source() {
		lines.AppendSegment(line)
	}
	written := ast.NewCodeBlock(ast.CodeBlockKindIndented, lines)
	written.SetPos(paragraph.Pos())
	paragraph.Parent().InsertAfter(paragraph, written)
	paragraph.Parent().RemoveChild(paragraph)
}

// fitsTable tries each line that could be the rule under a header. A table may have no more cells than bytes.
func fitsTable(lines []text.Segment, source []byte) bool {
	var rows, widest, size int
	for i, segment := range slices.Backward(lines) {
		line := bytes.TrimSpace(segment.Bytes(source))
		columns := countCells(line)
		size += len(line)
		if i > 0 && isRule(line) && (columns > markdown.MaxColumns || columns < widest || columns*rows > size) {
			return false
		}
		rows, widest = rows+1, max(widest, columns)
	}
	return true
}

func isRule(line []byte) bool {
	return bytes.ContainsRune(line, '-') && len(bytes.Trim(line, "|-: \t\v\f\r")) == 0
}

func countCells(line []byte) int {
	line = bytes.TrimSuffix(bytes.TrimPrefix(line, []byte("|")), []byte("|"))
	return 1 + bytes.Count(line, []byte("|")) - bytes.Count(line, []byte(`\|`))
}
