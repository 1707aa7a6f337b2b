package picture

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/reef/reef/proto/dial"
)

const (
	fetchTimeout = time.Minute
	maxRedirects = 5
)

// Fetcher gets images from the web.
type Fetcher struct {
	dial.Router
	// Clear is asked about the address of each redirect.
	Clear func(address string) error
}

// Fetch reads a URL, up to one byte past the limit.
func (f Fetcher) Fetch(ctx context.Context, address string, limit int) ([]byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, fetchTimeout, errors.New("fetching it took over a minute"))
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	request.Header.Set("Accept", "image/png, image/jpeg, image/webp, image/gif, image/bmp, */*;q=0.1")
	request.Header.Set("User-Agent", "Reef")
	transport := f.Transport(&http.Transport{DisableKeepAlives: true, MaxResponseHeaderBytes: 256 << 10})
	response, err := (&http.Client{Transport: transport, CheckRedirect: f.redirect}).Do(request)
	if err != nil {
		return nil, errors.Unwrap(err) // Without the URL, which may hold a token.
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the server answered %d", response.StatusCode)
	}
	return io.ReadAll(io.LimitReader(response.Body, int64(limit)+1))
}

func (f Fetcher) redirect(next *http.Request, via []*http.Request) error {
	if len(via) > maxRedirects {
		return fmt.Errorf("it was redirected more than %d times", maxRedirects)
	}
	next.Header.Del("Referer")
	return f.Clear(next.URL.String())
}
