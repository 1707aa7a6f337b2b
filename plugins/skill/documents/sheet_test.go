package main

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
	"pgregory.net/rapid"
)

const firstSheet = "xl/worksheets/sheet1.xml"

func encryptedWorkbook(d *desk) []byte {
	var file bytes.Buffer
	d.must(excelize.NewFile().Write(&file, excelize.Options{Password: "secret"}))
	return file.Bytes()
}

// withRows makes a.xlsx.
func (d *desk) withRows(data string) {
	const name = "a.xlsx"
	d.call("spreadsheet_write", name, args{"replace": true, "sheets": []args{{"rows": rows{}}}})
	d.rezip(name, map[string]string{firstSheet: `<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"><sheetData>` + data + `</sheetData><unknown keep="me"/></worksheet>`})
}

func TestAnyTextStaysTextWhereverItIsPut(t *testing.T) {
	d := newDesk(t)
	text := rapid.OneOf(rapid.StringN(1, 8, -1), rapid.SampledFrom([]string{"=1+1", "007", "1e5", "TRUE", "2026-01-01", " ", "_x0041_", "</row>", "a\r\nb"}))
	rapid.Check(t, func(t *rapid.T) {
		want := map[string]string{}
		var changes []args
		for range rapid.IntRange(1, 5).Draw(t, "changes") {
			column, row := rapid.IntRange(1, 4).Draw(t, "column"), rapid.IntRange(1, 4).Draw(t, "row")
			block := rapid.SliceOfN(rapid.SliceOfN(text, 0, 3), 0, 3).Draw(t, "block")
			start, _ := excelize.CoordinatesToCellName(column, row)
			changes = append(changes, args{"start": start, "rows": block})
			for i := range block {
				for j, value := range block[i] {
					cell, _ := excelize.CoordinatesToCellName(column+j, row+i)
					want[cell] = value
				}
			}
		}
		d.call("spreadsheet_write", "a.xlsx", args{"replace": true, "sheets": changes})
		book, err := excelize.OpenReader(bytes.NewReader(d.get("a.xlsx")))
		d.must(err)
		for cell, value := range want {
			kind, _ := book.GetCellType("Sheet1", cell)
			if got, _ := book.GetCellValue("Sheet1", cell); got != value || kind != excelize.CellTypeInlineString {
				t.Fatalf("%s is %q of type %d, want %q", cell, got, kind, value)
			}
		}
	})
}

func TestTypedCells(t *testing.T) {
	d := newDesk(t)
	d.edit("a.xlsx", args{"rows": rows{{"12345678901234567890", 123456789012, 0.1, false, args{"date": "2026-03-31T14:30:00+02:00"}, args{"date": "09:05"}, args{"formula": "C1*20"}}}})
	d.holds(d.read("a.xlsx"), "| 1 | 12345678901234567890 | 123456789012 | 0.1 | FALSE | 2026-03-31 14:30:00 | 09:05:00 | [Formula, not calculated: =C1*20] |")
	d.holds(d.edit("a.xlsx", args{"start": "A1", "rows": rows{{"", nil, "c"}}}, args{"rows": rows{{nil, "below"}}}), "Sheet1!A1:C1, Sheet1!A2:B2")
	d.holds(d.read("a.xlsx"), "| | B | C |", "| 1 | 123456789012 | c | FALSE |", "| 2 | below |")
}

func TestValueThatMayBeOutOfDateIsNotShown(t *testing.T) {
	d := newDesk(t)
	d.withRows(`<row r="1"><c r="A1"><v>1</v></c><c><f t="shared" si="0" ref="B1:B2">A1+1</f><v>2</v></c><c><f t="array" ref="C1:C2">A1:A2*2</f><v>2</v></c><c><f>7</f><v>7</v></c></row>` +
		`<row><c><v>9</v></c><c><f t="shared" si="0"/><v>10</v></c><c><v>18</v></c><c><f>1+1</f><v>0</v></c></row><row><c r="C3"><v>5</v></c></row>`)
	d.edit("a.xlsx", args{"start": "A2", "rows": rows{{100}}})
	second := "| 2 | 100 | [Formula, not calculated: =A2+1] | | [Formula, not calculated: =1+1] |\n| 3 | | | 5 |"
	d.holds(d.read("a.xlsx"), "| 1 | 1 | 2 | [Formula for C1:C2, not calculated: =A1:A2*2] | 7 |", second)
	d.holds(d.call("office_read", "a.xlsx", args{"start": 2}), second)
}

func TestFormatHidesNoSignSizeOrDay(t *testing.T) {
	d := newDesk(t)
	in := func(value any, format string) args { return args{"value": value, "format": format} }
	d.edit("a.xlsx", args{"rows": rows{
		{args{"date": "09:05"}, args{"date": "2026-01-01"}, args{"date": "2026-01-01", "format": "dd.mm.yyyy"}},
		{in(-1234.5, "#,##0.00;[Red]#,##0.00"), in(1500, `[>=1000000]0.0,,"M";[>=1000]0.0,"K";0`), in(-2, "0.0;(0.0)")},
	}})
	d.edit("a.xlsx", args{"start": "A1", "rows": rows{{args{"date": "2026-05-01"}, args{"date": "14:30"}, args{"date": "2026-05-02"}}}})
	d.holds(d.read("a.xlsx"), "| 1 | 2026-05-01 | 14:30:00 | 02.05.2026 |\n| 2 | -1234.5 | 1500 | (2.0) |")
}

