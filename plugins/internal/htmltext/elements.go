package htmltext

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// begin writes what an element starts with, and notes how it ends.
func (r *reader) begin(e *element, tag html.Token) {
	switch {
	case isUnreadable(tag), r.code != nil && tag.DataAtom == atom.Button:
		if tag.DataAtom == atom.Svg && r.skipping == 0 {
			r.image(attribute(tag, "aria-label"), "")
		}
		r.skipping++
		e.finish = func() { r.skipping-- }
	case r.skipping > 0:
	case r.code != nil:
		if gapAround(tag.DataAtom) > 0 {
			e.finish = r.endCodeLine
		} else if tag.DataAtom == atom.Code {
			e.finish = r.listing()
		} else if before, after := marksOf(tag.DataAtom); before != "" {
			r.text(before)
			e.finish = func() { r.text(after) }
		}
	case !r.whole && r.isClutter(tag):
		r.skipping, r.clutter = r.skipping+1, r.clutter+1
		e.finish = func() { r.skipping, r.clutter = r.skipping-1, r.clutter-1 }
	default:
		if e.gap = gapAround(tag.DataAtom); isList(tag.DataAtom) && r.innermost("li") > 0 {
			e.gap = 1
		}
		r.gap(e.gap)
		e.finish = nest(r.operand(), r.strike(e, tag), r.render(e, tag))
	}
}

// nest finishes the last first.
func nest(outer, middle, inner func()) func() {
	if outer == nil && middle == nil {
		return inner
	}
	return func() {
		for _, finish := range []func(){inner, middle, outer} {
			if finish != nil {
				finish()
			}
		}
	}
}

// strike marks inline text that a style crosses out.
func (r *reader) strike(e *element, tag html.Token) (finish func()) {
	if e.gap > 0 || tag.DataAtom == atom.Td || !isStruck(tag) {
		return nil
	}
	return r.wrap(marksOf(atom.Del))
}

func (r *reader) render(e *element, tag html.Token) (finish func()) {
	if tag.DataAtom == atom.Main || attribute(tag, "role") == "main" {
		return r.measure(&r.mains)
	}
	if tag.Data == "msqrt" {
		return r.wrap("√(", ")")
	}
	switch tag.DataAtom {
	case atom.Article:
		return r.measure(&r.articles)
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		if r.flat == 0 {
			r.dividers = 0
			return r.flatten(r.wrap("######"[:tag.Data[1]-'0']+" ", ""))
		}
	case atom.A:
		if address := r.absolute(attribute(tag, "href")); address != "" {
			return r.flatten(r.wrap("[", "]("+address+")"))
		}
	case atom.B, atom.Strong:
		return r.style("**", "b", "strong")
	case atom.Em:
		return r.style("*", "em")
	case atom.Del, atom.S, atom.Strike:
		if r.innermost("del", "s", "strike") == 0 {
			return r.wrap(marksOf(tag.DataAtom))
		}
	case atom.Code, atom.Kbd, atom.Samp:
		return r.style("`", "code", "kbd", "samp")
	case atom.Sup, atom.Sub:
		return r.wrap(marksOf(tag.DataAtom))
	case atom.Pre:
		if r.flat == 0 {
			return r.codeBlock()
		}
	case atom.Blockquote:
		return r.indent("> ", "> ")
	case atom.Ol:
		e.number, e.step = number(tag, "start", 1), 1
		if slices.ContainsFunc(tag.Attr, func(a html.Attribute) bool { return a.Key == "reversed" }) {
			e.number, e.step = number(tag, "start", uncounted), -1
		}
	case atom.Li:
		marker := r.marker(tag)
		return r.indent(marker, strings.Repeat(" ", len(marker)))
	case atom.Table:
		e.table = &table{}
	case atom.Tr:
		return r.row()
	case atom.Td, atom.Th:
		return r.cell(tag)
	}
	return nil
}

// measure adds an element's part of the output to a list, in place of the parts within it.
func (r *reader) measure(parts *[]span) func() {
	from, before := len(r.out), len(*parts)
	return func() { *parts = append((*parts)[:before], span{from, len(r.out)}) }
}

func (r *reader) style(mark string, tags ...string) func() {
	if r.mail || r.innermost(tags...) > 0 {
		return nil
	}
	return r.wrap(mark, mark)
}

// uncounted is the number in a list that counts down from its length, which one pass can't know.
const uncounted = math.MinInt

func (r *reader) marker(item html.Token) string {
	place := r.innermost("ol")
	if place <= r.innermost("ul", "menu") {
		return "- "
	}
	list := &r.open[place-1]
	n := number(item, "value", list.number)
	if n == uncounted {
		return "- "
	}
	list.number = n + list.step
	return strconv.Itoa(n) + ". "
}

