package main

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"sync"

	"github.com/reef/reef/plugins/internal/clip"
	"github.com/reef/reef/plugins/skill/documents/internal/ooxml"
	"github.com/reef/reef/plugins/skill/documents/internal/sheets"
	"github.com/reef/reef/plugins/skill/documents/internal/slides"
	"github.com/reef/reef/plugins/skill/documents/internal/word"
	"github.com/reef/reef/sdk"
)

type officeArguments struct {
	Path  sdk.Path `json:"path"`
	Start int      `json:"start,omitempty" jsonschema:"First line, slide or row; -10 gives the last ten"`
	Sheet string   `json:"sheet,omitempty" jsonschema:"Name of the sheet to start at"`
	Skip  int      `json:"skip,omitempty" min:"0" jsonschema:"Only as a result tells you"`
}

// request is what either tool asks for. Each reads all four kinds, since a file's name may mislead.
type request struct {
	path    sdk.Path
	start   int
	sheet   string
	picture bool
}

func (s *skill) readOffice(ctx context.Context, call *sdk.Call, args officeArguments) (string, error) {
	out := &pager{limit: call.MaxOutput, skip: max(0, args.Skip), argument: "start"}
	return s.read(ctx, call, request{path: args.Path, start: args.Start, sheet: args.Sheet}, out)
}

func (s *skill) read(ctx context.Context, call *sdk.Call, req request, out *pager) (string, error) {
	file, err := open(req.path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	if file.isPDF() {
		err = s.pages(ctx, call, file, req, out)
	} else {
		err = s.office(ctx, file, req, out)
	}
	return out.String(), named(req.path, err)
}

func (s *skill) office(ctx context.Context, file *source, req request, out *pager) error {
	p, main, kind, err := file.office(ctx)
	if err != nil {
		return err
	}
	switch kind {
	case "document":
		err = s.lines(p, main, file, req.start, out)
	case "presentation":
		err = readSlides(slides.Open(p, main), req.start, out)
	default:
		err = readSheets(sheets.Open(p, main), req, out)
	}
	return cmp.Or(p.Err(), err)
}

// memo keeps the last DOCX as Markdown. Its lists' numbers depend on all that comes before, so each part would cost as much as the whole.
type memo struct {
	sync.Mutex
	file  fs.FileInfo
	lines []string
}

func (s *skill) lines(p *ooxml.Package, main string, file *source, start int, out *pager) error {
	m := &s.lastRead
	m.Lock()
	defer m.Unlock()
	if !file.isUnchangedSince(m.file) {
		text, err := word.Read(p, main)
		if err != nil {
			return err
		}
		m.file, m.lines = file.info, strings.Split(cmp.Or(text, "The document has no text."), "\n")
	}
	start, err := first(start, len(m.lines), "line")
	for n := start; err == nil && n <= len(m.lines) && out.add(n, m.lines[n-1]+"\n"); {
		n++
	}
	return err
}

func readSlides(deck *slides.Deck, start int, out *pager) error {
	start, err := first(start, len(deck.Slides), "slide")
	if err != nil {
		return err
	} else if len(deck.Slides) == 0 {
		out.add(1, "The presentation has no slides.")
	}
	for n := start; n <= len(deck.Slides); n++ {
		if text, err := deck.Read(n); err != nil || !out.add(n, text+"\n\n") {
			return err
		}
	}
	return nil
}

// readSheets goes on into the following sheets while there is room, unless rows were counted from the end.
func readSheets(book *sheets.Book, req request, out *pager) error {
	names := make([]string, len(book.Sheets))
	for i, sheet := range book.Sheets {
		names[i] = strconv.Quote(sheet.Name)
	}
	list, from := clip.Lines(strings.Join(names, ", "), out.limit/8), 0
	if req.sheet != "" {
		if from = book.Index(req.sheet); from < 0 {
			return fmt.Errorf("it has no sheet %q, only %s", req.sheet, list)
		}
	}
	if len(names) > 1 {
		out.text.WriteString("Sheets: " + list + "\n")
	}
	for i, start := from, req.start; i < len(names); i, start = i+1, 1 {
		sheet := book.Sheets[i]
		if start < 0 {
			start = book.LastRow(sheet) + 1 + start
		}
		head, rows := book.Read(sheet, start, out.room()+out.skip)
		out.head, out.argument = ooxml.If(out.text.Len() > 0, "\n")+head, "office_read, sheet "+names[i]+" and start"
		for number, row := range rows {
			if !out.add(number, row) {
				return nil
			}
		}
		if out.head != "" && !out.add(1, "No cells"+ooxml.If(start > 1, fmt.Sprint(" from row ", start))+".\n") || req.start < 0 {
			break
		}
	}
	return nil
}
