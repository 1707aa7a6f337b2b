package htmltext

import (
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// maxDepth is where further elements become siblings, as they do in a browser.
const maxDepth = 4096

// stack holds the open elements. A place in it counts from 1, and 0 is none.
type stack struct {
	open    []element
	topmost map[string]int
}

type element struct {
	name string
	// previous is the place of the next open element of that name.
	previous int
	// gap is how many line ends set it apart.
	gap int
	// finish, if set, is called when it ends.
	finish func()
	// number is that of an ordered list's next item, or how many parts a formula has had.
	number, step int
	table        *table
}

// innermost is the place of the innermost open element with one of the names.
func (s *stack) innermost(names ...string) (place int) {
	for _, name := range names {
		place = max(place, s.topmost[name])
	}
	return place
}

func (r *reader) start(tag html.Token) {
	r.closeImplied(tag.DataAtom)
	switch tag.DataAtom {
	case atom.Html, atom.Head, atom.Body: // Content outside of them counts all the same.
		return
	case atom.Area, atom.Base, atom.Br, atom.Col, atom.Embed, atom.Frame, atom.Hr, atom.Img, atom.Input, atom.Link, atom.Meta, atom.Param, atom.Source, atom.Track, atom.Wbr:
		r.void(tag)
		return
	}
	if tag.Type == html.SelfClosingTagToken && tag.DataAtom != atom.Td && tag.DataAtom != atom.Th {
		return
	}
	r.closeFrom(maxDepth)
	e := element{name: tag.Data, previous: r.topmost[tag.Data]}
	r.begin(&e, tag)
	r.open = append(r.open, e)
	r.topmost[e.name] = len(r.open)
}

// closeImplied closes the elements whose end tag HTML lets a page leave out.
func (r *reader) closeImplied(tag atom.Atom) {
	closeWithin := func(place int, bounds ...string) {
		if place > r.innermost(bounds...) {
			r.closeFrom(place)
		}
	}
	switch tag {
	case atom.Li:
		closeWithin(r.innermost("li"), "ul", "ol", "menu", "table")
	case atom.Dt, atom.Dd:
		closeWithin(r.innermost("dt", "dd"), "dl", "table")
	case atom.Td, atom.Th:
		closeWithin(r.innermost("td", "th"), "table")
	case atom.Tr:
		closeWithin(r.innermost("tr"), "table")
	case atom.Option:
		closeWithin(r.innermost("option"), "select", "table")
	case atom.A:
		closeWithin(r.innermost("a"), "table")
	}
	if gapAround(tag) > 0 {
		closeWithin(r.innermost("p"), "table", "button")
	}
}

func (r *reader) end(name string) {
	place, bound := r.innermost(name), r.innermost("table")
	switch name {
	case "h1", "h2", "h3", "h4", "h5", "h6": // Any ends any.
		place = r.innermost("h1", "h2", "h3", "h4", "h5", "h6")
	}
	if place > 0 && place >= bound { // A stray end tag doesn't reach out of a table.
		r.closeFrom(place)
	}
}

// closeFrom closes the element at a place, and all within it.
func (r *reader) closeFrom(place int) {
	for len(r.open) >= place {
		e := r.open[len(r.open)-1]
		r.open = r.open[:len(r.open)-1]
		if r.topmost[e.name] = e.previous; e.previous == 0 {
			delete(r.topmost, e.name)
		}
		if e.finish != nil {
			e.finish()
		}
		r.gap(e.gap)
	}
}
