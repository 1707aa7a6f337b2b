package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/reef/reef/plugins/internal/pdftext"
	"github.com/reef/reef/sdk"
)

// tool calls one in this process, so that its memory is counted.
func tool[A any](d *desk, run func(context.Context, *sdk.Call, A) (string, error), name string, more args) func() {
	encoded, err := json.Marshal(d.at(name, more))
	d.must(err)
	call := sdk.Call{Env: sdk.Env{DataDir: dataDir(d)}, MaxOutput: 32 << 10}
	return func() {
		var decoded A
		d.must(json.Unmarshal(encoded, &decoded))
		fresh := call
		_, err := run(d.Context(), &fresh, decoded)
		d.must(err)
	}
}

func measure(b *testing.B, name string, work func()) {
	b.Run(name, func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			work()
		}
	})
}

// pagesOf is Markdown for about that many pages.
func pagesOf(count int) string {
	var all strings.Builder
	for i := range count {
		fmt.Fprintf(&all, "## Chapter %d\n\n| Fish | Seen |\n|---|---|\n| Goby | %[1]d |\n\n", i)
		for j := range 7 {
			fmt.Fprintf(&all, "%sIt is **number %d**.\n\n", strings.Repeat("The quick brown wrasse swims over the lazy goby. ", 8), i*j*7919)
		}
	}
	return all.String()
}

func BenchmarkDocument(b *testing.B) {
	d, s := &desk{TB: b, dir: b.TempDir()}, &skill{pdfs: pdftext.NewEngine(dataDir(b) + "/pdfium")}
	for _, pages := range []int{50, 500} {
		for _, format := range []string{"pdf", "docx", "pptx"} {
			name := fmt.Sprint(pages, ".", format)
			write, read := tool(d, writeDocument, name, args{"content": pagesOf(pages)}), tool(d, s.readOffice, name, args{"start": -1})
			write()
			read()
			measure(b, "write/"+name, write)
			measure(b, "last/"+name, func() { s.lastRead.file = nil; read() })
			measure(b, "first/"+name, tool(d, s.readOffice, name, nil))
		}
	}
}

func BenchmarkSheet(b *testing.B) {
	d, s := &desk{TB: b, dir: b.TempDir()}, &skill{}
	for _, count := range []int{10_000, 100_000} {
		name, cells := fmt.Sprint(count, ".xlsx"), make(rows, count)
		for i := range cells {
			cells[i] = []any{i, fmt.Sprint("fish ", i*7919), float64(i) / 8, args{"date": "2026-03-31"}, i%2 == 0, "reef", i * 31, "north"}
		}
		write := tool(d, s.writeSpreadsheet, name, args{"replace": true, "sheets": []args{{"rows": cells}}})
		write()
		measure(b, "write/"+name, write)
		measure(b, "first/"+name, tool(d, s.readOffice, name, nil))
		measure(b, "last/"+name, tool(d, s.readOffice, name, args{"start": count - 10}))
		measure(b, "last-by-excelize/"+name, func() {
			book, err := excelize.OpenFile(d.dir + "/" + name)
			d.must(err)
			all, err := book.Rows("Sheet1")
			d.must(err)
			for range count {
				all.Next()
			}
			_, err = all.Columns()
			d.must(errors.Join(err, all.Close(), book.Close()))
		})
		measure(b, "change/"+name, tool(d, s.writeSpreadsheet, name, args{"sheets": []args{{"start": "B5", "rows": rows{{1}}}}}))
		scattered := make([]args, 500)
		for i := range scattered {
			scattered[i] = args{"start": fmt.Sprint("B", 1+i*count/len(scattered)), "rows": rows{{1}}}
		}
		measure(b, "change-500/"+name, tool(d, s.writeSpreadsheet, name, args{"sheets": scattered}))
	}
}

func BenchmarkImage(b *testing.B) {
	d := &desk{TB: b, dir: b.TempDir()}
	for _, width := range []int{2000, 8000} {
		name := fmt.Sprint(width, ".jpg")
		d.put(name, gradient(d, "jpeg", width, width*3/4))
		measure(b, name, tool(d, describeImage, name, nil))
	}
}
