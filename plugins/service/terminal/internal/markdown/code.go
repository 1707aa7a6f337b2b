package markdown

import (
	"slices"
	"strings"

	"github.com/alecthomas/chroma/v2"
	"github.com/alecthomas/chroma/v2/lexers"
	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
	"github.com/yuin/goldmark/v2/ast"

	"github.com/reef/reef/plugins/service/internal/display"
)

// maxHighlighted bounds the pause that colouring one block of code can cause.
const maxHighlighted = 32 << 10

// code leaves long lines for the terminal to wrap, so that they are copied whole.
func (r renderer) code(node *ast.CodeBlock) []string {
	lines := display.Tail(slices.Collect(strings.Lines(node.Value.Str(r.source))), r.keep)
	language, _, _ := strings.Cut(node.Info.Str(r.source), " ")
	code := highlight(display.Clean(strings.Join(lines, "")), language)
	return display.Prefix(strings.Split(strings.TrimSuffix(code, "\n"), "\n"), "  ", "  ")
}

func highlight(code, language string) string {
	if language == "" || len(code) > maxHighlighted {
		return code
	}
	lexer := lexers.Get(language)
	if lexer == nil {
		return code
	}
	tokens, err := chroma.Tokenise(chroma.Coalesce(lexer), nil, code)
	if err != nil {
		return code
	}
	var out strings.Builder
	for _, token := range tokens {
		style := tokenStyle(token.Type)
		for i, piece := range strings.Split(token.Value, "\n") {
			if i > 0 {
				out.WriteByte('\n')
			}
			if piece != "" {
				out.WriteString(style.Styled(piece))
			}
		}
	}
	return out.String()
}

func tokenStyle(token chroma.TokenType) uv.Style {
	switch {
	case token.InCategory(chroma.Comment):
		return display.Dim
	case token.InCategory(chroma.Keyword), token == chroma.NameTag:
		return uv.Style{Fg: ansi.Magenta}
	case token.InSubCategory(chroma.String), token == chroma.GenericInserted:
		return display.Good
	case token.InSubCategory(chroma.Number), token == chroma.NameBuiltin, token == chroma.NameFunction:
		return display.Accent
	case token == chroma.GenericDeleted:
		return display.Bad
	default:
		return uv.Style{}
	}
}
