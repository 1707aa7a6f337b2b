package word

import (
	"fmt"
	"strings"

	"github.com/reef/reef/plugins/skill/documents/internal/flow"
)

// The definitions of lists.
const (
	bulleted = iota
	numbered
)

func listDefinitions() string {
	var all strings.Builder
	for _, id := range []int{bulleted, numbered} {
		fmt.Fprintf(&all, `<w:abstractNum w:abstractNumId="%d"><w:multiLevelType w:val="multilevel"/>`, id)
		for depth := range flow.MaxDepth {
			format, mark := "bullet", []string{"•", "–"}[depth%2]
			if id == numbered {
				format, mark = "decimal", fmt.Sprintf("%%%d.", depth+1)
			}
			fmt.Fprintf(&all, `<w:lvl w:ilvl="%d"><w:start w:val="1"/><w:numFmt w:val="%s"/><w:lvlText w:val="%s"/><w:lvlJc w:val="left"/>`+
				`<w:pPr><w:ind w:left="%d" w:hanging="%d"/></w:pPr></w:lvl>`, depth, format, mark, (depth+1)*indent, indent)
		}
		all.WriteString("</w:abstractNum>")
	}
	return all.String()
}

func styleDefinitions() string {
	const (
		mono = `<w:rFonts w:ascii="Courier New" w:hAnsi="Courier New"/><w:sz w:val="19"/>`
		pad  = `w:val="single" w:sz="4" w:space="4" w:color="F3F4F6"`
		line = `w:val="single" w:sz="4" w:space="0" w:color="BFC5CC"`
	)
	var all strings.Builder
	all.WriteString(`<w:docDefaults><w:rPrDefault><w:rPr><w:rFonts w:ascii="Arial" w:hAnsi="Arial" w:cs="Arial"/><w:sz w:val="21"/><w:szCs w:val="21"/></w:rPr></w:rPrDefault>` +
		`<w:pPrDefault><w:pPr><w:spacing w:after="140" w:line="276" w:lineRule="auto"/></w:pPr></w:pPrDefault></w:docDefaults>` +
		`<w:style w:type="paragraph" w:default="1" w:styleId="Normal"><w:name w:val="Normal"/><w:qFormat/></w:style>`)
	paragraph := func(id, name, layout, look string) {
		fmt.Fprintf(&all, `<w:style w:type="paragraph" w:styleId="%s"><w:name w:val="%s"/><w:basedOn w:val="Normal"/><w:qFormat/><w:pPr>%s</w:pPr><w:rPr>%s</w:rPr></w:style>`, id, name, layout, look)
	}
	for i, halfPoints := range []int{40, 30, 25, 22, 21, 21} {
		paragraph(fmt.Sprint("Heading", i+1), fmt.Sprint("heading ", i+1),
			fmt.Sprintf(`<w:keepNext/><w:keepLines/><w:spacing w:before="280" w:after="100"/><w:outlineLvl w:val="%d"/>`, i),
			fmt.Sprintf(`<w:b/><w:bCs/><w:color w:val="1F3A5F"/><w:sz w:val="%d"/><w:szCs w:val="%[1]d"/>`, halfPoints))
	}
	paragraph("ListParagraph", "List Paragraph", `<w:spacing w:after="70"/>`, "")
	paragraph("TableText", "Table Text", `<w:spacing w:before="50" w:after="50" w:line="240" w:lineRule="auto"/>`, "")
	paragraph("Quote", "Quote", `<w:pBdr><w:left w:val="single" w:sz="18" w:space="8" w:color="BFC5CC"/></w:pBdr><w:ind w:left="284"/>`, `<w:color w:val="555555"/>`)
	paragraph("Code", "Code", `<w:pBdr><w:top `+pad+`/><w:left `+pad+`/><w:bottom `+pad+`/><w:right `+pad+`/></w:pBdr><w:shd w:val="clear" w:color="auto" w:fill="F3F4F6"/><w:spacing w:line="240" w:lineRule="auto"/>`, mono)
	paragraph("Rule", "Rule", `<w:pBdr><w:bottom `+line+`/></w:pBdr><w:spacing w:line="120" w:lineRule="exact"/>`, "")
	all.WriteString(`<w:style w:type="character" w:styleId="Hyperlink"><w:name w:val="Hyperlink"/><w:rPr><w:color w:val="0B57D0"/><w:u w:val="single"/></w:rPr></w:style>` +
		`<w:style w:type="character" w:styleId="InlineCode"><w:name w:val="Inline Code"/><w:rPr>` + mono + `</w:rPr></w:style>` +
		`<w:style w:type="table" w:styleId="Table"><w:name w:val="Table"/><w:tblPr><w:tblBorders>`)
	for side := range strings.FieldsSeq("top left bottom right insideH insideV") {
		all.WriteString("<w:" + side + " " + line + "/>")
	}
	all.WriteString(`</w:tblBorders><w:tblCellMar><w:left w:w="100" w:type="dxa"/><w:right w:w="100" w:type="dxa"/></w:tblCellMar></w:tblPr>` +
		`<w:tblStylePr w:type="firstRow"><w:rPr><w:b/><w:bCs/></w:rPr><w:tcPr><w:shd w:val="clear" w:color="auto" w:fill="E8EDF3"/></w:tcPr></w:tblStylePr></w:style>`)
	return all.String()
}
