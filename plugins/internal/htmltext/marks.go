package htmltext

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// marksOf are for the elements without which a number reads as another.
func marksOf(tag atom.Atom) (before, after string) {
	switch tag {
	case atom.Sup:
		return "^(", ")"
	case atom.Sub:
		return "_(", ")"
	case atom.Del, atom.S, atom.Strike:
		return "~~", "~~"
	}
	return "", ""
}

func isStruck(tag html.Token) bool { return strings.Contains(attribute(tag, "style"), "line-through") }

// operand brackets a part of a MathML formula, by its place in its parent.
func (r *reader) operand() (finish func()) {
	if len(r.open) == 0 {
		return nil
	}
	var openings []string
	parent := &r.open[len(r.open)-1]
	switch parent.name {
	case "mfrac":
		openings = []string{"(", "/("}
	case "msup", "mover":
		openings = []string{"", "^("}
	case "msub", "munder":
		openings = []string{"", "_("}
	case "msubsup", "munderover":
		openings = []string{"", "_(", "^("}
	case "mroot":
		openings = []string{"(", "^(1/"}
	case "mtable", "mtr", "mmultiscripts":
		return r.wrap("(", ")")
	default:
		return nil
	}
	if parent.number++; parent.number > len(openings) || openings[parent.number-1] == "" {
		return nil
	}
	return r.wrap(openings[parent.number-1], ")")
}
