package pdftext

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf16"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/structs"
)

// lineEndHyphen is what PDFium gives for a hyphen and the line's end after it.
const lineEndHyphen = 2

// page asks PDFium about one page. After the first error, every answer is a zero.
type page struct {
	pdfium   pdfium.Pdfium
	document references.FPDF_DOCUMENT
	at       requests.Page
	text     references.FPDF_TEXTPAGE
	links    []link
	err      error
}

type link struct {
	structs.FPDF_FS_RECTF
	address string
}

func ask[Q, A any](p *page, method func(*Q) (*A, error), question Q) (zero A) {
	if p.err != nil {
		return zero
	}
	answer, err := method(&question)
	if p.err = err; err != nil {
		return zero
	}
	return *answer
}

func (p *page) read() string {
	p.text = ask(p, p.pdfium.FPDFText_LoadPage, requests.FPDFText_LoadPage{Page: p.at}).TextPage
	p.findLinks()
	phrases := p.phrases(p.characters())
	ask(p, p.pdfium.FPDFText_ClosePage, requests.FPDFText_ClosePage{TextPage: p.text})
	return strings.TrimSpace(arrange(phrases) + "\n" + p.fields())
}

// characters has one entry for each of PDFium's, so the second half of a surrogate pair is a zero.
func (p *page) characters() []rune {
	count := ask(p, p.pdfium.FPDFText_CountChars, requests.FPDFText_CountChars{TextPage: p.text}).Count
	all := make([]rune, max(count, 0))
	for i := range all {
		all[i] = rune(ask(p, p.pdfium.FPDFText_GetUnicode, requests.FPDFText_GetUnicode{TextPage: p.text, Index: i}).Unicode)
		// The halves are swapped where PDFium has reversed a line.
		before := all[max(i-1, 0)]
		if whole := utf16.DecodeRune(min(before, all[i]), max(before, all[i])); whole != unicode.ReplacementChar {
			all[i-1], all[i] = whole, 0
		}
	}
	return all
}

func (p *page) phrases(characters []rune) (all []phrase) {
	start := 0
	for i, c := range append(characters, '\n') {
		if c == '\n' || c == lineEndHyphen {
			all = extend(all, p.line(characters[start:min(i+1, len(characters))], start))
			start = i + 1
		}
	}
	return all
}

// line reads the characters from an index on, which PDFium takes for one line.
func (p *page) line(characters []rune, index int) []phrase {
	// Finding a place is what costs, so a word is placed as a whole unless its letters' places matter.
	backwards := strings.ContainsFunc(string(characters), isRightToLeft)
	var words []word
	for i := 0; i < len(characters); i++ {
		if !isPrinted(characters[i]) {
			continue
		}
		first := i
		for !backwards && !isUnspaced(characters[i]) && i+1 < len(characters) && isPrinted(characters[i+1]) && !isUnspaced(characters[i+1]) {
			i++
		}
		w := p.place(index+first, index+i)
		w.text = strings.ReplaceAll(p.spell(characters[first:i+1], w), string(rune(lineEndHyphen)), "-")
		w.spaced = first > 0 && unicode.IsSpace(characters[first-1])
		words = append(words, w)
	}
	if len(words) == 0 {
		return nil
	}
	if backwards {
		words = leftToRight(words)
	}
	phrases := split(words, p.style)
	for i := range phrases {
		if backwards {
			phrases[i].words = inReadingOrder(phrases[i].words)
		}
	}
	return phrases
}

// spell marks where a word with digits leaves its baseline, since ten to the third is not 103.
func (p *page) spell(characters []rune, w word) string {
	if len(characters) < 2 || !slices.ContainsFunc(characters, unicode.IsDigit) {
		return string(characters)
	}
	var text strings.Builder
	base, last := p.baseline(w.index), ""
	look := sync.OnceValue(func() style { return p.style(w) })
	for i, c := range characters {
		level := ""
		if rise := p.baseline(w.index+i) - base; rise != 0 && !look().turned && math.Abs(rise) > look().size/10 {
			if level = "_"; rise > 0 {
				level = "^"
			}
		}
		if i > 0 && level != last && (level == "^" || unicode.IsDigit(c) && unicode.IsDigit(characters[i-1])) {
			text.WriteString(cmp.Or(level, " "))
		}
		text.WriteRune(c)
		last = level
	}
	return text.String()
}

