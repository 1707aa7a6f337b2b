package sheets

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/xuri/excelize/v2"

	"github.com/reef/reef/plugins/skill/documents/internal/ooxml"
)

const (
	namespace  = ooxml.Schemas + "spreadsheetml/2006/main"
	blankSheet = `<worksheet xmlns="` + namespace + `"><dimension ref="A1"/><sheetData/></worksheet>`
	// maxEdited is how much XML is held for one change.
	maxEdited = 512 << 20
)

// Change is a block of cells to write.
type Change struct {
	Name   string `json:"name,omitempty" jsonschema:"Default: the first sheet. A new name adds one"`
	Start  string `json:"start,omitempty" jsonschema:"Top left cell, such as B2. Default: below the last row"`
	Header bool   `json:"header,omitempty" jsonschema:"The first row is a header"`
	Rows   Rows   `json:"rows" jsonschema:"A cell is text, a number, a boolean, null (unchanged), {\"date\":\"2026-03-31\"}, {\"formula\":\"SUM(A1:A3)\"} or {\"value\":0.5}; an object may add \"format\":\"0.0%\""`
}

// Blank is a workbook with one empty sheet.
func Blank(name string) ([]byte, error) {
	const main = "xl/workbook.xml"
	name = cmp.Or(name, "Sheet1")
	if err := checkName(name); err != nil {
		return nil, err
	}
	b := ooxml.NewBuilder(main)
	b.Add(main, "spreadsheetml.sheet.main", `<workbook xmlns="`+namespace+`"><bookViews><workbookView/></bookViews><sheets>`+
		sheetEntry(name, 1, b.Relate(main, "worksheet", "worksheets/sheet1.xml"))+"</sheets></workbook>")
	b.Add("xl/worksheets/sheet1.xml", "spreadsheetml.worksheet", blankSheet)
	b.Add("xl/styles.xml", "spreadsheetml.styles", blankStyles)
	b.Relate(main, "styles", "styles.xml")
	return b.Bytes()
}

func sheetEntry(name string, id int, relation string) string {
	return fmt.Sprintf(`<sheet xmlns:r="%s" name="%s" sheetId="%d" r:id="%s"/>`, ooxml.RelationTypes, escape(name), id, relation)
}

func checkName(name string) error {
	if len(utf16.Encode([]rune(name))) > excelize.MaxSheetNameLength || strings.ContainsAny(name, `:\/?*[]`) || strings.Trim(name, "'") != name || strings.ContainsFunc(name, unicode.IsControl) {
		return fmt.Errorf(`a sheet can't be named %q: it takes up to %d characters, none of : \ / ? * [ ], and no ' at either end`, name, excelize.MaxSheetNameLength)
	}
	return nil
}

type editor struct {
	*Book
	parts       map[string][]byte
	blocks      []*block
	looks       map[look]int
	styles      string
	changed     changes
	recalculate bool
}

// Edit gives the file with the changes made, and says where each went. The parts that they don't touch are copied as they are.
func (b *Book) Edit(all []Change) (file []byte, ranges []string, err error) {
	e := editor{Book: b, parts: map[string][]byte{}, looks: map[look]int{}, changed: changes{}, styles: b.relations.First("styles")}
	for _, change := range all {
		if b.Err() != nil {
			break
		}
		if s := e.sheet(change.Name); b.Err() == nil {
			written, err := e.blockOf(s).add(change)
			if err != nil {
				b.Fail(fmt.Errorf("sheet %s: %w", s.Name, err))
			}
			ranges = append(ranges, s.Name+"!"+written)
		}
	}
	for _, block := range e.blocks {
		if err := block.write(); err != nil {
			b.Fail(fmt.Errorf("sheet %s: %w", block.Name, err))
		}
	}
	e.forgetStaleValues()
	e.dropCalculationOrder()
	if b.Err() != nil {
		return nil, nil, b.Err()
	}
	file, err = b.With(e.parts)
	return file, ranges, err
}

func (e *editor) part(name string) []byte {
	if changed := e.parts[name]; changed != nil {
		return changed
	} else if e.Size(name) > maxEdited {
		e.Fail(fmt.Errorf("%s is too large to change: it unpacks to over %d MB", name, maxEdited>>20))
	}
	return e.Bytes(name)
}

func (e *editor) sheet(name string) Sheet {
	if name == "" {
		return e.Sheets[max(0, slices.IndexFunc(e.Sheets, func(s Sheet) bool { return !s.Hidden }))]
	} else if i := e.Index(name); i >= 0 {
		return e.Sheets[i]
	}
	e.Fail(checkName(name))
	workbook, id := e.part(e.main), 1
	for _, sheet := range each(workbook, "sheet") {
		id = max(id, sheet.number("sheetId", 0)+1)
	}
	part, relation := e.addPart("worksheet", "worksheets/sheet", blankSheet)
	e.parts[e.main] = appendTo(workbook, "sheets", sheetEntry(name, id, relation))
	e.Sheets = append(e.Sheets, Sheet{Name: name, part: part})
	return e.Sheets[len(e.Sheets)-1]
}

// addPart gives it a name, and a relation from the workbook, that aren't taken.
func (e *editor) addPart(kind, stem, content string) (part, relation string) {
	if !bytes.Contains(e.part(e.main), []byte(namespace)) {
		e.Fail(errors.New("a sheet can't be added to a workbook in the Strict format"))
	}
	relations, target := e.part(ooxml.RelationsPart(e.main)), ""
	for n := 1; target == "" || e.Has(part) || e.parts[part] != nil || bytes.Contains(relations, []byte(relation)); n++ {
		// Some programs look for the styles under their usual name only.
		target, relation = stem+ooxml.If(n > 1 || kind != "styles", fmt.Sprint(n))+".xml", fmt.Sprint(kind, n)
		part = path.Join(path.Dir(e.main), target)
	}
	e.parts[part] = []byte(ooxml.Declaration + content)
	e.parts[ooxml.RelationsPart(e.main)] = appendTo(relations, "Relationships", ooxml.Relationship(relation, kind, target))
	e.parts[ooxml.TypesPart] = appendTo(e.part(ooxml.TypesPart), "Types", ooxml.Override(part, "spreadsheetml."+kind))
	return part, relation
}

// dropCalculationOrder removes a list of the formulas' cells, which Excel makes anew, and calls damaged if it names a cell that has none.
func (e *editor) dropCalculationOrder() {
	chain := e.relations.First("calcChain")
	if chain == "" {
		return
	}
	e.parts[chain] = nil
	for part, name := range map[string]string{ooxml.TypesPart: "Override", ooxml.RelationsPart(e.main): "Relationship"} {
		e.parts[part] = rewrite(e.part(part), name, func(entry element) []byte {
			if strings.HasSuffix(entry.attr("Type"), "/calcChain") || strings.EqualFold(entry.attr("PartName"), "/"+chain) {
				return nil
			}
			return entry
		})
	}
}
