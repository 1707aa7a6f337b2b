package datasheet

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/reef/reef/plugins/internal/hardware/datasheets"
	"github.com/reef/reef/plugins/internal/pdftext"
	"github.com/reef/reef/proto/system"
)

// patience is how long one search spends on new PDFs. A shelf of manuals can take longer than a tool may.
const patience = 45 * time.Second

// library reads sheets, and keeps the text of PDFs in a folder.
type library struct {
	engine *pdftext.Engine
	dir    string
	mu     sync.Mutex
}

// extract is as much of a PDF's text as has been read.
type extract struct {
	// Stamp changes with the file.
	Stamp string
	Pages []string
	Whole bool
	// Skipped are the numbers of the pages that couldn't be read.
	Skipped []int
}

// read gives the sheets to a ranking. Its notes say which of them it couldn't read in full.
func (l *library) read(ctx context.Context, found []datasheets.Sheet, r *ranking) (aliases []datasheets.Alias, notes []string) {
	until := time.Now().Add(patience)
	for _, sheet := range found {
		var err error
		if sheet.IsPDF() {
			var pages []string
			pages, err = l.pages(ctx, sheet, until)
			for i, text := range pages {
				r.add(sheet.Name, i+1, text)
			}
		} else {
			var text string
			text, err = sheet.Text()
			r.add(sheet.Name, 0, text)
			aliases = append(aliases, datasheets.ParseAliases(sheet.Name, text)...)
		}
		if err != nil {
			notes = append(notes, fmt.Sprintf("Not searched in full: %s: %v.", sheet.Name, err))
		}
	}
	return aliases, notes
}

func extractName(sheet datasheets.Sheet) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(sheet.Path.String())))
}

// pages gives those that it has, even with an error.
func (l *library) pages(ctx context.Context, sheet datasheets.Sheet, until time.Time) ([]string, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	file, err := sheet.Path.Open()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	var e extract
	path, stamp := filepath.Join(l.dir, extractName(sheet)), fmt.Sprint(info.Size(), info.ModTime().UnixNano())
	if data, err := os.ReadFile(path); err != nil || json.Unmarshal(data, &e) != nil || e.Stamp != stamp {
		e = extract{Stamp: stamp}
	}
	if !e.Whole {
		for err == nil && !e.Whole {
			err = l.readOn(ctx, &e, file, info.Size(), until)
		}
		data, _ := json.Marshal(e) // It holds nothing that could fail.
		err = errors.Join(err, os.MkdirAll(l.dir, 0o700), system.WriteFile(path, data, 0o600))
	}
	if err == nil && len(e.Skipped) > 0 {
		err = fmt.Errorf("the pages %v are damaged or too complex", e.Skipped)
	} else if err == nil && strings.TrimSpace(strings.Join(e.Pages, "")) == "" {
		err = errors.New("it has no text, as with a scan")
	}
	return e.Pages, err
}

// readOn stops after a page that fails, since that may have ended the PDFium that has the document.
func (l *library) readOn(ctx context.Context, e *extract, file *os.File, size int64, until time.Time) error {
	errUnfinished := errors.New("it is still being read; search again to go on")
	if time.Now().After(until) {
		return errUnfinished
	}
	document, err := l.engine.Open(ctx, file, size)
	if err != nil {
		return err
	}
	defer document.Close()
	for len(e.Pages) < document.Pages {
		if time.Now().After(until) {
			return errUnfinished
		}
		text, err := document.Text(ctx, len(e.Pages)+1)
		if ctx.Err() != nil {
			return ctx.Err()
		} else if e.Pages = append(e.Pages, text); err != nil {
			e.Skipped = append(e.Skipped, len(e.Pages))
			return nil
		}
	}
	e.Whole = true
	return nil
}

// prune deletes the text of PDFs that are gone.
func (l *library) prune(found []datasheets.Sheet) {
	l.mu.Lock()
	defer l.mu.Unlock()
	wanted := map[string]bool{}
	for _, sheet := range found {
		wanted[extractName(sheet)] = true
	}
	entries, _ := os.ReadDir(l.dir) // There is none until a PDF has been read.
	for _, entry := range entries {
		if !wanted[entry.Name()] {
			_ = os.Remove(filepath.Join(l.dir, entry.Name()))
		}
	}
}