func (p *page) baseline(index int) float64 {
	return ask(p, p.pdfium.FPDFText_GetCharOrigin, requests.FPDFText_GetCharOrigin{TextPage: p.text, Index: index}).Y
}

func isPrinted(c rune) bool {
	return c == lineEndHyphen || !unicode.IsSpace(c) && !unicode.IsControl(c)
}

func isUnspaced(c rune) bool {
	return c > unicode.MaxLatin1 && unicode.In(c, unicode.Han, unicode.Hiragana, unicode.Katakana)
}

func (p *page) place(first, last int) word {
	box := ask(p, p.pdfium.FPDFText_GetLooseCharBox, requests.FPDFText_GetLooseCharBox{TextPage: p.text, Index: first}).Rect
	if last > first {
		end := ask(p, p.pdfium.FPDFText_GetLooseCharBox, requests.FPDFText_GetLooseCharBox{TextPage: p.text, Index: last}).Rect
		box.Left, box.Right = min(box.Left, end.Left), max(box.Right, end.Right)
	}
	w := word{index: first, left: float64(box.Left), right: float64(box.Right)}
	x, y := (box.Left+box.Right)/2, (box.Top+box.Bottom)/2
	for _, l := range p.links {
		if min(l.Left, l.Right) <= x && x <= max(l.Left, l.Right) && min(l.Bottom, l.Top) <= y && y <= max(l.Bottom, l.Top) {
			w.address = l.address
		}
	}
	return w
}

func (p *page) style(w word) style {
	m := ask(p, p.pdfium.FPDFText_GetMatrix, requests.FPDFText_GetMatrix{TextPage: p.text, Index: w.index}).Matrix
	size := ask(p, p.pdfium.FPDFText_GetFontSize, requests.FPDFText_GetFontSize{TextPage: p.text, Index: w.index}).FontSize
	return style{
		size:     math.Abs(size) * math.Hypot(float64(m.C), float64(m.D)),
		baseline: p.baseline(w.index),
		turned:   math.Abs(float64(m.B)) > math.Abs(float64(m.A))/10,
	}
}

func (p *page) findLinks() {
	for next := 0; ; {
		found := ask(p, p.pdfium.FPDFLink_Enumerate, requests.FPDFLink_Enumerate{Page: p.at, StartPos: next})
		if found.Link == nil || found.NextStartPos == nil {
			return
		}
		next = *found.NextStartPos
		action := ask(p, p.pdfium.FPDFLink_GetAction, requests.FPDFLink_GetAction{Link: *found.Link}).Action
		if action == nil {
			continue
		}
		address := ask(p, p.pdfium.FPDFAction_GetURIPath, requests.FPDFAction_GetURIPath{Document: p.document, Action: *action}).URIPath
		box := ask(p, p.pdfium.FPDFLink_GetAnnotRect, requests.FPDFLink_GetAnnotRect{Link: *found.Link}).Rect
		if address != nil && box != nil {
			p.links = append(p.links, link{*box, *address})
		}
	}
}

// fields lists what was filled into a form, which is no part of the page's text.
func (p *page) fields() string {
	if ask(p, p.pdfium.FPDF_GetFormType, requests.FPDF_GetFormType{Document: p.document}).FormType == enums.FPDF_FORMTYPE_NONE {
		return ""
	}
	var list strings.Builder
	for _, field := range ask(p, p.pdfium.GetForm, requests.GetForm{Page: p.at}).Fields {
		value := strings.Join(field.Values, ", ")
		if field.Value != nil && *field.Value != "" {
			value = *field.Value
		} else if field.IsChecked != nil && *field.IsChecked {
			value = "checked"
		}
		if value != "" {
			list.WriteString("[Form field " + field.Name + ": " + value + "]\n")
		}
	}
	return list.String()
}
