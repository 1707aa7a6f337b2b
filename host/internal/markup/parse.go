package markup

import (
	"strings"

	"github.com/yuin/goldmark/v2/ast"
)

// codeOf gives a block's code, and what follows its fence: a language, or else a caption that has to be shown.
func codeOf(block *ast.CodeBlock, source []byte) (code, language, caption string) {
	code = strings.TrimSuffix(block.Value.Str(source), "\n")
	info := block.Info.Str(source)
	const maxName = 32
	language, caption, _ = strings.Cut(info, " ")
	if len(language) > maxName || strings.Trim(strings.ToLower(language), "abcdefghijklmnopqrstuvwxyz+#-_."+digits) != "" || isBlank(code) {
		return code, "", info
	}
	return code, language, caption
}
