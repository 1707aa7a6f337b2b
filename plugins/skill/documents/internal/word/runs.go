package word

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/reef/reef/plugins/skill/documents/internal/flow"
	"github.com/reef/reef/plugins/skill/documents/internal/ooxml"
)

// field is an instruction and then, once showing, the text that it last gave.
type field struct {
	instruction string
	showing     bool
}

// linkIn gives the address of a HYPERLINK instruction, unless it leads within the document.
func linkIn(instruction string) string {
	rest, isLink := strings.CutPrefix(strings.TrimSpace(instruction), "HYPERLINK ")
	if rest = strings.TrimSpace(rest); !isLink || strings.HasPrefix(rest, `\`) {
		return ""
	}
	end := " "
	if quoted, ok := strings.CutPrefix(rest, `"`); ok {
		rest, end = quoted, `"`
	}
	address, _, _ := strings.Cut(rest, end)
	return address
}

func (s *story) inlines(parent *ooxml.Node, link string) {
	for n := range parent.Each("") {
		switch n.Name {
		case "r":
			s.run(n, n.Child("rPr"), link)
		case "hyperlink":
			address := s.relations.Target(n.RelationID())
			s.inlines(n, address+ooxml.If(address != "" && n.Attr("anchor") != "", "#"+n.Attr("anchor")))
		case "fldSimple":
			s.inlines(n, cmp.Or(linkIn(n.Attr("instr")), link))
		case "oMath":
			s.say(ooxml.Math(n), flow.Style{})
		case "del", "moveFrom", "pPr":
		default:
			s.inlines(n, link)
		}
	}
}

func (s *story) say(text string, style flow.Style) {
	for _, f := range s.fields {
		if !f.showing {
			return
		}
		style.Link = cmp.Or(linkIn(f.instruction), style.Link)
	}
	if text != "" {
		s.text = append(s.text, flow.Span{Style: style, Text: text})
	}
}

func (s *story) run(parent, properties *ooxml.Node, link string) {
	has := func(name string) bool { return on(s.styles.property(properties, name)) }
	style := flow.Style{Bold: has("b"), Italic: has("i"), Struck: has("strike") || has("dstrike"), Link: link}
	for n := range parent.Each("") {
		switch n.Name {
		case "fldChar", "instrText":
			s.field(n)
		case "footnoteReference", "endnoteReference", "commentReference":
			s.say(s.refer(strings.TrimSuffix(n.Name, "Reference"), n.Attr("id")), flow.Style{})
		case "drawing", "pict", "object":
			s.drawing(n)
		case "ruby":
			s.inlines(n.Child("rubyBase"), link)
		case "AlternateContent":
			s.run(n.Child(""), properties, link)
		default:
			text := characters(n, s.styles.property(properties, "rFonts").Attr("ascii"))
			text = flow.Raise(text, value(s.styles.property(properties, "vertAlign")) == "superscript")
			s.say(ooxml.If(!has("vanish"), text), style)
		}
	}
}

func characters(n *ooxml.Node, font string) string {
	switch n.Name {
	case "t":
		return inFont(n.Text, font)
	case "tab", "ptab":
		return "\t"
	case "br", "cr":
		return "\n"
	case "noBreakHyphen":
		return "-"
	case "sym":
		code, _ := strconv.ParseUint(n.Attr("char"), 16, 16)
		return ooxml.If(code >= ' ', inFont(string(rune(code)), n.Attr("font")))
	default:
		return ""
	}
}

func (s *story) field(n *ooxml.Node) {
	const deepest, longest = 20, 8 << 10
	last := len(s.fields) - 1
	switch kind := n.Attr("fldCharType"); {
	case kind == "begin" && last < deepest:
		if box := n.Find("checkBox"); box != nil {
			s.say(flow.Box(on(cmp.Or(box.Child("checked"), box.Child("default")))), flow.Style{})
		}
		s.say(chosen(n.Find("ddList")), flow.Style{})
		s.fields = append(s.fields, field{})
	case last < 0:
	case kind == "separate":
		s.fields[last].showing = true
	case kind == "end":
		s.fields = s.fields[:last]
	case len(s.fields[last].instruction) < longest:
		s.fields[last].instruction += n.Text
	}
}

// chosen is the entry that a form's drop-down list shows.
func chosen(list *ooxml.Node) string {
	entries := list.Below("listEntry")
	if i := cmp.Or(list.Child("result"), list.Child("default")).Int("val", 0); i >= 0 && i < len(entries) {
		return entries[i].Attr("val")
	}
	return ""
}

func (s *story) drawing(n *ooxml.Node) {
	boxes := n.Below("txbxContent")
	for _, box := range boxes {
		s.after = append(s.after, s.tell(box, s.relations))
	}
	if len(boxes) > 0 {
		return
	}
	if graphic := s.Graphic(n, s.relations); graphic != "" {
		s.after = append(s.after, graphic)
	} else if n.Find("blip") != nil || n.Find("imagedata") != nil {
		s.say(flow.Label("Picture", n.Find("docPr").Attr("descr")), flow.Style{})
	}
}
