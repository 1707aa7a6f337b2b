package gateway

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/reef/reef/host/internal/dispatch"
)

type object = map[string]any

// refusal is an error that is meant for the caller.
type refusal struct {
	status  int
	message string
	wait    time.Duration
}

func (r *refusal) Error() string { return r.message }

func refuse(status int, format string, args ...any) *refusal {
	return &refusal{status: status, message: fmt.Sprintf(format, args...)}
}

func tooMany(wait time.Duration, format string, args ...any) *refusal {
	return &refusal{status: http.StatusTooManyRequests, message: fmt.Sprintf(format, args...), wait: wait}
}

// explain keeps the text of an unforeseen error, which may name files, from a caller who may be a stranger.
func (c *call) explain(err error) *refusal {
	const soon = 5 * time.Second
	switch known, ok := errors.AsType[*refusal](err); {
	case ok:
		return known
	case errors.Is(err, dispatch.ErrBusy):
		return tooMany(soon, "%v", err)
	case errors.Is(err, dispatch.ErrHeld):
		return refuse(http.StatusServiceUnavailable, "%v; then repeat the request with the same X-Idempotency-Key", dispatch.ErrHeld)
	case errors.Is(err, dispatch.ErrDraining):
		return &refusal{http.StatusServiceUnavailable, "the daemon is stopping; once it is back, repeat the request with the same X-Idempotency-Key", soon}
	case c.r.Context().Err() == nil:
		c.Log.Error("A request to the gateway failed", "path", c.r.URL.Path, "cause", err)
	}
	return refuse(http.StatusInternalServerError, "the request failed; the daemon's log has the cause")
}

// describe adds the wait, if there is one, to what is sent of a refusal.
func (r *refusal) describe(body object) object {
	if r.wait > 0 {
		body["retry_after"] = r.seconds()
	}
	return body
}

func (r *refusal) seconds() int { return int(math.Ceil(r.wait.Seconds())) }

func (c *call) fail(err error) {
	c.discardBody()
	r := c.explain(err)
	if r.wait > 0 {
		c.w.Header().Set("Retry-After", strconv.Itoa(r.seconds()))
	}
	if r.status == http.StatusUnauthorized {
		c.w.Header().Set("WWW-Authenticate", "Bearer")
	}
	var detail any = r.message
	if c.nestedErrors {
		kind := strings.ReplaceAll(strings.ToLower(http.StatusText(r.status)), " ", "_")
		detail = object{"message": r.message, "type": kind, "code": kind, "param": nil}
	}
	c.reply(r.status, r.describe(object{"error": detail}))
}

// discardBody lets a client finish sending. Most would otherwise report a broken connection, and never read the refusal.
func (c *call) discardBody() {
	const most = 32 << 20
	if c.r.Header.Get("Expect") == "" && c.r.ContentLength <= most {
		_, _ = io.CopyN(io.Discard, c.r.Body, most)
	}
}

func (c *call) reply(status int, body object) {
	encoded := append(encode(body), '\n')
	c.w.Header().Set("Content-Type", "application/json")
	c.w.Header().Set("Content-Length", strconv.Itoa(len(encoded)))
	c.w.WriteHeader(status)
	_ = c.send(encoded) // There is nobody left to tell.
}

func encode(body object) []byte {
	encoded, _ := json.Marshal(body) // An object holds only plain values.
	return encoded
}

// send passes a piece of the answer on at once, and gives up on a client that doesn't take it.
func (c *call) send(piece []byte) error {
	control := http.NewResponseController(c.w)
	_ = control.SetWriteDeadline(time.Now().Add(patience))       // It fails only if the write does too.
	defer func() { _ = control.SetWriteDeadline(time.Time{}) }() // The end of a stream may be written much later.
	if len(piece) > 0 {
		if _, err := c.w.Write(piece); err != nil {
			return err
		}
	}
	return control.Flush()
}

// body reads a request of at most max_body_kb, or the route's own limit if that is higher.
func (c *call) body(routeKB int) ([]byte, error) {
	kb := max(routeKB, c.config.Gateway.MaxBodyKB)
	if c.r.ContentLength > int64(kb)<<10 {
		return nil, tooLarge(kb)
	}
	body, err := io.ReadAll(http.MaxBytesReader(c.w, c.r.Body, int64(kb)<<10))
	switch _, past := errors.AsType[*http.MaxBytesError](err); {
	case past:
		return nil, tooLarge(kb)
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, refuse(http.StatusRequestTimeout, "the request took longer than %s to arrive; send it again", patience)
	case err != nil:
		return nil, refuse(http.StatusBadRequest, "the request broke off; send it again")
	}
	return body, nil
}

func tooLarge(kb int) error {
	return refuse(http.StatusRequestEntityTooLarge, "the request is larger than %d KiB; send less, or raise gateway.max_body_kb", kb)
}
