// Package web holds what the web tools share: downloads, their text, and results in parts.
package web

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/reef/reef/sdk"
	"github.com/reef/reef/sdk/netguard"
)

const (
	// UserAgent has the form that sites expect of a program which isn't a browser.
	UserAgent = "Mozilla/5.0 (compatible; Reef)"
	// MaxDownload is the most of a page or a feed that is read, after decompression.
	MaxDownload = 16 << 20

	sniffed = 1024
)

// Document is a server's answer.
type Document struct {
	// URL is where the redirects led.
	URL    *url.URL
	Status int
	Header http.Header
	// MediaType is the declared one or, where that says nothing, what the content looks like.
	MediaType string
	// Binary says that it isn't text, and so wasn't read.
	Binary bool
	// Text is in UTF-8.
	Text []byte
	// Cut says that it was longer than the limit.
	Cut bool
}

// Get downloads an address that the policy has passed, and follows the redirects that it passes.
// The clock stops while the owner is asked about one.
func Get(ctx context.Context, guard *netguard.Guard, host sdk.HostClient, address, accept string, limit, timeoutSecs int) (*Document, error) {
	client := guard.Client(ctx, host)
	ctx, clock, stop := startClock(ctx, timeoutSecs)
	defer stop()
	check := client.CheckRedirect
	client.CheckRedirect = func(next *http.Request, via []*http.Request) error {
		defer clock.pause()()
		return check(next, via)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	request.Header = http.Header{"Accept": {accept}, "User-Agent": {UserAgent}}
	return Do(client, request, limit)
}

// Do sends a request, and reads up to limit bytes of the answer, whatever its status.
func Do(client *http.Client, request *http.Request, limit int) (*Document, error) {
	response, err := client.Do(request) //nolint:gosec // The client is a guard's.
	if err != nil {
		return nil, cause(request.Context(), errors.Unwrap(err)) // Without the URL, which may hold a token.
	}
	defer response.Body.Close()
	d := &Document{URL: response.Request.URL, Status: response.StatusCode, Header: response.Header}
	if err := d.read(response.Body, limit); err != nil {
		return nil, fmt.Errorf("the server answered %s, but its content broke off: %w", d.StatusLine(), cause(request.Context(), err))
	}
	return d, nil
}

func (d *Document) read(body io.Reader, limit int) error {
	var content bytes.Buffer
	body = io.LimitReader(body, int64(limit)+1)
	if _, err := content.ReadFrom(io.LimitReader(body, sniffed)); err != nil {
		return err
	}
	if d.MediaType, d.Binary = kindOf(d.Header, content.Bytes()); d.Binary {
		return nil
	}
	if _, err := content.ReadFrom(body); err != nil {
		return err
	}
	d.Cut = content.Len() > limit
	d.Text = decode(content.Bytes()[:min(content.Len(), limit)], d.Header.Get("Content-Type"), d.Cut)
	return nil
}

// StatusLine is such as "404 Not Found".
func (d *Document) StatusLine() string { return fmt.Sprint(d.Status, " ", http.StatusText(d.Status)) }

// IsHTML reports whether it is a page.
func (d *Document) IsHTML() bool {
	return d.MediaType == "text/html" || d.MediaType == "application/xhtml+xml"
}

// Within gives a context that ends after a setting's seconds, with a cause that says so.
func Within(ctx context.Context, timeoutSecs int) (context.Context, func()) {
	ctx, _, stop := startClock(ctx, timeoutSecs)
	return ctx, stop
}

type clock struct {
	timer *time.Timer
	ends  time.Time
}

func startClock(ctx context.Context, seconds int) (_ context.Context, _ *clock, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	limit := time.Duration(seconds) * time.Second
	timer := time.AfterFunc(limit, func() { cancel(fmt.Errorf("it took over %s", limit)) })
	return ctx, &clock{timer, time.Now().Add(limit)}, func() {
		timer.Stop()
		cancel(nil)
	}
}

func (c *clock) pause() (resume func()) {
	c.timer.Stop()
	left := time.Until(c.ends)
	return func() {
		c.ends = time.Now().Add(left)
		c.timer.Reset(left)
	}
}

// cause prefers the reason for which a context ended.
func cause(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}