// void handles an element without content.
func (r *reader) void(tag html.Token) {
	switch kind := tag.DataAtom; {
	case r.skipping > 0:
	case kind == atom.Br:
		r.lineBreak()
	case kind == atom.Hr:
		if r.gap(2); r.mail { // It may be all that sets a quotation apart.
			r.text("* * *")
			r.gap(2)
		}
	case kind == atom.Img:
		r.image(oneLine(attribute(tag, "alt")), cmp.Or(attribute(tag, "data-src"), attribute(tag, "src")))
	case kind == atom.Base && !r.rebased:
		if base, err := r.base.Parse(attribute(tag, "href")); err == nil && len(base.String()) <= maxBase {
			r.base, r.rebased = base, true
		}
	case kind == atom.Link && isFeed(tag):
		if address := r.absolute(attribute(tag, "href")); address != "" && len(r.page.Feeds) < 10 {
			r.page.Feeds = append(r.page.Feeds, address)
		}
	case kind == atom.Meta && strings.EqualFold(attribute(tag, "http-equiv"), "refresh"):
		_, target, _ := strings.Cut(attribute(tag, "content"), "=")
		if address := r.absolute(strings.Trim(target, `'" `)); address != "" {
			r.text("The page forwards to " + address)
			r.gap(2)
		}
	}
}

// image leaves out a picture that has no description, which is how a page marks decoration.
func (r *reader) image(description, source string) {
	if description == "" || r.code != nil || r.mail {
		return
	}
	if address := r.absolute(source); address != "" && r.innermost("a") == 0 {
		defer r.wrap("![", "]("+address+")")()
	}
	r.text(description)
}

func isFeed(link html.Token) bool {
	kind, _, _ := strings.Cut(strings.ToLower(attribute(link, "type")), ";")
	return kind == "application/rss+xml" || kind == "application/atom+xml" || kind == "application/feed+json"
}

func isUnreadable(tag html.Token) bool {
	switch tag.DataAtom {
	case atom.Svg, atom.Template, atom.Datalist, atom.Annotation, atom.AnnotationXml:
		return true
	}
	return attribute(tag, "class") == "katex-html" // It draws the MathML beside it again, in pieces.
}

func isList(tag atom.Atom) bool { return tag == atom.Ul || tag == atom.Ol || tag == atom.Menu }

// isClutter reports whether an element is hidden, or is the site's frame around its content.
func (r *reader) isClutter(tag html.Token) bool {
	inContent := func() bool { return r.innermost("main", "article", "section", "blockquote") > 0 }
	if kind := tag.DataAtom; kind == atom.Nav || kind == atom.Dialog || kind == atom.Select || (kind == atom.Aside || kind == atom.Footer) && !inContent() {
		return true
	}
	return slices.ContainsFunc(tag.Attr, func(a html.Attribute) bool {
		switch a.Key {
		case "hidden":
			return a.Val != "until-found"
		case "style":
			return strings.Contains(strings.ReplaceAll(a.Val, " ", ""), "display:none")
		case "role":
			return slices.Contains([]string{"navigation", "banner", "contentinfo", "complementary", "search", "dialog"}, a.Val)
		case "class", "id":
			return tag.DataAtom == atom.Div && namesClutter(a.Val) && !inContent()
		}
		return false
	})
}

func namesClutter(names string) bool {
	for name := range strings.FieldsSeq(names) {
		switch name {
		case "nav", "navbar", "navigation", "sidebar", "footer", "breadcrumb", "breadcrumbs", "cookie-banner", "cookie-consent", "advertisement":
			return true
		}
	}
	return false
}

// gapAround is how many line ends set an element apart.
func gapAround(tag atom.Atom) int {
	switch tag {
	case atom.P, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.Ul, atom.Ol, atom.Menu, atom.Dl, atom.Pre, atom.Blockquote, atom.Table,
		atom.Main, atom.Article, atom.Section, atom.Aside, atom.Header, atom.Footer, atom.Nav, atom.Figure, atom.Details, atom.Hr:
		return 2
	case atom.Div, atom.Li, atom.Dt, atom.Dd, atom.Tr, atom.Caption, atom.Figcaption, atom.Summary, atom.Address, atom.Form, atom.Fieldset, atom.Legend, atom.Center, atom.Option:
		return 1
	}
	return 0
}

func attribute(tag html.Token, name string) string {
	for _, a := range tag.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}

func number(tag html.Token, name string, otherwise int) int {
	if text := attribute(tag, name); text != "" {
		if n, err := strconv.Atoi(text); err == nil {
			return n
		}
	}
	return otherwise
}
