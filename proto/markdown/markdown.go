// Package markdown parses a model's reply, in the one dialect that every channel and page shows.
package markdown

import (
	"bytes"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	gfm "github.com/yuin/goldmark/v2/extension/ast"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/text"
	"github.com/yuin/goldmark/v2/util"
)

// The parser's work on a line grows with its depth, and on a table's row with the columns of its header.
// Past these limits, the marks stay text.
const (
	MaxDepth   = 16
	MaxColumns = 64
)

var (
	withTables    = sync.OnceValue(func() parser.Parser { return NewParser(parser.WithExtensions(extension.NewTableParser())) })
	withoutTables = sync.OnceValue(func() parser.Parser { return NewParser() })
)

// Parse reads a reply with [NewParser] and tables.
func Parse(source []byte) ast.Node {
	for line := range strings.Lines(string(source)) {
		if strings.Count(line, "|") > MaxColumns+1 && strings.Trim(line, "|-:> \t\n") == "" {
			return withoutTables().Parse(source)
		}
	}
	return withTables().Parse(source)
}

// NewParser knows neither HTML nor link definitions, which would vanish from the message: both stay text.
// Nor does it know underlined headings: in a chat, "---" under a line is meant as a rule.
func NewParser(extras ...parser.Option) parser.Parser {
	return parser.New(append([]parser.Option{
		parser.WithDefaultParsers(false),
		parser.WithBlockParsers(
			util.Prioritized(parser.NewThematicBreakParser(), 200),
			util.Prioritized[parser.BlockParser](shallow{parser.NewListParser()}, 300),
			util.Prioritized(parser.NewListItemParser(), 400),
			util.Prioritized(parser.NewCodeBlockParser(), 500),
			util.Prioritized(parser.NewATXHeadingParser(), 600),
			util.Prioritized(parser.NewFencedCodeBlockParser(), 700),
			util.Prioritized[parser.BlockParser](shallow{parser.NewBlockquoteParser()}, 800),
			util.Prioritized(parser.NewParagraphParser(), 1000),
		),
		parser.WithInlineParsers(
			util.Prioritized(parser.NewCodeSpanParser(), 100),
			util.Prioritized(parser.NewLinkParser(), 200),
			util.Prioritized(parser.NewAutoLinkParser(), 300),
			util.Prioritized[parser.InlineParser](arithmetic{parser.NewEmphasisParser()}, 500),
			util.Prioritized[parser.InlineParser](twoTildes{}, 600),
		),
	}, extras...)...)
}

// arithmetic parses emphasis, but leaves the stars between two digits alone, as in "2*3*4" and "2**8".
type arithmetic struct{ parser.InlineParser }

func (a arithmetic) Parse(parent ast.Node, block text.Reader, pc parser.Context) ast.Node {
	line, segment := block.PeekLine()
	rest := bytes.TrimLeft(line, "*")
	if after, _ := utf8.DecodeRune(rest); !unicode.IsDigit(block.PrecedingCharacter()) || !unicode.IsDigit(after) {
		// Given its own type of context, goldmark takes a short cut to the next star, and doesn't ask here about that one.
		return a.InlineParser.Parse(parent, block, struct{ parser.Context }{pc})
	}
	stars := len(line) - len(rest)
	block.Advance(stars)
	return ast.NewText(text.NewSingleLineValueFromSegment(segment.WithStop(segment.Start+stars), block.Decoder()))
}

// twoTildes parses strikethrough. Unlike goldmark's own, it leaves single tildes alone, as in "5~10 or 20~30".
type twoTildes struct{}

func (twoTildes) Trigger() []byte                           { return []byte{'~'} }
func (twoTildes) IsDelimiter(c byte) bool                   { return c == '~' }
func (twoTildes) CanOpenCloser(a, b *parser.Delimiter) bool { return a.Char == b.Char }
func (twoTildes) OnMatch(int) ast.Node                      { return gfm.NewStrikethrough() }

func (t twoTildes) Parse(_ ast.Node, block text.Reader, pc parser.Context) ast.Node {
	return parser.ParseDelimiter(block, 2, t, pc)
}

// shallow opens no block deeper than MaxDepth.
type shallow struct{ parser.BlockParser }

func (s shallow) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	depth := 0
	for node := parent; node != nil; node = node.Parent() {
		depth++
	}
	if depth > MaxDepth {
		return nil, parser.NoChildren
	}
	return s.BlockParser.Open(parent, reader, pc)
}
