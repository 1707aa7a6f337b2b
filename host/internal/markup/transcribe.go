package markup

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	gfm "github.com/yuin/goldmark/v2/extension/ast"

	"github.com/reef/reef/proto/markdown"
)

// transcriber lays out a document for a service that reads Markdown. It copies the source, but takes code
// out of its fences, so that each part can have its own.
type transcriber struct {
	page
	source []byte
	// chat says to rewrite what chat apps don't show.
	chat bool
	// done is how much of the source has been copied or replaced.
	done int
}

func transcribe(source string, chat bool) *page {
	t := &transcriber{source: []byte(source), chat: chat}
	t.visit(markdown.Parse(t.source))
	t.copyTo(len(source))
	return &t.page
}

func (t *transcriber) visit(parent ast.Node) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		switch node := node.(type) {
		case *ast.CodeBlock:
			if node.CodeBlockKind == ast.CodeBlockKindFenced {
				t.fenced(node)
			}
		case *gfm.Table:
			if t.chat {
				t.table(node)
				continue
			}
		case *ast.Image:
			if t.chat {
				t.drop(node.Pos(), "!")
				t.add(gap, nil) // Or a "!" ahead of it would take its place.
			}
		case *ast.CodeSpan:
			t.codeSpan(node.Pos())
		case *ast.Heading:
			if t.chat && node.Level > 3 {
				t.drop(node.Pos(), strings.Repeat("#", node.Level-3))
			}
		}
		t.visit(node)
	}
}

func (t *transcriber) copyTo(offset int) { t.copyWithout(acts, offset) }

func (t *transcriber) copyWithout(active func() *regexp.Regexp, offset int) {
	if offset <= t.done {
		return
	}
	text := string(t.source[t.done:offset])
	if t.chat {
		text = inert(text, active())
	}
	t.add(text, nil)
	t.done = offset
}

// codeSpan leaves code fit to be copied, apart from what would load if a message ended inside it.
func (t *transcriber) codeSpan(start int) {
	if start < t.done { // Within some nodes, the parser gives no position.
		return
	}
	inner := bytes.TrimLeft(t.source[start:], "`")
	if end := bytes.IndexByte(inner, '`'); end >= 0 {
		t.copyTo(start)
		t.copyWithout(loads, len(t.source)-len(inner)+end)
	}
}

// drop leaves out the marks at an offset.
func (t *transcriber) drop(offset int, marks string) {
	if offset >= t.done && bytes.HasPrefix(t.source[offset:], []byte(marks)) {
		t.copyTo(offset)
		t.done += len(marks)
	}
}

func (t *transcriber) fenced(block *ast.CodeBlock) {
	code, language, caption := codeOf(block, t.source)
	end := lineEnd(t.source, block.Pos())
	if lines := block.Value.Segments(); len(lines) > 0 {
		end = lines[len(lines)-1].Stop
	}
	// A draft's last block isn't closed yet.
	next := lineEnd(t.source, end)
	if line := bytes.Trim(t.source[end:next], "> \t\n"); len(line) >= 3 && len(bytes.Trim(line, "`~")) == 0 {
		end = next
	}
	t.replace(block.Pos(), end, caption, code, language)
}

func (t *transcriber) table(table *gfm.Table) {
	rows := rowsOf(table)
	end := lineEnd(t.source, rows[len(rows)-1].Pos())
	if len(rows) == 1 {
		end = lineEnd(t.source, end) // The rule under the header.
	}
	t.replace(rows[0].Pos(), end, "", alignTable(table, t.source), "")
}

// replace puts a code block, on lines of its own, in place of a stretch of the source.
func (t *transcriber) replace(start, end int, caption, code, language string) {
	before := t.source[:start]
	if margin := before[bytes.LastIndexByte(before, '\n')+1:]; len(bytes.Trim(margin, "> \t")) == 0 {
		start -= len(margin)
	}
	t.copyTo(start)
	t.done = max(t.done, end)
	if caption != "" {
		t.add(Escape(caption), nil)
	}
	t.endLine(nil)
	if isBlank(code) {
		return
	}
	if t.chat {
		code = partBackticks(code)
	}
	t.add(code, tags{{kind: pre, arg: language, fence: fenceFor(code)}})
	t.add("\n", nil)
}

// partBackticks puts a space of no width into each run of three. In chat apps, those end a block whatever its fence.
func partBackticks(code string) string {
	for range 2 { // The first pass can leave three together at the end of a longer run.
		code = strings.ReplaceAll(code, "```", "``"+gap+"`")
	}
	return code
}

// lineEnd is the offset of the line after the one that holds a byte.
func lineEnd(source []byte, offset int) int {
	if i := bytes.IndexByte(source[offset:], '\n'); i >= 0 {
		return offset + i + 1
	}
	return len(source)
}
