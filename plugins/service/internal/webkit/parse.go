package webkit

import (
	"sync"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/text"
	"github.com/yuin/goldmark/v2/util"
)

// The parser's work on a line grows with its depth. Past this, the marks stay text.
const maxDepth = 16

var sharedParser = sync.OnceValue(newParser)

func parse(source []byte) ast.Node { return sharedParser().Parse(source) }

// newParser knows neither HTML nor link definitions, which would vanish from the page: both stay text.
// Nor does it know underlined headings: in a chat, "---" under a line is meant as a rule.
func newParser() parser.Parser {
	return parser.New(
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
			util.Prioritized(parser.NewEmphasisParser(), 500),
		),
		parser.WithExtensions(extension.NewStrikethroughParser(), extension.NewTaskListItemParser(), extension.NewLinkifyParser()),
		parser.WithParagraphTransformers(util.Prioritized[parser.ParagraphTransformer](unevenTables{}, 100)),
		parser.WithExtensions(extension.NewTableParser()),
	)
}

// shallow opens no block deeper than maxDepth.
type shallow struct{ parser.BlockParser }

func (s shallow) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	depth := 0
	for node := parent; node != nil; node = node.Parent() {
		depth++
	}
	if depth > maxDepth {
		return nil, parser.NoChildren
	}
	return s.BlockParser.Open(parent, reader, pc)
}
