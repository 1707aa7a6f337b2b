package chrome

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
)

// maxSide is the most pixels that models take on one side of an image.
const maxSide = 8000

// Navigate returns once the address has answered.
func (p Page) Navigate(ctx context.Context, address string) error {
	result, err := call(ctx, p.root, page.Navigate, page.NavigateParams{URL: address})
	// For an error's status with an empty body, the status is the better report.
	if err == nil && result.ErrorText != "" && !result.IsDownload && result.ErrorText != "net::ERR_HTTP_RESPONSE_CODE_FAILURE" {
		return fmt.Errorf("the page didn't load: %s", result.ErrorText)
	}
	return err
}

// Back goes to the page before this one.
func (p Page) Back(ctx context.Context) error {
	history, err := call(ctx, p.root, page.GetNavigationHistory, cdp.Empty{})
	if err != nil {
		return err
	}
	i := history.CurrentIndex - 1
	if i < 0 || history.Entries[i].URL == "about:blank" {
		return errors.New("this tab has no earlier page")
	}
	return do(ctx, p.root, page.NavigateToHistoryEntry, page.NavigateToHistoryEntryParams{EntryID: history.Entries[i].ID})
}

// Answer closes the open dialog. The text is for one that prompts.
func (p Page) Answer(ctx context.Context, accept bool, text string) error {
	var open *dialog
	if p.locked(func() { open, p.dialog = p.dialog, nil }); open == nil {
		return errors.New("no dialog is open")
	}
	return do(ctx, open.from, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: accept, PromptText: text})
}

// Text is the page's, and then that of its frames.
func (p Page) Text(ctx context.Context) (string, error) {
	frames, err := p.frames(ctx)
	if err != nil {
		return "", err
	}
	var parts []string
	for i, f := range frames {
		var text string
		if err := f.run(ctx, "text", &text); err != nil && i == 0 {
			return "", err
		} else if text != "" {
			parts = append(parts, text)
		}
	}
	return strings.Join(parts, "\n\n[frame]\n"), context.Cause(ctx)
}

// Screenshot returns a PNG of what is in view, or of the whole page.
func (p Page) Screenshot(ctx context.Context, whole bool) ([]byte, error) {
	if _, refusal := p.judgeFrames(ctx); refusal != nil {
		return nil, fmt.Errorf("the picture would have a frame that can't be shown: %w", refusal)
	}
	var params page.CaptureScreenshotParams
	if whole {
		metrics, err := call(ctx, p.root, page.GetLayoutMetrics, cdp.Empty{})
		if err != nil {
			return nil, err
		}
		size := metrics.CSSContentSize
		params.CaptureBeyondViewport, params.Clip = new(true), &page.Viewport{Width: min(size.Width, maxSide), Height: min(size.Height, maxSide), Scale: 1}
		if size.Height > maxSide {
			p.locked(func() {
				p.window.note("This is the top %d of %.0f pixels; scroll to see the rest.", maxSide, size.Height)
			})
		}
	}
	shot, err := call(ctx, p.root, page.CaptureScreenshot, params)
	return shot.Data, err
}

// Scroll moves the nearest part around an element that can move, and says where that now stands.
// Without an element, it is the page or else whatever is in its middle.
func (p Page) Scroll(ctx context.Context, around *Element, x, y int) (position string, err error) {
	run := frame{p.root, cdp.FrameID(p.id)}.run
	if around != nil {
		run = around.run
	}
	err = run(ctx, "scroll", &position, x, y)
	return position, err
}
