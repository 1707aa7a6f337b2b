package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestWhatIsWrittenIsReadBack(t *testing.T) {
	d := newDesk(t).withPDFium()
	d.put("pictures/small.png", gradient(d, "png", 80, 40))
	for _, name := range []string{"a.docx", "a.pptx", "a.pdf"} {
		d.write(name, report)
		d.holds(d.read(name), "# Field report", "Findings", "[the survey](https://example.com/reef) & <more>.", "3. Dive", "4. Count", "wrasse",
			"| Wrasse | 12 |\n| Goby | 7 |", "if a < b {", "Notes: Speak slowly.")
	}
}

func TestOrdinaryTextIsNotTakenForMarkup(t *testing.T) {
	d := newDesk(t)
	for _, text := range []string{"5~10 days, or 20~30 days", "**5~10** or **20~30**, ~5 and ~~6~~", "2*3*4, a*b*c, (1)*(2)*(3) and 2**3**4", "Note[^1]\n\n[^1]: Source\n[^2]: Other", "[TODO]: later\n[TODO]: never", "~~gone~~ *so* **very**"} {
		if d.write("a.docx", text); d.read("a.docx") != text {
			t.Errorf("%q became %q", text, d.read("a.docx"))
		}
	}
	d.write("a.docx", "See [it][Site].\n\n[site]: https://a.test\n[TODO]: later")
	d.holds(d.read("a.docx"), "See [it](https://a.test).\n\n[TODO]: later")
}

func TestPDFShowsEachScriptOrSaysThatItCant(t *testing.T) {
	d := newDesk(t).withPDFium()
	d.holds(d.write("none.pdf", "a \u0378 b"), "no font on this machine has 1 of its characters")
	d.holds(d.read("none.pdf"), "a [U+0378] b")

	scripts := []string{"Hello שלום 𝐀 there", "Ελληνικά, Русский, office", "珊瑚礁の調査。한국어", "שלום עולם, זה מבחן 123 עם Hello World בפנים (סוגריים).", "السلام عليكم، لا بأس مَرْحَبًا"}
	if result := d.write("all.pdf", strings.Join(scripts, "\n\n")); strings.Contains(result, "Warning") && os.Getenv("CI") != "true" {
		t.Skip(result)
	}
	d.holds(d.read("all.pdf"), scripts...)
}

func TestLongTableRepeatsItsHeaderAndLosesNoRow(t *testing.T) {
	d := newDesk(t).withPDFium()
	table := "| Fish | Seen |\n|---|---|\n" + strings.Repeat("| goby | 7 |\n", 70) + "| last | " + strings.Repeat("long ", 1200) + "|"
	for _, name := range []string{"a.pdf", "a.pptx"} {
		d.write(name, table)
		text := d.read(name)
		if strings.Count(text, "goby") != 70 || strings.Count(text, "long") != 1200 || strings.Count(text, "Seen") < 2 {
			t.Errorf("%s reads:\n%s", name, text)
		}
	}
}

func TestEndlessWordIsBrokenIntoLines(t *testing.T) {
	d := newDesk(t).withPDFium()
	d.holds(d.write("a.pdf", strings.Repeat("W", 40_000)), "It has 18 pages")
	d.write("b.pdf", strings.Repeat("one **two** ", 400))
	if words := strings.Join(strings.Fields(d.read("b.pdf")), " "); !strings.Contains(words, strings.Repeat("one two ", 399)+"one two") {
		t.Errorf("it reads %s", words)
	}
}

func TestLinkThatCouldStartAProgramStaysText(t *testing.T) {
	d := newDesk(t)
	d.write("a.docx", "[run](file:///bin/sh)")
	d.holds(d.read("a.docx"), "run (file:///bin/sh)")
	d.lacks(d.unzip("a.docx")["word/_rels/document.xml.rels"], "file:")
}

func TestFailedWriteKeepsTheFile(t *testing.T) {
	d := newDesk(t)
	png := gradient(d, "png", 8, 8)
	d.put("private/a.png", png)
	d.put("cut.png", png[:len(png)-30])
	d.must(os.Symlink("private/a.png", filepath.Join(d.dir, "link.png")))
	d.write("a.docx", "Keep me")
	before := d.get("a.docx")
	for content, reason := range map[string]string{
		"![](private/a.png)": "out of every tool's reach", "![](../a.png)": "lies outside", "![](" + d.dir + "/private/a.png)": "lies outside",
		"![](link.png)": "links aren't followed", "![](https://example.com/a.png)": "saved as a file first", "![](absent.png)": "no such file",
		"![](cut.png)": "damaged", "![](a.docx)": "isn't a PNG", " \n": "is empty", "| a |\n|---|\n| b | lost |": "more cells than its header",
		strings.Repeat("> ", 100): "nested", strings.Repeat("|-", 100) + "|": "columns",
	} {
		d.fails("document_write", "a.docx", args{"content": content}, reason)
	}
	d.fails("document_write", "a.txt", args{"content": "x"}, "must end in")
	d.fails("spreadsheet_write", "a.docx", args{"sheets": []args{{"rows": rows{{1}}}}}, "isn't a workbook")
	if !bytes.Equal(d.get("a.docx"), before) {
		t.Error("the file has changed")
	}
}
