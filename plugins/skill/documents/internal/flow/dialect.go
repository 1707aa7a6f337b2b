package flow

import (
	"bytes"
	"regexp"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/text"
)

// parse reads GitHub's Markdown, apart from where that swallows ordinary text. It gives the source that the nodes point into.
func parse(source []byte) (ast.Node, []byte) {
	p := parser.New(parser.WithParseDelimiterFunc(parseDelimiter), parser.WithExtensions(extension.NewGFMParser()))
	root := p.Parse(source)
	if escaped := escapeDefinitions(root, source); len(escaped) != len(source) {
		return p.Parse(escaped), escaped
	}
	return root, source
}

// parseDelimiter leaves 2*x*y and 2**3 as they are.
func parseDelimiter(block text.Reader, minimum int, processor parser.DelimiterProcessor, pc parser.Context) ast.Node {
	line, _ := block.PeekLine()
	mark, before := line[0], block.PrecedingCharacter()
	rest := bytes.TrimLeft(line, string(mark))
	single, after := len(line)-len(rest) == 1, ' '
	if len(rest) > 0 {
		after = rune(rest[0])
	}
	product := single && isOperand(before, ')') && isOperand(after, '(')
	if mark == '*' && (product || unicode.IsDigit(before) && unicode.IsDigit(after)) {
		return nil
	}
	return parser.ParseDelimiter(block, minimum, processor, pc)
}

func isOperand(c, bracket rune) bool {
	return c == bracket || c < unicode.MaxASCII && (unicode.IsLetter(c) || unicode.IsDigit(c))
}

// escapeDefinitions makes text of the lines that only look like a link's definition: footnotes, and those that nothing refers to.
func escapeDefinitions(root ast.Node, source []byte) []byte {
	var escaped []byte
	var uses map[string]int
	done := 0
	_ = ast.Walk(root, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // This gives no error.
		if definition, ok := node.(*ast.LinkReferenceDefinition); ok && entering && node.Pos() >= done {
			if uses == nil {
				uses = countLabels(source)
			}
			if label := labelKey(definition.Label.Str(source)); strings.HasPrefix(label, "^") || uses[label] < 1 {
				at := node.Pos() + max(0, bytes.IndexByte(source[node.Pos():], '['))
				escaped, done = append(append(escaped, source[done:at]...), '\\'), at
			}
		}
		return ast.WalkContinue, nil
	})
	return append(escaped, source[done:]...)
}

// countLabels counts what stands in square brackets, apart from at the start of a definition.
func countLabels(source []byte) map[string]int {
	uses := map[string]int{}
	for _, match := range regexp.MustCompile(`(?m)^[ \t>*+-]*\[[^][]+\]:|\[([^][]+)\]`).FindAllSubmatch(source, -1) {
		uses[labelKey(string(match[1]))]++
	}
	return uses
}

func labelKey(label string) string { return strings.ToLower(strings.Join(strings.Fields(label), " ")) }
