// Package pdftext reads the text of PDFs, and draws their pages, with PDFium compiled to WebAssembly.
package pdftext

import (
	"context"
	"errors"
	"fmt"
	"image"
	"image/draw"
	"io"
	"runtime"
	"sync"
	"time"

	"github.com/klippa-app/go-pdfium"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
)

const (
	// MaxSize is the largest file. Only the parts that a page needs are read.
	MaxSize = 1 << 30

	maxMemoryMB = 512
	// maxOpen documents are open at once, and further ones wait.
	maxOpen = 4
	// readingTime is for opening a document, and for each page's text.
	readingTime, drawingTime = 10 * time.Second, 40 * time.Second
)

var (
	errEncrypted = errors.New("the PDF is encrypted, and needs a password; save a copy without one")
	errDamaged   = errors.New("the PDF is damaged or incomplete")
	errSlow      = errors.New("the PDF is damaged, or too complex to be read in time")
	errGreedy    = fmt.Errorf("the PDF is damaged, or needs over %d MB of memory", maxMemoryMB)
)

// Engine opens documents. It is safe for concurrent use.
type Engine struct{ pool func() (pdfium.Pool, error) }

// NewEngine does no work yet. The first [Engine.Open] compiles PDFium, which takes seconds
// unless it finds the compiled code in cacheDir, a private folder.
func NewEngine(cacheDir string) *Engine {
	return &Engine{sync.OnceValues(func() (pdfium.Pool, error) { return compile(cacheDir) })}
}

func compile(cacheDir string) (pdfium.Pool, error) {
	runtime.SetDefaultGOMAXPROCS() // The host starts a plugin with one.
	cache, err := wazero.NewCompilationCacheWithDir(cacheDir)
	if err != nil {
		return nil, err
	}
	const pagesPerMB = 16
	return webassembly.Init(webassembly.Config{
		Context:  experimental.WithCompilationWorkers(context.Background(), runtime.GOMAXPROCS(0)),
		MaxTotal: maxOpen,
		FSConfig: wazero.NewFSConfig(), // The default is every file.
		Stdout:   io.Discard,
		Stderr:   io.Discard,
		RuntimeConfig: wazero.NewRuntimeConfig().
			WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
			WithCompilationCache(cache).
			WithMemoryLimitPages(maxMemoryMB * pagesPerMB).
			WithCloseOnContextDone(true),
	})
}

// Document is an open PDF, in a PDFium of its own. It is not for concurrent use.
type Document struct {
	// Pages is how many it has.
	Pages int

	pdfium pdfium.Pdfium
	ref    references.FPDF_DOCUMENT
	// end stops or closes PDFium, whichever is asked for first.
	end sync.Once
}

// Open reads from the file until the document is closed.
func (e *Engine) Open(ctx context.Context, file io.ReaderAt, size int64) (*Document, error) {
	if size == 0 {
		return nil, errDamaged
	} else if size > MaxSize {
		return nil, fmt.Errorf("the PDF is over %d MB", MaxSize>>20)
	}
	pool, err := e.pool()
	if err != nil {
		return nil, fmt.Errorf("PDFium can't start: %w", err)
	}
	d := &Document{}
	if d.pdfium, err = pool.GetInstanceWithContext(ctx); err != nil {
		return nil, err
	}
	err = d.guard(ctx, readingTime, func() error {
		opened, err := d.pdfium.OpenDocument(&requests.OpenDocument{FileReader: io.NewSectionReader(file, 0, size), FileReaderSize: size})
		if err != nil {
			return err
		}
		d.ref = opened.Document
		count, err := d.pdfium.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: d.ref})
		if err == nil {
			d.Pages = count.PageCount
		}
		return err
	})
	if err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

// Close frees the document's memory.
func (d *Document) Close() { d.end.Do(func() { _ = d.pdfium.Close() }) }

// Text gives a page, counted from 1, as lines with Markdown's marks for headings, tables and links.
// It is empty if the page has no text, as with a scan.
func (d *Document) Text(ctx context.Context, number int) (text string, err error) {
	err = d.onPage(ctx, number, readingTime, func(at requests.Page) error {
		p := page{pdfium: d.pdfium, document: d.ref, at: at}
		text = p.read()
		return p.err
	})
	return text, err
}

// Draw gives a page, counted from 1, as a picture whose longer side has that many pixels.
func (d *Document) Draw(ctx context.Context, number, pixels int) (picture *image.RGBA, err error) {
	err = d.onPage(ctx, number, drawingTime, func(at requests.Page) error {
		drawn, err := d.pdfium.RenderPageInPixels(&requests.RenderPageInPixels{Page: at, Width: pixels, Height: pixels, RenderForm: true})
		if err != nil {
			return err
		}
		defer drawn.Cleanup()
		picture = image.NewRGBA(drawn.Result.RenderedImage.Bounds())
		draw.Draw(picture, picture.Rect, image.White, image.Point{}, draw.Src)
		draw.Draw(picture, picture.Rect, drawn.Result.RenderedImage, image.Point{}, draw.Over)
		return nil
	})
	return picture, err
}

func (d *Document) onPage(ctx context.Context, number int, patience time.Duration, work func(requests.Page) error) error {
	if number < 1 || number > d.Pages {
		return fmt.Errorf("there is no page %d: the last is %d", number, d.Pages)
	}
	at := requests.Page{ByIndex: &requests.PageByIndex{Document: d.ref, Index: number - 1}}
	if err := d.guard(ctx, patience, func() error { return work(at) }); err != nil {
		return fmt.Errorf("page %d: %w", number, err)
	}
	return nil
}

// guard stops work that takes too long, after which the document is of no more use, and puts errors into words.
func (d *Document) guard(ctx context.Context, patience time.Duration, work func() error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, errSlow)
	defer cancel()
	stop := context.AfterFunc(ctx, func() { d.end.Do(func() { _ = d.pdfium.Kill() }) })
	err := work()
	switch {
	case !stop():
		return context.Cause(ctx)
	case err == nil:
		return nil
	case errors.Is(err, pdferrors.ErrPassword), errors.Is(err, pdferrors.ErrSecurity):
		return errEncrypted
	case errors.Is(err, pdferrors.ErrFormat), errors.Is(err, pdferrors.ErrFile), errors.Is(err, pdferrors.ErrPage):
		return errDamaged
	default: // PDFium aborts when it runs out of memory.
		return errGreedy
	}
}
