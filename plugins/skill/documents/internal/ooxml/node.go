package ooxml

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxDepth = 256
	maxNodes = 4_000_000
)

// Node is an element, known by its name without the prefix. A nil Node is an empty one.
type Node struct {
	Name     string
	Text     string
	Children []*Node
	attrs    []xml.Attr
}

// Parse reads a part. It gives nil for "", the part that no relation leads to.
func (p *Package) Parse(part string) *Node { return p.Walk(part, "", nil) }

// Walk reads a part as Parse does, but hands over the children of the element named parent one by one, and keeps none.
func (p *Package) Walk(part, parent string, visit func(*Node)) *Node {
	if part == "" {
		return nil
	}
	r := p.Stream(part)
	if p.err != nil {
		return nil
	}
	if p.parsed += p.Size(part); p.parsed > maxParsed {
		p.Fail(fmt.Errorf("the file is too large: its text and markup unpack to over %d MB", maxParsed>>20))
		return nil
	}
	root, err := (&parser{Decoder: newDecoder(r), parent: parent, visit: visit}).root()
	if err == nil {
		_, err = io.Copy(io.Discard, r) // Its end has the checksum checked.
	}
	p.Damaged(part, err)
	return root
}

// Element parses one element that was cut out of a part.
func (p *Package) Element(part string, source []byte) *Node {
	n, err := (&parser{Decoder: xml.NewDecoder(bytes.NewReader(source))}).root()
	p.Damaged(part, err)
	return n
}

func newDecoder(r io.Reader) *xml.Decoder {
	d := xml.NewDecoder(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	d.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil } // A part is UTF-8, or UTF-16 with a mark.
	return d
}

func firstElement(d *xml.Decoder) (xml.StartElement, error) {
	for {
		token, err := d.RawToken()
		if start, ok := token.(xml.StartElement); ok || err != nil {
			return start, err
		}
	}
}

type parser struct {
	*xml.Decoder
	parent string
	visit  func(*Node)
	held   int
}

func (p *parser) root() (*Node, error) {
	start, err := firstElement(p.Decoder)
	if err != nil {
		return nil, err
	}
	return p.element(start, 0)
}

func (p *parser) element(start xml.StartElement, depth int) (*Node, error) {
	if p.held++; depth > maxDepth || p.held > maxNodes {
		return nil, fmt.Errorf("it has elements over %d deep, or over %d in one piece", maxDepth, maxNodes)
	}
	n, held := &Node{Name: start.Name.Local, attrs: start.Attr}, p.held
	var text []byte
	for {
		token, err := p.RawToken()
		if err != nil {
			return nil, err
		}
		switch token := token.(type) {
		case xml.CharData:
			text = append(text, token...)
		case xml.StartElement:
			child, err := p.element(token, depth+1)
			if err != nil {
				return nil, err
			}
			if n.Name == p.parent {
				p.visit(child)
				p.held = held
			} else {
				n.Children = append(n.Children, child)
			}
		case xml.EndElement:
			if token.Name != start.Name {
				return nil, errors.New("<" + n.Name + "> isn't closed")
			}
			n.Text = string(text)
			n.chooseAlternative()
			return n, nil
		}
	}
}

// chooseAlternative keeps one of the forms in which the same thing is stored for newer and older programs.
func (n *Node) chooseAlternative() {
	if n.Name == "AlternateContent" && len(n.Children) > 1 {
		i := max(0, slices.IndexFunc(n.Children, func(form *Node) bool { return form.Find("t") != nil }))
		n.Children = n.Children[i : i+1]
	}
}

// Attr is the value of an attribute, whatever its prefix, or "".
func (n *Node) Attr(name string) string {
	if n != nil {
		for _, a := range n.attrs {
			if a.Name.Local == name && a.Name.Space != "xmlns" {
				return a.Value
			}
		}
	}
	return ""
}

// Int is an attribute's number, if it has one.
func (n *Node) Int(name string, otherwise int) int {
	if number, err := strconv.Atoi(n.Attr(name)); err == nil {
		return number
	}
	return otherwise
}

// Is says whether an attribute is there and true.
func (n *Node) Is(name string) bool { return n.Attr(name) == "1" || n.Attr(name) == "true" }

// RelationID is its r:id, which it may have beside a plain id.
func (n *Node) RelationID() string {
	if n != nil {
		for _, a := range n.attrs {
			if a.Name.Local == "id" && a.Name.Space != "" {
				return a.Value
			}
		}
	}
	return ""
}

// Each gives the children of that name, or all of them for "".
func (n *Node) Each(name string) iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		if n == nil {
			return
		}
		for _, child := range n.Children {
			if (child.Name == name || name == "") && !yield(child) {
				return
			}
		}
	}
}

// Child follows the names down, taking the first child of each.
func (n *Node) Child(names ...string) *Node {
	if len(names) == 0 {
		return n
	}
	for child := range n.Each(names[0]) {
		return child.Child(names[1:]...)
	}
	return nil
}

// Below gives the outermost elements of that name, at any depth.
func (n *Node) Below(name string) (all []*Node) {
	for child := range n.Each("") {
		if child.Name == name {
			all = append(all, child)
		} else {
			all = append(all, child.Below(name)...)
		}
	}
	return all
}

// Find gives the first element of that name, at any depth.
func (n *Node) Find(name string) *Node {
	for child := range n.Each("") {
		if child.Name == name {
			return child
		} else if found := child.Find(name); found != nil {
			return found
		}
	}
	return nil
}

// Content is the node's own text.
func (n *Node) Content() string {
	if n == nil {
		return ""
	}
	return n.Text
}

// Joined is the text of all elements of that name below it.
func (n *Node) Joined(name string) string {
	var text strings.Builder
	for _, found := range n.Below(name) {
		text.WriteString(found.Text)
	}
	return text.String()
}
