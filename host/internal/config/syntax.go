package config

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
)

const quoteBackslashes = "put a value with backslashes in 'single quotes'"

// ExplainSyntax words an error of toml.Unmarshal, to follow "this is". The line is 0 if it has none.
// The text is never quoted: it may hold a key.
func ExplainSyntax(text string, err error) (line int, problem string) {
	reason, fix := strings.TrimPrefix(err.Error(), "toml: "), "correct it"
	if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ = syntax.Position()
		if lines := strings.Split(text, "\n"); line <= len(lines) {
			fix = cmp.Or(fixForFile(text), Retype(lines[line-1]), fixForLine(lines[line-1]))
		}
	}
	if strings.HasPrefix(reason, "unexpected character") && strings.ContainsFunc(reason, func(r rune) bool { return r >= utf8.RuneSelf }) {
		reason = "unexpected character" // The library names its first byte, as if that were the character.
	}
	return line, fmt.Sprintf("not valid TOML (%s); %s", reason, fix)
}

func fixForFile(text string) string {
	switch {
	case !utf8.ValidString(text) || strings.Contains(text, "\x00"):
		return "save the file as UTF-8"
	case strings.Contains(text, "\r") && !strings.Contains(text, "\n"):
		return "save the file with LF or CRLF line ends"
	case strings.HasPrefix(strings.TrimSpace(text), "{"):
		return "this file takes TOML, not JSON"
	}
	return ""
}

// Retype says what to do about the look-alikes that a word processor, a web page or an input method puts in a line, if it has any.
func Retype(line string) string {
	switch {
	case strings.ContainsAny(line, "“”‘’„«»"):
		return "replace its curly quotes with straight ones"
	case strings.ContainsAny(line, "\u00a0\u202f\u3000\u200b\ufeff"):
		return "retype its spaces, one of which is a special character"
	case strings.ContainsAny(line, "＝，：＂［］【】"):
		return "retype its full-width punctuation in ASCII"
	}
	return ""
}

// fixForLine knows the slips that habit puts in a line.
func fixForLine(line string) string {
	_, value, assigns := strings.Cut(line, "=")
	switch value = strings.TrimSpace(value); {
	case strings.HasPrefix(line, "```"):
		return "remove the ``` lines, which only mark code in a document"
	case !assigns && strings.Contains(line, ":"):
		return "write key = value"
	case strings.HasPrefix(strings.TrimPrefix(value, "["), `\"`):
		return "remove the backslashes before its quotes"
	case strings.Contains(value, `\`):
		return quoteBackslashes
	case value != strings.ToLower(value) && (strings.EqualFold(value, "true") || strings.EqualFold(value, "false")):
		return "write true and false in small letters"
	case strings.Contains(value, ",") && strings.Trim(value, "0123456789,.-") == "":
		return "write a number with a decimal point and no comma, and a list in [brackets]"
	case value != "" && !strings.ContainsAny(value, `"'[{`):
		return "put text in quotes, and set each key once"
	}
	return "correct that line"
}
