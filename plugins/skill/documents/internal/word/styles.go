package word

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/reef/reef/plugins/skill/documents/internal/flow"
	"github.com/reef/reef/plugins/skill/documents/internal/ooxml"
)

type styles map[string]*ooxml.Node

func index(root *ooxml.Node, name, key string) map[string]*ooxml.Node {
	all := map[string]*ooxml.Node{}
	for n := range root.Each(name) {
		all[n.Attr(key)] = n
	}
	return all
}

func value(n *ooxml.Node, names ...string) string { return n.Child(names...).Attr("val") }

// on reads a switch, which is on by just being there.
func on(n *ooxml.Node) bool {
	return n != nil && value(n) != "0" && value(n) != "false" && value(n) != "off"
}

// property is a paragraph's or a run's own, or else that of its style or of one that this is based on.
func (s styles) property(properties *ooxml.Node, names ...string) *ooxml.Node {
	const longestChain = 16
	found := properties.Child(names...)
	style := s[cmp.Or(value(properties, "pStyle"), value(properties, "rStyle"))]
	for i := 0; found == nil && style != nil && properties != nil && i < longestChain; i++ {
		found, style = style.Child(properties.Name).Child(names...), s[value(style, "basedOn")]
	}
	return found
}

// headingLevel is 0 for body text. A built-in style's name is English in every language, unlike its ID.
func (s styles) headingLevel(properties *ooxml.Node) int {
	const deepest, bodyText = 6, 9
	name := strings.ToLower(value(s[value(properties, "pStyle")], "name"))
	if level := s.property(properties, "outlineLvl").Int("val", bodyText); level >= 0 && level < bodyText {
		return min(level+1, deepest)
	} else if level, err := strconv.Atoi(strings.TrimPrefix(name, "heading ")); err == nil && level > 0 && strings.HasPrefix(name, "heading ") {
		return min(level, deepest)
	} else if name == "title" {
		return 1
	}
	return 0
}

// numbering counts the items of lists as Word does: lists with one definition count on from each other, unless one restarts.
type numbering struct {
	styles             styles
	lists, definitions map[string]*ooxml.Node
	counts             map[*ooxml.Node]map[int]int
	restarted          map[*ooxml.Node]bool
}

func newNumbering(root *ooxml.Node, s styles) *numbering {
	return &numbering{s, index(root, "num", "numId"), index(root, "abstractNum", "abstractNumId"), map[*ooxml.Node]map[int]int{}, map[*ooxml.Node]bool{}}
}

func (n *numbering) definition(list *ooxml.Node) *ooxml.Node {
	definition := n.definitions[value(list, "abstractNumId")]
	if style := n.styles[value(definition, "numStyleLink")]; style != nil {
		return n.definitions[value(n.lists[value(style, "pPr", "numPr", "numId")], "abstractNumId")]
	}
	return definition
}

func atDepth(parent *ooxml.Node, name string, depth int) *ooxml.Node {
	for child := range parent.Each(name) {
		if child.Int("ilvl", 0) == depth {
			return child
		}
	}
	return nil
}

func (n *numbering) level(list *ooxml.Node, depth int) *ooxml.Node {
	return cmp.Or(atDepth(list, "lvlOverride", depth).Child("lvl"), atDepth(n.definition(list), "lvl", depth))
}

// next counts a paragraph, and gives its bullet or number, which is "" if it is in no list.
func (n *numbering) next(properties *ooxml.Node) (mark string, depth int) {
	list := n.lists[value(n.styles.property(properties, "numPr", "numId"))]
	depth = min(max(0, n.styles.property(properties, "numPr", "ilvl").Int("val", 0)), flow.MaxDepth-1)
	level := n.level(list, depth)
	if level == nil {
		return "", 0
	}
	counts := n.count(list, depth)
	if value(level, "numFmt") == "bullet" {
		return "-", depth
	}
	const longest = 200
	if mark = value(level, "lvlText"); len(mark) > longest {
		mark = "%" + strconv.Itoa(depth+1) + "."
	}
	for i := range depth + 1 {
		format := n.level(list, i).Find("numFmt").Attr("val")
		if on(level.Child("isLgl")) {
			format = "decimal"
		}
		mark = strings.ReplaceAll(mark, "%"+strconv.Itoa(i+1), ooxml.If(format != "none", flow.Numeral(counts[i], format)))
	}
	return strings.TrimSpace(mark), depth
}

func (n *numbering) count(list *ooxml.Node, depth int) map[int]int {
	counts := n.counts[n.definition(list)]
	if counts == nil {
		counts = map[int]int{}
		n.counts[n.definition(list)] = counts
	}
	for i := range flow.MaxDepth {
		restart := atDepth(list, "lvlOverride", i).Child("startOverride")
		_, begun := counts[i]
		switch {
		case i > depth:
			if depth < n.level(list, i).Child("lvlRestart").Int("val", i) {
				delete(counts, i)
			}
		case !begun, i == depth && restart != nil && !n.restarted[restart]:
			counts[i], n.restarted[restart] = restart.Int("val", n.level(list, i).Child("start").Int("val", 0)), true
		case i == depth:
			counts[i]++
		}
	}
	return counts
}
