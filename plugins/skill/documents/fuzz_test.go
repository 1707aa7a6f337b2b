package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/reef/reef/plugins/skill/documents/internal/flow"
	"github.com/reef/reef/plugins/skill/documents/internal/ooxml"
	"github.com/reef/reef/plugins/skill/documents/internal/picture"
	"github.com/reef/reef/plugins/skill/documents/internal/sheets"
	"github.com/reef/reef/plugins/skill/documents/internal/slides"
	"github.com/reef/reef/plugins/skill/documents/internal/word"
)

const fuzzedMarkdown = "# A\n\n1. **b** [c](https://x.test)\n   - `d`\n\n> e\n\n|f|g|\n|-|-:|\n|h|ش|\n\n## I\n\n```\nj\n```"

func noPictures(string) (*picture.Picture, error) { return nil, errors.New("there is none") }

func openPackage(tb testing.TB, file []byte) *ooxml.Package {
	p, err := ooxml.Open(tb.Context(), bytes.NewReader(file), int64(len(file)))
	if err != nil {
		tb.Fatal(err)
	}
	return p
}

func textOfOffice(tb testing.TB, file []byte) (string, error) {
	p, out := openPackage(tb, file), &pager{limit: 1 << 16}
	var err error
	switch main, kind := p.Main(); kind {
	case "document":
		text, err := word.Read(p, main)
		return text, cmp.Or(p.Err(), err)
	case "presentation":
		err = readSlides(slides.Open(p, main), 1, out)
	default:
		err = readSheets(sheets.Open(p, main), request{start: 1}, out)
	}
	return out.String(), cmp.Or(p.Err(), err)
}

// writeOffice gives a DOCX and a PPTX, unless the Markdown is refused.
func writeOffice(markdown string) (files [][]byte) {
	blocks, err := flow.Parse(markdown, noPictures)
	if err != nil {
		return nil
	}
	if document, err := word.Write(blocks, 595, 842); err == nil {
		files = append(files, document)
	}
	if deck, _, err := slides.Write(blocks); err == nil {
		files = append(files, deck)
	}
	return files
}

func editBook(tb testing.TB, file []byte) ([]byte, error) {
	p := openPackage(tb, file)
	main, _ := p.Main()
	var changes []sheets.Change
	if err := json.Unmarshal([]byte(`[{"start": "A2", "header": true, "rows": [["marker", {"date": "2027-01-02"}], [1, {"formula": "A3+1"}]]}]`), &changes); err != nil {
		tb.Fatal(err)
	}
	file, _, err := sheets.Open(p, main).Edit(changes)
	return file, err
}

func FuzzWrittenFilesOpen(f *testing.F) {
	f.Add(fuzzedMarkdown)
	f.Fuzz(func(t *testing.T, markdown string) {
		for _, file := range writeOffice(strings.ToValidUTF8(markdown, "")) {
			if _, err := textOfOffice(t, file); err != nil {
				t.Fatal(err)
			}
		}
	})
}

// One part of a sound file is replaced, since the archive's checksums would stop any other change.
func FuzzOfficePart(f *testing.F) {
	blank, _ := sheets.Blank("")
	book, err := editBook(f, blank)
	if err != nil {
		f.Fatal(err)
	}
	files := append(writeOffice(fuzzedMarkdown), book)
	parts := []struct {
		file int
		name string
	}{
		{0, "word/document.xml"},
		{0, "word/numbering.xml"},
		{0, "word/styles.xml"},
		{1, "ppt/slides/slide1.xml"},
		{1, "ppt/presentation.xml"},
		{2, "xl/worksheets/sheet1.xml"},
		{2, "xl/styles.xml"},
		{2, "xl/workbook.xml"},
	}
	for i, part := range parts {
		f.Add(uint8(i), openPackage(f, files[part.file]).Bytes(part.name))
	}
	f.Fuzz(func(t *testing.T, which uint8, content []byte) {
		part := parts[int(which)%len(parts)]
		file, err := openPackage(t, files[part.file]).With(map[string][]byte{part.name: content})
		if err != nil {
			t.Fatal(err)
		}
		if text, err := textOfOffice(t, file); err == nil && utf8.Valid(content) && !utf8.ValidString(text) {
			t.Fatalf("got %q", text)
		}
		if part.file == 2 {
			_, _ = editBook(t, file)
		}
	})
}
