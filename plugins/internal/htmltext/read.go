// Package htmltext turns a stranger's HTML into Markdown, in one pass whose time and memory follow the page's size.
// It builds no tree: converters that do take minutes over a few kilobytes of nested quotes, and parsers refuse deep pages.
package htmltext

import (
	"bytes"
	"context"
	"net/url"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

const (
	// maxOutput bounds what indentation and absolute links can make of a page.
	maxOutput = 32 << 20
	maxBase   = 2048
)

// Page is what was read.
type Page struct {
	Title, Markdown string
	// Trimmed says that text outside the main content was left out.
	Trimmed bool
	// Cut says that the Markdown grew too long, and reading stopped.
	Cut bool
	// Feeds are the addresses of the feeds that it announces.
	Feeds []string
}

// Main reads a page's main content, or all of it if nothing else is left.
func Main(ctx context.Context, page []byte, address *url.URL) (Page, error) {
	read, err := (&reader{base: address}).read(ctx, page)
	if err == nil && read.Markdown == "" && read.Trimmed {
		return Whole(ctx, page, address)
	}
	return read, err
}

// Whole reads a page with its menus, margins and hidden parts.
func Whole(ctx context.Context, page []byte, address *url.URL) (Page, error) {
	return (&reader{base: address, whole: true}).read(ctx, page)
}

// Mail reads a message. It marks no emphasis or code, so that a command stays as it was typed, and leaves out pictures.
func Mail(page string) Page {
	read, _ := (&reader{base: &url.URL{}, whole: true, mail: true}).read(context.Background(), []byte(page)) // Only a context fails it.
	return read
}

type reader struct {
	writer
	stack
	page    Page
	base    *url.URL
	rebased bool
	whole   bool
	mail    bool
	// skipping counts the open elements whose content is left out, and clutter those of them that Whole would keep.
	skipping, clutter int
	mains, articles   []span
}

// span is a part of the output.
type span struct{ from, to int }

func (r *reader) read(ctx context.Context, page []byte) (Page, error) {
	r.topmost, r.out = map[string]int{}, make([]byte, 0, len(page))
	tokens := html.NewTokenizer(bytes.NewReader(page))
	for n := 0; tokens.Next() != html.ErrorToken && !r.page.Cut; n++ {
		if n%1024 == 0 && ctx.Err() != nil {
			return Page{}, context.Cause(ctx)
		}
		switch token := tokens.Token(); token.Type {
		case html.TextToken:
			r.content(token.Data)
		case html.StartTagToken, html.SelfClosingTagToken:
			if !r.raw(tokens, token) {
				r.start(token)
			}
		case html.EndTagToken:
			r.end(token.Data)
		}
		r.page.Cut = len(r.out) > maxOutput
	}
	r.closeFrom(1)
	r.page.Markdown = string(bytes.TrimSpace(r.chosen()))
	return r.page, nil
}

func (r *reader) content(text string) {
	if (text == "#" || text == "¶") && r.flat > 0 && r.cells == 0 && r.innermost("a") > 0 { // A heading's link to itself.
		return
	}
	if r.skipping == 0 {
		if r.cells > 0 && r.innermost("pre") > 0 {
			text = strings.ReplaceAll(text, "\n", "<br>")
		}
		r.text(text)
	} else if r.skipping == r.clutter && strings.TrimSpace(text) != "" {
		r.page.Trimmed = true
	}
}

// raw consumes an element whose content isn't markup.
func (r *reader) raw(tokens *html.Tokenizer, tag html.Token) bool {
	if tag.Type == html.SelfClosingTagToken || tag.DataAtom == atom.Noscript { // No script is run, so that is what the page shows.
		tokens.NextIsNotRawText()
		return false
	}
	if !isRaw(tag.DataAtom) {
		return false
	}
	switch {
	case tokens.Next() != html.TextToken:
	case tag.DataAtom == atom.Textarea:
		r.start(html.Token{DataAtom: atom.Pre, Data: "pre", Attr: tag.Attr})
		r.content(string(tokens.Text()))
		r.end("pre")
	case tag.DataAtom != atom.Title:
	case r.skipping == 1 && r.innermost("svg") > 0:
		r.image(string(tokens.Text()), "")
	case r.skipping == 0 && r.page.Title == "":
		r.page.Title = oneLine(string(tokens.Text()))
	}
	return true
}

func isRaw(tag atom.Atom) bool {
	switch tag {
	case atom.Script, atom.Style, atom.Title, atom.Textarea, atom.Iframe, atom.Noembed, atom.Noframes:
		return true
	}
	return false
}

// chosen is the output, or the part of it that the page marks as its content, if that is large enough to be believed.
func (r *reader) chosen() []byte {
	part := span{0, len(r.out)}
	size := func(s span) int { return s.to - s.from }
	switch {
	case r.whole:
	case len(r.mains) == 1 && size(r.mains[0]) > min(size(part)/10, 1000):
		part = r.mains[0]
	case len(r.articles) == 1 && size(r.articles[0]) > size(part)*2/3:
		part = r.articles[0]
	}
	r.page.Trimmed = r.page.Trimmed || size(part) < len(r.out)
	return r.out[part.from:part.to]
}

// absolute is "" for an address that leads nowhere else, such as a script or a place on the same page.
func (r *reader) absolute(address string) string {
	if address = strings.TrimSpace(address); address == "" || address[0] == '#' {
		return ""
	}
	u, err := r.base.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" && u.Scheme != "mailto" && u.Scheme != "tel" {
		return ""
	}
	return strings.ReplaceAll(u.String(), " ", "%20")
}

// Plain is the text of a piece of HTML, such as a summary, on one line.
func Plain(fragment string) string {
	var text []byte
	tokens := html.NewTokenizer(strings.NewReader(fragment))
	for kind := tokens.Next(); kind != html.ErrorToken; kind = tokens.Next() {
		if kind == html.TextToken {
			text = append(text, tokens.Text()...)
			continue
		}
		name, _ := tokens.TagName()
		if tag := atom.Lookup(name); kind == html.StartTagToken && isRaw(tag) {
			tokens.Next()
		} else if gapAround(tag) > 0 || tag == atom.Br || tag == atom.Td {
			text = append(text, ' ')
		} else if before, after := marksOf(tag); kind == html.StartTagToken {
			text = append(text, before...)
		} else if kind == html.EndTagToken {
			text = append(text, after...)
		}
	}
	return oneLine(string(text))
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
