package main

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/reef/reef/plugins/internal/pdftext"
	"github.com/reef/reef/plugins/skill/documents/internal/picture"
	"github.com/reef/reef/sdk"
)

const (
	defaultChars = 50000
	// A call ends after so many pages or so long, even if they had too little text to fill it.
	maxPages    = 100
	readingTime = 20 * time.Second
)

type pdfArguments struct {
	Path     sdk.Path `json:"path"`
	Page     int      `json:"page,omitempty" jsonschema:"First page; -1 is the last"`
	Picture  bool     `json:"picture,omitempty" jsonschema:"Show that one page as a picture too"`
	MaxChars int      `json:"max_chars,omitempty" default:"50000" min:"1"`
	Skip     int      `json:"skip,omitempty" min:"0" jsonschema:"Only as a result tells you"`
}

func (s *skill) readPDF(ctx context.Context, call *sdk.Call, args pdfArguments) (string, error) {
	out := &pager{limit: min(call.MaxOutput, cmp.Or(args.MaxChars, defaultChars)), skip: max(0, args.Skip), argument: "page"}
	return s.read(ctx, call, request{path: args.Path, start: args.Page, picture: args.Picture}, out)
}

func (s *skill) pages(ctx context.Context, call *sdk.Call, file *source, req request, out *pager) error {
	pdf, err := s.pdfs.Open(ctx, file, file.Size())
	if err != nil {
		return err
	}
	defer pdf.Close()
	start, err := first(req.start, pdf.Pages, "page")
	if err != nil {
		return err
	}
	last, began := pdf.Pages, time.Now()
	if req.picture {
		last = start
		if err := showPage(ctx, call, pdf, start); err != nil {
			return err
		}
	}
	for page := start; page <= last; page++ {
		if page-start == maxPages || page > start && time.Since(began) > readingTime {
			out.stopBefore(page)
			break
		}
		text, err := pdf.Text(ctx, page)
		if err != nil && page == start {
			return err
		} else if err != nil { // The pages before it are good, and the next call says what is wrong.
			out.stopBefore(page)
			break
		}
		if text == "" && !req.picture {
			text = "This page has no text, and may be a scan. To see it, call pdf_read with its page and picture set."
		}
		if !out.add(page, fmt.Sprintf("[Page %d of %d]\n%s\n\n", page, pdf.Pages, text)) {
			break
		}
	}
	return nil
}

func showPage(ctx context.Context, call *sdk.Call, pdf *pdftext.Document, page int) error {
	pixels, err := pdf.Draw(ctx, page, shownSide)
	if err != nil {
		return err
	}
	shown, err := picture.Encode(pixels, shownSize)
	if err == nil {
		call.Show("image/"+shown.Format, shown.Data)
	}
	return err
}
