package tunnel

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/reef/reef/plugins/internal/attached"
	"github.com/reef/reef/proto/pause"
	"github.com/reef/reef/sdk"
)

// longestLine is room for cloudflared's list of routes. A longer line is read as several.
const longestLine = 256 << 10

// run sends the URL to found, once, and returns why the program ended.
func (t *tunnel) run(ctx context.Context, p *program, found chan<- string, said *lastWords) error {
	output, err := attached.Start(ctx, t.env.Host, p.Server)
	if err != nil {
		return err
	}
	scan := p.scan
	if scan == nil {
		found <- p.url
	}
	for lines := bufio.NewReaderSize(output, longestLine); ; {
		raw, _, err := lines.ReadLine()
		if status.Code(err) == codes.NotFound {
			return fmt.Errorf("%s; %s", sdk.ErrorText(err), p.ifMissing)
		} else if err != nil {
			return fmt.Errorf("%s: %s%s", p.Argv[0], strings.TrimSuffix(sdk.ErrorText(err), "."), said)
		}
		line := strings.TrimSpace(string(raw))
		t.env.Log.Debug(line)
		said.add(line)
		if scan == nil {
			continue
		}
		if address, err := scan(line); err != nil {
			return err
		} else if address != "" {
			found <- address
			scan = nil
		}
	}
}

// lastWords are a program's last few lines, which usually say what went wrong.
type lastWords struct {
	mu    sync.Mutex
	lines []string
}

func (w *lastWords) add(line string) {
	const most, longest = 4, 400
	if line == "" || line == "ERROR:" { // ngrok spaces its complaints with those.
		return
	}
	if len(line) > longest { // Cutting between words leaves no part of a secret, which couldn't be masked.
		line = line[:strings.LastIndexAny(line[:longest], ` "`)+1] + "…"
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.lines = append(slices.Delete(w.lines, 0, max(0, len(w.lines)-most+1)), strings.ToValidUTF8(line, "?"))
}

// String continues a sentence.
func (w *lastWords) String() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.lines) == 0 {
		return ""
	}
	return ". It said: " + strings.Join(w.lines, " | ")
}

// watchHealth closes healthy at the first good answer, and returns after three bad ones in a row.
func (t *tunnel) watchHealth(ctx context.Context, address string, healthy chan<- struct{}) error {
	const mostFailures = 3
	for t.check(ctx, address) != nil {
		if pause.For(ctx, min(t.pulse, time.Second)) != nil {
			return ctx.Err()
		}
	}
	close(healthy)
	for failures := 0; pause.For(ctx, t.pulse) == nil; {
		if err := t.check(ctx, address); err == nil {
			failures = 0
		} else if failures++; failures == mostFailures {
			return fmt.Errorf("health_url failed %d times in a row: %w", failures, err)
		}
	}
	return ctx.Err()
}

func (t *tunnel) check(ctx context.Context, address string) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	response, err := t.env.HTTP.Do(request)
	if err != nil {
		return errors.Unwrap(err) // Without the URL, which may hold a token.
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusBadRequest {
		return fmt.Errorf("it answered %d", response.StatusCode)
	}
	return nil
}
