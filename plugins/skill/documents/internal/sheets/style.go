package sheets

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/reef/reef/plugins/skill/documents/internal/ooxml"
)

const blankStyles = `<styleSheet xmlns="` + namespace + `"><fonts count="1"><font><sz val="11"/><name val="Calibri"/></font></fonts>` +
	`<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>` +
	`<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>` +
	`<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>` +
	`<cellXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/></cellXfs>` +
	`<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>`

// look is a style that a cell has, and what is to differ from it.
type look struct {
	base          int
	format        string
	header, wraps bool
}

// style gives the number of a style, which it adds if it must.
func (e *editor) style(l look) int {
	if l == (look{base: l.base}) {
		return l.base
	} else if known, ok := e.looks[l]; ok {
		return known
	}
	if e.styles == "" {
		e.styles, _ = e.addPart("styles", "styles", blankStyles)
	}
	xf := e.listed("cellXfs", "xf", l.base)
	if xf == nil {
		e.Fail(errors.New("the workbook lacks the styles that a date, a format or a header needs"))
		return 0
	}
	if l.format != "" {
		xf = xf.with("numFmtId", strconv.Itoa(e.formatID(l.format))).with("applyNumberFormat", "1")
	}
	if font := e.listed("fonts", "font", xf.number("fontId", 0)); l.header && font != nil {
		fill := xf.alike(`<fill><patternFill patternType="solid"><fgColor rgb="FFE8EDF3"/></patternFill></fill>`)
		xf = xf.with("fontId", strconv.Itoa(e.enlist("fonts", "font", font.holding(font.alike("<b/>"), rewrite(font.inner(), "b", remove))))).with("applyFont", "1")
		xf = xf.with("fillId", strconv.Itoa(e.enlist("fills", "fill", fill))).with("applyFill", "1")
	}
	if l.wraps && first(xf, "alignment") == nil {
		xf = xf.holding(xf.alike(`<alignment wrapText="1"/>`), xf.inner()).with("applyAlignment", "1")
	}
	e.looks[l] = e.enlist("cellXfs", "xf", xf)
	return e.looks[l]
}

func (e *editor) items(list, name string) (all []element) {
	for _, item := range each(first(e.part(e.styles), list), name) {
		all = append(all, item)
	}
	return all
}

func (e *editor) listed(list, name string, index int) element {
	if all := e.items(list, name); index >= 0 && index < len(all) {
		return all[index]
	}
	return nil
}

// enlist gives an item's index in one of the styles' lists, to which it is added unless it is there.
func (e *editor) enlist(list, name string, item element) int {
	all := e.items(list, name)
	if i := slices.IndexFunc(all, func(other element) bool { return slices.Equal(other, item) }); i >= 0 {
		return i
	}
	e.parts[e.styles] = rewrite(e.part(e.styles), list, func(l element) []byte {
		return l.holding(l.inner(), item).with("count", strconv.Itoa(len(all)+1))
	})
	return len(all)
}

func (e *editor) formatID(code string) int {
	const firstOwn, longest, most = 164, 255, 1000
	id := firstOwn
	for _, format := range each(e.part(e.styles), "numFmt") { // Conditional formats have theirs elsewhere.
		id = max(id, format.number("numFmtId", 0)+1)
	}
	known := e.items("numFmts", "numFmt")
	for _, format := range known {
		if format.attr("formatCode") == code {
			return format.number("numFmtId", 0)
		}
	}
	if len(code) > longest || len(known) >= most {
		e.Fail(fmt.Errorf("a workbook takes %d number formats of %d bytes each", most, longest))
		return 0
	}
	sheet := first(e.part(e.styles), "styleSheet")
	if first(sheet, "numFmts") == nil {
		e.parts[e.styles] = rewrite(e.part(e.styles), "styleSheet", func(s element) []byte { return s.holding(s.alike("<numFmts/>"), s.inner()) })
	}
	e.enlist("numFmts", "numFmt", sheet.alike(fmt.Sprintf(`<numFmt numFmtId="%d" formatCode="%s"/>`, id, ooxml.Escape(code))))
	return id
}
