package webkit

import (
	"sync"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/util"

	"github.com/reef/reef/proto/markdown"
)

// sharedParser adds what a page can show and a chat can't.
var sharedParser = sync.OnceValue(func() parser.Parser {
	return markdown.NewParser(
		parser.WithExtensions(extension.NewTaskListItemParser(), extension.NewLinkifyParser()),
		parser.WithParagraphTransformers(util.Prioritized[parser.ParagraphTransformer](unevenTables{}, 100)),
		parser.WithExtensions(extension.NewTableParser()),
	)
})

func parse(source []byte) ast.Node { return sharedParser().Parse(source) }