func TestCommentsSuperscriptsAndMergedCells(t *testing.T) {
	d := newDesk(t)
	book := excelize.NewFile()
	d.must(book.SetCellRichText("Sheet1", "A3", []excelize.RichTextRun{{Text: "10"}, {Text: "6", Font: &excelize.Font{VertAlign: "superscript"}}}))
	d.must(book.MergeCell("Sheet1", "A3", "C3"))
	for _, cell := range []string{"A1", "A3", "A9"} {
		d.must(book.AddComment("Sheet1", excelize.Comment{Cell: cell, Text: "on " + cell}))
	}
	d.must(book.SaveAs(d.dir + "/a.xlsx"))
	d.holds(d.read("a.xlsx"), "| 1 | [Comment: on A1] |\n| 3 | 10^6 [Comment: on A3] |\n| 9 | [Comment: on A9] |")
	d.fails("spreadsheet_write", "a.xlsx", args{"sheets": []args{{"start": "B3", "rows": rows{{1}}}}}, "merged into A3:C3")
	d.edit("a.xlsx", args{"start": "A3", "rows": rows{{1, ""}}})
}

func TestChangeLosesNothingElse(t *testing.T) {
	d := newDesk(t)
	d.withRows(`<row r="1" ht="40" odd="1"><c r="A1"><v>1</v></c><c r="B1"><f t="shared" si="0" ref="B1:B2">A1*2+$A$1&amp;"A1"</f><v>3</v></c><c r="C1"><f>A2+1</f><v>6</v></c></row>` +
		`<row><c><v>5</v></c><c><f t="shared" si="0"/><v>11</v></c><c><f>D2</f><v>9</v></c><c><f>SUM(B:B)</f><v>14</v></c></row>`)
	d.rezip("a.xlsx", map[string]string{"xl/vbaProject.bin": "macros"})
	before := d.unzip("a.xlsx")
	d.edit("a.xlsx", args{"start": "B1", "rows": rows{{7}}})
	after := d.unzip("a.xlsx")
	for part, content := range before {
		if after[part] != content && part != firstSheet && part != "xl/workbook.xml" {
			t.Errorf("%s has changed", part)
		}
	}
	d.holds(after[firstSheet], `<row r="1" ht="40" odd="1">`, `<c r="B1"><v>7</v></c><c r="C1"><f>A2+1</f><v>6</v></c>`,
		`<f>A2*2+$A$1&amp;&#34;A1&#34;</f><v>11</v>`, `<c><f>D2</f></c><c><f>SUM(B:B)</f></c>`, `<unknown keep="me"/>`)
	d.holds(after["xl/workbook.xml"], `</sheets><calcPr fullCalcOnLoad="1"/>`)
}

func TestSheetWithPrefixesAndDatesFrom1904(t *testing.T) {
	d := newDesk(t)
	d.withRows("")
	d.rezip("a.xlsx", map[string]string{
		firstSheet:        `<x:worksheet xmlns:x="x"><x:sheetData><x:row r = '2'><x:c r='B2'><x:v>4</x:v></x:c></x:row></x:sheetData></x:worksheet>`,
		"xl/workbook.xml": strings.Replace(d.unzip("a.xlsx")["xl/workbook.xml"], "<bookViews>", `<workbookPr date1904="1"/><bookViews>`, 1),
	})
	d.edit("a.xlsx", args{"rows": rows{{args{"date": "2026-03-31"}}}})
	d.holds(d.unzip("a.xlsx")[firstSheet], `<x:row r="3"><x:c r="A3" s="1"><x:v>44650</x:v></x:c></x:row>`)
	d.holds(d.read("a.xlsx"), "| 2 | | 4 |\n| 3 | 2026-03-31 | |")
}

func TestBadChangeKeepsTheWorkbook(t *testing.T) {
	d := newDesk(t)
	d.withRows(`<row r="1"><c r="A1"><f t="array" ref="A1:A2">{1;2}</f><v>1</v></c></row><row r="2"><c r="A2"><v>2</v></c></row>`)
	before := d.get("a.xlsx")
	one := func(cell any) args { return args{"rows": rows{{cell}}} }
	for reason, change := range map[string]args{
		"one formula fills A1:A2": {"start": "A2", "rows": rows{{1}}}, "can't be named": {"name": "a/b"}, "start must be": {"start": "7"},
		"only 1048576 rows": {"start": "A1048576", "rows": rows{{1}, {2}}}, "isn't a date": one(args{"date": "31/03/2026"}),
		"no dates before": one(args{"date": "1850-01-01"}), "isn't closed": one(args{"formula": "SUM(A1"}), "commas": one(args{"formula": "IF(A1;1;2)"}),
		"must have one of": one(args{"sum": "A1"}), "as text, in quotes": one(json.Number("4111111111111111")),
		"several values": one(args{"formula": "SORT(B1:B3)"}), "only one cell": one(args{"formula": "SUM(B1)*(B1:B3)"}), "LET can't": one(args{"formula": "LET(x,1,x)"}),
		"can't hold a list": one(rows{}), "at most 32767": one(strings.Repeat("a", 32768)),
	} {
		d.fails("spreadsheet_write", "a.xlsx", args{"sheets": []args{one("fine"), change}}, reason)
	}
	if !bytes.Equal(d.get("a.xlsx"), before) {
		t.Error("the file has changed")
	}
}
