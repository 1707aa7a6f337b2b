package main

import (
	"bytes"
	"os/exec"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/reef/reef/internal/testkit"
)

const report = `# Field report

For the *club*

## Findings

Coral is **thriving**, see [the survey](https://example.com/reef) & <more>.

3. Dive
4. Count
   - wrasse

| Fish | Seen |
|---|--:|
| Wrasse | 12 |
| Goby | 7 |

~~~
if a < b {
~~~

שלום עולם

![A gradient](pictures/small.png)

Notes: Speak slowly.
`

// convert has LibreOffice save files in a format, into the folder "saved". It takes one format at a start.
func (d *desk) convert(format string, names ...string) {
	d.Helper()
	cmd := exec.CommandContext(d.Context(), "soffice", append([]string{"-env:UserInstallation=file://" + d.dir + "/profile", "--headless", "--convert-to", format, "--outdir", "saved"}, names...)...)
	cmd.Dir = d.dir
	if out, err := cmd.CombinedOutput(); err != nil || bytes.Contains(out, []byte("Error")) {
		d.Fatalf("soffice: %v\n%s", err, out)
	}
}

func TestWithLibreOffice(t *testing.T) {
	testkit.Program(t, "soffice")
	d := newDesk(t)
	check := func(name string, test func(*desk)) {
		t.Run(name, func(t *testing.T) { test(&desk{t, d.dir, d.process}) })
	}
	d.put("changes.fodt", flatTextWithChanges())
	d.put("text.fodt", flatText("", ""))
	d.put("slides.fodp", flatSlides())
	d.put("sheets.fods", flatSheets())
	d.put("pictures/small.png", gradient(d, "png", 80, 40))
	d.write("ours.docx", report)
	d.write("deck.pptx", report)
	d.write("paper.pdf", report)
	d.edit("book.xlsx", args{"name": "Types", "header": true, "rows": rows{
		{"=1+1", "007", "12345678901234567890", " a\n_x0041_ "},
		{2.5, true, args{"date": "2026-03-31"}, args{"formula": "=A2*2"}, args{"value": 0.25, "format": "0%"}},
	}}, args{"name": "Second", "rows": rows{{args{"formula": `TEXTJOIN("/",TRUE,Types!A1:B1)`}}}}, args{"name": "Third", "rows": rows{
		{1, 2, args{"formula": "SUM(A1:A3*B1:B3)"}, args{"formula": "MAX(IF(A1:A3<3,B1:B3))"}, args{"formula": "SUM(LEN(A1:B3))"}},
		{3, 4, args{"formula": "NORM.DIST(0,0,1,TRUE)"}, args{"formula": "unichar(65)"}, args{"formula": "SUMPRODUCT((A1:A3=3)*B1:B3)"}},
		{3, 6, args{"formula": "NETWORKDAYS.INTL(46027,46031)"}, args{"formula": "SUM(A1:A3)"}},
	}})

	d.convert("docx", "changes.fodt")
	d.convert("pptx", "slides.fodp")
	d.convert("xlsx", "sheets.fods", "book.xlsx")
	d.put("edited.xlsx", string(d.get("saved/sheets.xlsx")))
	d.edit("edited.xlsx", args{"start": "D1", "rows": rows{{10}}}, args{"rows": rows{{"Added"}}}, args{"name": "New", "rows": rows{{"Fresh"}}})
	d.convert("pdf", "text.fodt", "ours.docx", "deck.pptx", "edited.xlsx", "paper.pdf")
	d.withPDFium()

	check("its DOCX is read", func(d *desk) {
		text := d.read("saved/changes.docx")
		d.holds(text, "# Field report\n", "See [the survey](https://example.com/reef) for more[^1]", "[^1]: Counted in May.",
			"4. Dive\n   a) Look\n   b) Count\n5. Surface", "| Fish | Depth | Seen |\n|---|---|---|\n| Wrasse | | 12 |", "珊瑚礁の調査。",
			"שלום עולם, זה מבחן 123", "The water was clear.", "[Comment by ann: Sure?]", "Anchor\n\nBoxed words")
		d.lacks(text, "murky", "Boxed words\n\nBoxed words")
	})
	check("its PPTX is read", func(d *desk) {
		d.holds(d.read("saved/slides.pptx"), "[Slide 1]", "Upper 珊瑚", "1. Dive\n2. Count", "Lower [link](https://example.com/reef)", "Notes: Speak slowly.", "[Slide 2]\n\nClosing")
	})
	check("its XLSX is read", func(d *desk) {
		d.holds(d.read("saved/sheets.xlsx"), `Sheets: "Costs", "Sum up"`, "| 1 | 007 | 31.03.2026 | 25.6% | 1,234.50 |\n| 3 | 珊瑚 [Comment: Checked] | #DIV/0! | ", "| 2,469.00 |", "## Sum up", "2470")
	})
	check("its PDF is read", func(d *desk) {
		d.holds(d.call("pdf_read", "saved/text.pdf", nil), "[Page 1 of 1]\n# Field report", "[the survey](https://example.com/reef)", "4.", "Dive", "5.", "Surface",
			"| Fish | Depth | Seen |\n| Wrasse | | 12 |", "珊瑚礁の調査。", "שלום עולם, זה מבחן 123 עם Hello World בפנים (סוגריים).", "السلام عليكم، لا بأس")
	})
	check("it opens a DOCX and a PPTX", func(d *desk) {
		for _, name := range []string{"saved/ours.pdf", "saved/deck.pdf"} {
			d.holds(d.call("pdf_read", name, nil), "Field report", "For the club", "Findings", "Coral is thriving, see [the survey](https://example.com/reef)", "& <more>.",
				"3. Dive", "4. Count", "wrasse", "| Wrasse | 12 |", "if a < b {", "שלום עולם")
			if !bytes.Contains(d.get(name), []byte("/Subtype/Image")) {
				d.Errorf("%s has no picture", name)
			}
		}
	})
	check("it opens a PDF", func(d *desk) {
		d.holds(d.call("pdf_read", "saved/paper.pdf", nil), "Field report", "Findings", "Goby")
	})
	check("it keeps the cells' types", func(d *desk) {
		book, err := excelize.OpenReader(bytes.NewReader(d.get("saved/book.xlsx")))
		d.must(err)
		for cell, want := range map[string]struct {
			kind  excelize.CellType
			value string
		}{
			"A1": {excelize.CellTypeSharedString, "=1+1"}, "B1": {excelize.CellTypeSharedString, "007"},
			"C1": {excelize.CellTypeSharedString, "12345678901234567890"}, "D1": {excelize.CellTypeSharedString, " a\n_x0041_ "},
			"A2": {excelize.CellTypeNumber, "2.5"}, "B2": {excelize.CellTypeBool, "TRUE"}, "C2": {excelize.CellTypeNumber, "2026-03-31"},
			"D2": {excelize.CellTypeNumber, "5"}, "E2": {excelize.CellTypeNumber, "25%"},
		} {
			kind, _ := book.GetCellType("Types", cell)
			if value, _ := book.GetCellValue("Types", cell); kind != want.kind || value != want.value {
				d.Errorf("%s is %q of type %d, want %+v", cell, value, kind, want)
			}
		}
		d.holds(d.read("saved/book.xlsx"), "## Second", "| =1+1/007 |", "| 32 | 2 | 6 |", "| 0.5 | A | 10 |", "| 5 | 7 |")
	})
	check("it shows no stale value in a changed workbook", func(d *desk) {
		d.holds(d.call("pdf_read", "saved/edited.pdf", nil), "31.03.2026", "10.00", "20.00", "Added", "21", "Fresh")
	})
}
