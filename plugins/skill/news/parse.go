package news

import (
	"bytes"
	"cmp"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"html"
	"io"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/reef/reef/plugins/internal/htmltext"
)

const maxItems, maxFields = 100_000, 200

var (
	errNoFeed  = errors.New("it is not an RSS, Atom or JSON feed")
	errTooMany = errors.New("it has too many items")
)

// parse reads a feed in UTF-8. Of a damaged one, it gives the items before the damage, with the error.
func parse(text []byte) (feed, error) {
	if text = bytes.TrimSpace(text); bytes.HasPrefix(text, []byte("{")) {
		return parseJSON(text)
	}
	// XML forbids control characters, which are pasted into posts all the same.
	text = bytes.Map(func(r rune) rune {
		if r < ' ' && r != '\n' {
			return ' '
		}
		return r
	}, text)
	p := xmlParser{Decoder: xml.NewDecoder(bytes.NewReader(text))}
	p.Strict, p.Entity = false, xml.HTMLEntity
	p.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	err := p.read()
	if p.root.Local == "" {
		err = errNoFeed
	} else if err != nil {
		err = fmt.Errorf("it was read only in part: %w", err)
	}
	return p.feed, err
}

func parseJSON(text []byte) (f feed, err error) {
	document := gjson.ParseBytes(text)
	if !json.Valid(text) || !strings.Contains(document.Get("version").Str, "jsonfeed.org") {
		return f, errNoFeed
	}
	f.title = document.Get("title").Str
	for _, entry := range document.Get("items").ForEach {
		if len(f.items) == maxItems {
			return f, errTooMany
		}
		field := func(name string) string { return entry.Get(name).Str }
		f.items = append(f.items, item{
			title: field("title"), link: cmp.Or(field("url"), field("external_url")), at: parseDate(cmp.Or(field("date_published"), field("date_modified"))),
			summary: cmp.Or(html.EscapeString(cmp.Or(field("summary"), field("content_text"))), field("content_html")),
		})
	}
	return f, nil
}

// xmlParser goes by prefixes rather than namespaces, which feeds often fail to declare, and keeps no stack.
type xmlParser struct {
	*xml.Decoder
	root xml.Name
	feed feed
	// fields are those of the item that is being read, if any.
	fields map[string]string
	bases  [3]string
}

func (p *xmlParser) read() error {
	for len(p.feed.items) < maxItems {
		token, err := p.RawToken()
		if errors.Is(err, io.EOF) {
			return io.ErrUnexpectedEOF
		} else if err != nil {
			return err
		}
		switch token := token.(type) {
		case xml.StartElement:
			if err := p.start(token); err != nil {
				return err
			}
		case xml.EndElement:
			if token.Name == p.root {
				return nil
			}
			if p.fields != nil && isItem(p.name(token.Name)) {
				p.feed.items, p.fields = append(p.feed.items, itemOf(p.fields, p.bases)), nil
			}
		}
	}
	return errTooMany
}

func isItem(name string) bool { return name == "item" || name == "entry" }

// name has no prefix for the format's own elements.
func (p *xmlParser) name(n xml.Name) string {
	if n.Space == "" || n.Space == p.root.Space {
		return n.Local
	}
	return n.Space + ":" + n.Local
}

func (p *xmlParser) start(e xml.StartElement) (err error) {
	switch name := p.name(e.Name); {
	case p.root.Local == "":
		if e.Name.Local != "rss" && e.Name.Local != "feed" && e.Name.Local != "RDF" {
			return errNoFeed
		}
		p.root, p.bases[0] = e.Name, attribute(e, "base")
	case isItem(name):
		p.fields, p.bases[1], p.bases[2] = map[string]string{}, attribute(e, "base"), ""
	case p.fields != nil && name != "media:group":
		return p.field(name, e)
	case name == "title" && p.feed.title == "":
		p.feed.title, err = p.plain(e)
	}
	return err
}

// field keeps the first of each of an item's elements.
func (p *xmlParser) field(name string, e xml.StartElement) (err error) {
	var value string
	switch name {
	case "description", "content:encoded", "summary", "content":
		value, err = p.markup(e, name == "description" || name == "content:encoded")
	default:
		value, err = p.plain(e)
	}
	switch relation := attribute(e, "rel"); {
	case name == "link" && relation != "" && relation != "alternate", name == "guid" && attribute(e, "isPermaLink") == "false":
	case p.fields[name] == "" && len(p.fields) < maxFields:
		p.fields[name] = cmp.Or(attribute(e, "href"), attribute(e, "url"), value)
		if name == "link" {
			p.bases[2] = attribute(e, "base")
		}
	}
	return err
}

func itemOf(fields map[string]string, bases [3]string) item {
	link := fields["link"]
	if link == "" && strings.HasPrefix(fields["guid"], "http") {
		link = fields["guid"]
	}
	return item{
		title: fields["title"], link: cmp.Or(link, fields["enclosure"]), bases: bases,
		summary: cmp.Or(fields["description"], fields["summary"], fields["content:encoded"], fields["content"], html.EscapeString(fields["media:description"])),
		at:      parseDate(cmp.Or(fields["pubDate"], fields["published"], fields["dc:date"], fields["updated"], fields["atom:updated"])),
	}
}

// plain reads an element as text.
func (p *xmlParser) plain(e xml.StartElement) (string, error) {
	text, err := p.text(e)
	if attribute(e, "type") == "html" {
		return htmltext.Plain(text), err
	}
	if e.Name.Local == "title" && p.root.Local != "feed" { // RSS doesn't say whether a title is HTML, and many are escaped twice.
		return html.UnescapeString(text), err
	}
	return text, err
}

// markup reads an element as HTML.
func (p *xmlParser) markup(e xml.StartElement, isHTML bool) (string, error) {
	text, err := p.text(e)
	if isHTML || attribute(e, "type") == "html" {
		return text, err
	}
	return html.EscapeString(text), err
}

// text is all the text up to the element's end.
func (p *xmlParser) text(e xml.StartElement) (string, error) {
	var text []byte
	for {
		token, err := p.RawToken()
		if err != nil {
			return "", err
		}
		switch token := token.(type) {
		case xml.CharData:
			text = append(text, token...)
		case xml.EndElement:
			if token.Name == e.Name {
				return string(bytes.TrimSpace(text)), nil
			}
			if name := token.Name.Local; name == "p" || name == "div" || name == "li" || name == "br" {
				text = append(text, ' ')
			}
		}
	}
}

func attribute(e xml.StartElement, name string) string {
	for _, a := range e.Attr {
		if a.Name.Local == name {
			return strings.TrimSpace(a.Value)
		}
	}
	return ""
}
