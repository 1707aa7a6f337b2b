package main

import (
	"fmt"
	"image"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// onePage is a PDF with no table of offsets, which readers make up for.
func onePage(content, trailer string) string {
	return fmt.Sprintf("%%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Count 1/Kids[3 0 R]>>endobj\n"+
		"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 200 400]/Contents 4 0 R/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj\n"+
		"4 0 obj<</Length %d>>stream\n%s\nendstream endobj\ntrailer<</Root 1 0 R%s>>\n", len(content), content, trailer)
}

func TestPageWithoutTextSaysSoAndIsShown(t *testing.T) {
	d := newDesk(t).withPDFium()
	d.put("scan.pdf", onePage("1 0 0 rg 0 0 200 200 re f", ""))
	d.holds(d.call("pdf_read", "scan.pdf", nil), "[Page 1 of 1]", "no text", "picture")
	pixels := d.shown("pdf_read", "scan.pdf", args{"picture": true})
	_, top, _, _ := pixels.At(10, 10).RGBA()
	_, bottom, _, _ := pixels.At(10, 1500).RGBA()
	if pixels.Bounds() != image.Rect(0, 0, 784, 1568) || top != 0xFFFF || bottom != 0 {
		t.Errorf("the picture is %v, with green %d at the top and %d at the bottom", pixels.Bounds(), top, bottom)
	}
}

func TestColumnsOfAPageAreReadOneAfterTheOther(t *testing.T) {
	d := newDesk(t).withPDFium()
	var content, want strings.Builder
	for i := range 40 {
		fmt.Fprintf(&content, "BT /F 10 Tf %d %d Td (line %d) Tj ET\n", 10+i/20*100, 380-i%20*12, i)
		fmt.Fprintf(&want, "line %d\n%s", i, map[int]string{19: "\n"}[i])
	}
	d.put("columns.pdf", onePage(content.String(), ""))
	d.holds(d.call("pdf_read", "columns.pdf", nil)+"\n", want.String())
}

func TestEachKindIsReadWholeInParts(t *testing.T) {
	d := newDesk(t).withPDFium()
	var markdown strings.Builder
	var cells rows
	for i := range 60 {
		fmt.Fprintf(&markdown, "## w%dw\n\nSome words to fill the line, and some more.\n\n", i)
		cells = append(cells, []any{fmt.Sprintf("w%dw", i), strings.Repeat("é", 20+i/59*2000)})
	}
	markdown.WriteString(strings.Repeat("é ", 2000))
	d.edit("a.xlsx", args{"rows": cells[:25]}, args{"name": "Empty", "rows": rows{}}, args{"name": "B", "rows": cells[25:]})
	for name, accents := range map[string]int{"a.pdf": 2000, "a.docx": 2000, "a.pptx": 2000, "a.xlsx": 3200} {
		if name != "a.xlsx" {
			d.write(name, markdown.String())
		}
		parts := d.readInParts(name, 1200)
		text := strings.Join(parts, "")
		found := slices.Compact(regexp.MustCompile(`w\d+w`).FindAllString(text, -1)) // A slide that goes on repeats its title.
		if len(parts) < 5 || len(found) != 60 || strings.Count(text, "é") != accents || strings.Contains(text, "\uFFFD") {
			t.Errorf("%s: %d parts have %d accents and %v", name, len(parts), strings.Count(text, "é"), found)
		}
		for i, mark := range found {
			if mark != fmt.Sprintf("w%dw", i) {
				t.Fatalf("%s: out of order: %v", name, found)
			}
		}
	}
	last := d.call("office_read", "a.xlsx", args{"start": -2})
	d.holds(last, "| 24 | w23w", "| 25 | w24w")
	d.lacks(last, "w22w", "w25w")
	d.holds(d.call("pdf_read", "a.pdf", args{"page": 2, "max_chars": 500}), "[Page 2 of", "Continue with page 2 and skip")
	d.fails("pdf_read", "a.pdf", args{"page": 99}, "there is no page 99")
	d.fails("office_read", "a.xlsx", args{"sheet": "C"}, `only "Sheet1", "Empty", "B"`)
}

func TestSlidesAreInTheOrderOfTheShow(t *testing.T) {
	d := newDesk(t)
	d.write("a.pptx", "## One\n\n## Two")
	const main = "ppt/presentation.xml"
	d.rezip("a.pptx", map[string]string{main: regexp.MustCompile(`(<p:sldId [^>]*>)(<p:sldId [^>]*>)`).ReplaceAllString(d.unzip("a.pptx")[main], "$2$1")})
	d.put("misnamed.pdf", string(d.get("a.pptx")))
	d.holds(d.call("pdf_read", "misnamed.pdf", nil), "[Slide 1]\n\n# Two", "[Slide 2]\n\n# One")
}

func (d *desk) withBody(name, body string) {
	d.write(name, "x")
	d.rezip(name, map[string]string{"word/document.xml": "<document><body>" + body + "</body></document>"})
}

func TestWordMarkup(t *testing.T) {
	d := newDesk(t)
	run := func(text string) string { return "<r><t>" + text + "</t></r>" }
	mark := func(kind string) string { return `<r><fldChar fldCharType="` + kind + `"/></r>` }
	for body, want := range map[string]string{
		"<p><pPr><rPr><del/></rPr></pPr>" + run("run ") + "</p><p>" + run("on") + "</p>":                                                                                         "run on",
		"<p><moveFrom>" + run("old") + "</moveFrom><moveTo>" + run("new") + "</moveTo><r><rPr><vanish/></rPr><t>hidden</t></r></p>":                                              "new",
		"<p>" + mark("begin") + `<r><instrText> HYPERLINK "https://a.test" </instrText></r>` + mark("separate") + run("a") + mark("end") + "</p>":                                "[a](https://a.test)",
		"<tbl><tr><trPr><del/></trPr><tc><p>" + run("gone") + `</p></tc></tr><tr><tc><tcPr><gridSpan val="2"/></tcPr><p>` + run("a|b") + "</p></tc></tr></tbl>":                  "| a\\|b | |\n|---|---|",
		"<p>" + run("10") + `<r><rPr><vertAlign val="superscript"/></rPr><t>3</t></r></p>`:                                                                                       "10^3",
		`<p><r><sym font="Symbol" char="F0A3"/><t>5 </t></r><r><rPr><rFonts ascii="Symbol"/></rPr><t>m</t></r><r><t>g</t><sym font="Wingdings" char="F0FE"/></r></p>`:            "≤5 µg☑",
		`<p><r><fldChar fldCharType="begin"><ffData><ddList><result val="1"/><listEntry val="No"/><listEntry val="Yes"/></ddList></ffData></fldChar></r>` + mark("end") + "</p>": "Yes",
		"<p><oMath><f><num>" + run("a+b") + "</num><den>" + run("2") + "</den></f></oMath></p>":                                                                                  "(a+b)/2",
	} {
		if d.withBody("a.docx", body); d.read("a.docx") != want {
			t.Errorf("%s gives %q, want %q", body, d.read("a.docx"), want)
		}
	}
}

func TestSuperscriptStaysApartFromItsNumber(t *testing.T) {
	d := newDesk(t).withPDFium()
	d.put("a.pdf", onePage("BT /F 10 Tf 10 380 Td (Dose 10) Tj /F 6 Tf 3 Ts (3) Tj /F 10 Tf 0 Ts (/mL of H) Tj /F 6 Tf -2 Ts (2) Tj /F 10 Tf 0 Ts (O 2026) Tj ET", ""))
	d.holds(d.read("a.pdf"), "Dose 10^3/mL of H2O 2026")
	d.write("a.pptx", "10**x**")
	const slide = "ppt/slides/slide1.xml"
	d.rezip("a.pptx", map[string]string{slide: strings.NewReplacer(` b="1"`, ` baseline="30000"`, ">x<", ">6<").Replace(d.unzip("a.pptx")[slide])})
	d.holds(d.read("a.pptx"), "10^6")
}

func TestEachSeriesOfAChartKeepsItsOwnX(t *testing.T) {
	d := newDesk(t)
	series := func(name string, x, y int) string {
		return fmt.Sprintf(`<ser><tx><v>%s</v></tx><xVal><pt><v>%d</v></pt></xVal><yVal><pt><v>%d</v></pt></yVal></ser>`, name, x, y)
	}
	d.withBody("a.docx", `<p><r><drawing><chart r:id="c"/></drawing></r></p>`)
	d.rezip("a.docx", map[string]string{
		"word/_rels/document.xml.rels": `<Relationships><Relationship Id="c" Type="x/chart" Target="chart.xml"/></Relationships>`,
		"word/chart.xml":               "<chartSpace>" + series("A", 1, 10) + series("B", 1, 20) + series("C", 100, 7) + "</chartSpace>",
	})
	d.holds(d.read("a.docx"), "| | A | B | | C |", "| 1 | 10 | 20 | 100 | 7 |")
}

func TestUnreadableFilesAreRefused(t *testing.T) {
	d := newDesk(t).withPDFium()
	d.write("good.docx", "Hello")
	d.withBody("bomb.docx", strings.Repeat(" ", 17<<20))
	d.put("cut", string(d.get("good.docx")[:500]))
	d.put("empty", "")
	d.put("text", "Hello")
	d.put("old", "\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1")
	d.put("broken", "%PDF-1.7\nnothing")
	key := "<" + strings.Repeat("AB", 32) + ">"
	d.put("locked", onePage("", "/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O"+key+"/U"+key+">>"))
	d.put("huge", "%PDF-1.7")
	d.must(os.Truncate(filepath.Join(d.dir, "huge"), 2<<30))
	d.withBody("deep.docx", strings.Repeat("<p>", 1000))
	d.withBody("unclosed.docx", "<p>")
	d.put("sealed", string(encryptedWorkbook(d)))
	for name, reason := range map[string]string{
		"bomb.docx": "zip bomb", "cut": "damaged or incomplete", "empty": "is empty", "text": "isn't a PDF", "old": "old Office format", "broken": "damaged",
		"locked": "encrypted", "sealed": "encrypted", "huge": "over 1024 MB", "deep.docx": "deep", "unclosed.docx": "isn't closed", "absent": "no such file",
	} {
		d.fails("office_read", name, nil, reason)
	}
}

func TestDamageNeverEndsThePlugin(t *testing.T) {
	d := newDesk(t)
	d.put("pictures/small.png", gradient(d, "png", 8, 8))
	d.write("a.docx", report)
	d.write("a.pptx", report)
	d.edit("a.xlsx", args{"header": true, "rows": rows{{"a", args{"date": "2026-01-01"}}, {1, args{"formula": "A2+1"}}}})
	rapid.Check(t, func(t *rapid.T) {
		name, part, _ := strings.Cut(rapid.SampledFrom([]string{
			"a.docx word/document.xml", "a.docx word/numbering.xml", "a.pptx ppt/slides/slide2.xml", "a.pptx ppt/presentation.xml",
			"a.xlsx xl/worksheets/sheet1.xml", "a.xlsx xl/styles.xml", "a.xlsx xl/workbook.xml",
		}).Draw(t, "part"), " ")
		tokens := regexp.MustCompile(`<[^>]*/>|"[^"]*"|[^<"]+|.`).FindAllString(d.unzip(name)[part], -1)
		tokens[rapid.IntRange(0, len(tokens)-1).Draw(t, "at")] = rapid.SampledFrom([]string{"", `"-1"`, `"99999999999"`, `""`, `"`, "<"}).Draw(t, "with")
		d.put("damaged", string(d.get(name)))
		d.rezip("damaged", map[string]string{part: strings.Join(tokens, "")})
		// Call ends the test if the process does.
		d.process.Call(d, "office_read", d.at("damaged", nil))
		d.process.Call(d, "spreadsheet_write", d.at("damaged", args{"sheets": []args{{"start": "A2", "header": true, "rows": rows{{1}}}, {"name": "B", "rows": rows{}}}}))
	})
}
