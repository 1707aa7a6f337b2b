// Package server holds the route table with the rules that every route passes, and serves it over HTTPS.
package server

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strconv"
	"strings"

	"github.com/reef/reef/plugins/service/workbench/internal/bench"
)

const defaultMaxBody = 1 << 20

// Identifier says who has sent a request, and calls end if their sign-in ends before the request does.
type Identifier func(w http.ResponseWriter, r *http.Request, end context.CancelFunc) (bench.User, error)

type table struct {
	*bench.Bench
	identify Identifier
	origins  *http.CrossOriginProtection
	rates    *rates
}

// Handler serves routes by their rules. base is the origin that browsers know the server by.
func Handler(b *bench.Bench, identify Identifier, base string, routes []bench.Route) (http.Handler, error) {
	t := &table{Bench: b, identify: identify, origins: http.NewCrossOriginProtection(), rates: newRates()}
	mux := http.NewServeMux()
	for _, route := range routes {
		mux.HandleFunc(route.Pattern, func(w http.ResponseWriter, r *http.Request) { t.serve(route, w, r) })
	}
	return mux, t.origins.AddTrustedOrigin(base)
}

func (t *table) serve(route bench.Route, w http.ResponseWriter, r *http.Request) {
	ctx, end := context.WithCancel(r.Context())
	defer end()
	defer cutAfter(ctx, w, r)()
	header := w.Header()
	header.Set("Cache-Control", "no-store")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'; sandbox")

	reply := &answer{ResponseWriter: w}
	call := &bench.Call{ResponseWriter: reply, Request: r.WithContext(ctx)}
	err := t.admit(route, call, end)
	if err == nil {
		call.Request.Body = http.MaxBytesReader(w, r.Body, cmp.Or(route.MaxBody, defaultMaxBody))
		err = route.Handle(call)
	}
	if err != nil {
		t.fail(route, call, reply, err)
	}
	t.Log.Debug("served", "route", route.Pattern, "user", call.User.Login, "session", call.Session.ID, "status", reply.status, "socket", isSocket(r), "error", err)
}

func isSocket(r *http.Request) bool { return r.Header.Get("Upgrade") != "" }

// admit applies the rules, and fills in who calls and about which session.
func (t *table) admit(route bench.Route, c *bench.Call, end context.CancelFunc) (err error) {
	r := c.Request
	if t.Life.Err() != nil {
		return bench.ErrShuttingDown
	}
	if err := t.checkOrigin(r); err != nil {
		return err
	}
	if route.Access == bench.Anyone {
		if strings.HasPrefix(r.URL.Path, "/auth/") {
			return t.rates.spend(c, addressKey(r), signInRate)
		}
		return nil
	}
	if c.User, err = t.identify(c, r, end); err != nil {
		return err
	}
	if err := t.rates.spend(c, strconv.FormatInt(c.User.ID, 10), accountRate); err != nil {
		return err
	}
	if route.Access != bench.SignedIn && !c.User.Installer {
		return bench.Refuse(http.StatusForbidden, "not_installer", "only the account that signed in first may do that")
	}
	if strings.Contains(route.Pattern, "{project}") {
		if err := t.Projects.Owned(r.Context(), c.User.ID, r.PathValue("project")); err != nil {
			return err
		}
	}
	if strings.Contains(route.Pattern, "{session}") {
		if c.Session, err = t.Sessions.Get(r.Context(), c.User.ID, r.PathValue("session")); err != nil {
			return err
		}
	}
	if limit := cmp.Or(route.MaxBody, defaultMaxBody); r.ContentLength > limit {
		return tooLarge(limit)
	}
	return nil
}

// checkOrigin holds a socket to the rule for writes, though it opens with a GET.
func (t *table) checkOrigin(r *http.Request) error {
	probe := *r
	if isSocket(r) {
		probe.Method = http.MethodPost
	}
	if t.origins.Check(&probe) != nil {
		return bench.Refuse(http.StatusForbidden, "cross_origin", "that request came from another site's page")
	}
	return nil
}

func tooLarge(limit int64) *bench.Refusal {
	refusal := bench.Refuse(http.StatusRequestEntityTooLarge, "too_large", "the request is larger than %d KiB", limit>>10)
	refusal.Detail = map[string]int64{"limitBytes": limit}
	return refusal
}

func (t *table) fail(route bench.Route, c *bench.Call, reply *answer, err error) {
	refusal, meant := errors.AsType[*bench.Refusal](err)
	if past, ok := errors.AsType[*http.MaxBytesError](err); ok && !meant {
		refusal = tooLarge(past.Limit)
	} else if !meant {
		if c.Request.Context().Err() == nil {
			t.Log.Error("a request failed", "route", route.Pattern, "error", err)
		}
		refusal = bench.Refuse(http.StatusInternalServerError, "internal", "that failed, and the server's log says why")
	}
	if reply.status == 0 {
		c.Header().Del("Content-Length")
		c.Header().Set("Content-Type", "application/json")
		c.WriteHeader(refusal.Status)
		_ = c.Reply(refusal) // It never fails.
	}
}

// answer notes whether it has begun.
type answer struct {
	http.ResponseWriter
	status int
}

func (a *answer) WriteHeader(status int) {
	a.status = status
	a.ResponseWriter.WriteHeader(status)
}

func (a *answer) Write(p []byte) (int, error) {
	a.status = cmp.Or(a.status, http.StatusOK)
	return a.ResponseWriter.Write(p)
}

func (a *answer) Unwrap() http.ResponseWriter { return a.ResponseWriter }
