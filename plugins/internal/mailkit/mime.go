package mailkit

import (
	"bufio"
	"cmp"
	"io"
	"mime"
	"regexp"
	"strings"
	"sync"

	"github.com/emersion/go-message"
	_ "github.com/emersion/go-message/charset" // Teaches message every charset.
	"github.com/emersion/go-message/textproto"
)

// Split reads a mail's header, and gives the body as it came.
func Split(r io.Reader) (textproto.Header, io.Reader, error) {
	start := bufio.NewReader(io.LimitReader(r, maxHeader))
	header, err := textproto.ReadHeader(start)
	return header, io.MultiReader(start, r), err
}

// decode undoes a body's encoding and charset, where it knows them.
func decode(header textproto.Header, body io.Reader) *message.Entity {
	for _, key := range []string{"Content-Type", "Content-Disposition"} {
		if header.Has(key) {
			header.Set(key, mended(header.Get(key)))
		}
	}
	entity, _ := message.New(message.Header{Header: header}, body)
	return entity
}

var parameter = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`([\w-]+)[*\d]*=("[^"]*"|[^\s;]+)`) })

// mended keeps a misplaced space or semicolon from costing a part its type, charset and name.
func mended(value string) string {
	if _, _, err := mime.ParseMediaType(value); err == nil {
		return value
	}
	kind, rest, _ := strings.Cut(value, ";")
	params := map[string]string{}
	for _, match := range parameter().FindAllStringSubmatch(rest, maxParts) {
		params[strings.ToLower(match[1])] = strings.Trim(match[2], `"`)
	}
	return cmp.Or(mime.FormatMediaType(strings.TrimSpace(kind), params), value)
}

// unflow joins the lines that the sender's program wrapped, as RFC 3676 has it. Quoted lines stay as they are.
func unflow(text string, params map[string]string) string {
	if !strings.EqualFold(params["format"], "flowed") {
		return text
	}
	var out strings.Builder
	for line := range strings.Lines(text) {
		text = text[len(line):]
		quotation := strings.HasPrefix(line, ">") || strings.HasPrefix(text, ">")
		line = strings.TrimPrefix(line, " ")
		if start, soft := strings.CutSuffix(line, " \n"); soft && !quotation && start != "--" {
			if line = start; !strings.EqualFold(params["delsp"], "yes") {
				line += " "
			}
		}
		out.WriteString(line)
	}
	return out.String()
}
