package web

import (
	"bytes"
	"mime"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/net/html/charset"

	"github.com/reef/reef/plugins/internal/clip"
)

func kindOf(header http.Header, start []byte) (mediaType string, binary bool) {
	if coding := header.Get("Content-Encoding"); len(start) > 0 && (coding == "br" || coding == "zstd" || coding == "deflate" || coding == "gzip") {
		return "content compressed with " + coding, true // The transport has undone what it asked for.
	}
	declared, parameters, _ := mime.ParseMediaType(header.Get("Content-Type"))
	seen, _, _ := strings.Cut(http.DetectContentType(start), ";")
	// Some signatures are plain letters, such as the BM of a bitmap, so it takes a control byte too.
	binary = !strings.HasPrefix(seen, "text/") && bytes.ContainsAny(start, "\x00\x01\x02\x03\x04\x05\x06\x07") &&
		!strings.HasPrefix(strings.ToLower(parameters["charset"]), "utf-16")
	if declared == "" || declared == "application/octet-stream" || binary && strings.HasPrefix(declared, "text/") || seen == "application/pdf" {
		declared = seen
	}
	return declared, binary || declared == "application/pdf"
}

var xmlDeclaration = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\s*<\?xml[^>]*encoding=["']([\w.:-]+)`) })

// decode goes by a byte order mark, the header, or the document's own word.
func decode(content []byte, contentType string, cut bool) []byte {
	if cut { // Perhaps within a character.
		content = bytes.TrimRight(content, "\uFFFD")
	}
	if kind, parameters, _ := mime.ParseMediaType(contentType); strings.HasSuffix(kind, "json") && parameters["charset"] == "" {
		contentType = kind + "; charset=utf-8"
	}
	encoding, name, certain := charset.DetermineEncoding(content, contentType)
	if match := xmlDeclaration().FindSubmatch(content[:min(len(content), sniffed)]); match != nil && !certain {
		encoding, name, _ = charset.DetermineEncoding(nil, "text/xml; charset="+string(match[1]))
	}
	// The library guesses from the first kilobyte, and so takes a page whose first accent comes later for Latin-1.
	if isUTF8 := (name == "utf-8" || !certain && name != "iso-2022-jp") && utf8.Valid(content); !isUTF8 {
		content, _ = encoding.NewDecoder().Bytes(content) // It replaces what it can't read, unless it has guessed UTF-8.
		content = bytes.ToValidUTF8(content, []byte("\uFFFD"))
	}
	return bytes.TrimPrefix(content, []byte("\uFEFF"))
}

// Brief is a text on one line, with an ellipsis if it had more than limit bytes.
func Brief(text string, limit int) string {
	if text = strings.Join(strings.Fields(text), " "); len(text) > limit {
		return clip.Head(text, limit) + "…"
	}
	return text
}
