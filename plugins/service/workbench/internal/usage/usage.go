// Package usage keeps one row for each turn of a chat, and sums them up.
package usage

import (
	"context"
	"net/http"
	"net/url"
	"path"
	"time"
	_ "time/tzdata" // A small machine may have no zones of its own.

	"github.com/reef/reef/plugins/service/workbench/internal/bench"
)

// Usage is a [bench.Meter].
type Usage struct {
	*bench.Bench
	window time.Duration
}

// New takes the length of the rolling window. It closes the turns that a crash has left open.
func New(b *bench.Bench, windowHours float64) (*Usage, error) {
	_, err := b.DB.ExecContext(b.Life, "UPDATE turns SET outcome = ? WHERE outcome = ?", bench.Interrupted, bench.Running)
	return &Usage{b, time.Duration(windowHours * float64(time.Hour))}, err
}

// Record files a turn under the name of its chat's folder.
func (u *Usage) Record(ctx context.Context, chat bench.Session, t bench.Turn) error {
	_, err := u.DB.ExecContext(ctx, `REPLACE INTO turns (id, owner, session, runtime, model, project, started_at, ended_at, outcome,
		tool_calls, input, output, cache_read, cache_write, reasoning, tokens, usd) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		t.ID, chat.Owner, chat.ID, chat.Runtime, t.Model, path.Base(chat.Dir), t.StartedAt.UnixMilli(), t.EndedAt.UnixMilli(), t.Outcome,
		t.ToolCalls, t.Input, t.Output, t.CacheRead, t.CacheWrite, t.Reasoning, t.Tokens, t.USD)
	return err
}

// Routes take period, zone, scope=everyone, and a value for any of user, runtime, model and project.
func (u *Usage) Routes() []bench.Route {
	return []bench.Route{
		{Pattern: "GET /api/usage/dashboard", Handle: u.serveDashboard},
		{Pattern: "GET /api/usage/export", Handle: u.serveExport},
	}
}

// facets are the columns by which turns are grouped and filtered, by their names in a request.
func facets() map[string]string {
	return map[string]string{"user": "login", "runtime": "runtime", "model": "model", "project": "project"}
}

// selection is the turns that a request is about.
type selection struct {
	// from is SQL, from that word on.
	from string
	args []any
	// steps are the starts of the bars of its chart.
	steps []time.Time
}

func (u *Usage) selection(c *bench.Call) (selection, error) {
	query := c.Request.URL.Query()
	s := selection{from: "FROM turns JOIN users ON users.id = owner WHERE started_at >= ?"}
	everyone := query.Get("scope") == "everyone"
	if everyone && !c.User.Installer {
		return s, bench.Refuse(http.StatusForbidden, "not_installer", "only the account that signed in first sees everyone's usage")
	}
	var err error
	if s.steps, err = stepsOf(query, time.Now(), u.window); err != nil {
		return s, err
	}
	s.args = []any{s.steps[0].UnixMilli()}
	if !everyone {
		s.from, s.args = s.from+" AND owner = ?", append(s.args, c.User.ID)
	}
	for name, column := range facets() {
		if query.Has(name) {
			s.from, s.args = s.from+" AND "+column+" = ?", append(s.args, query.Get(name))
		}
	}
	return s, nil
}

// stepsOf divides a period that ends now, by the calendar of the caller's zone.
func stepsOf(query url.Values, now time.Time, window time.Duration) (steps []time.Time, err error) {
	zone, err := time.LoadLocation(query.Get("zone"))
	if err != nil {
		return nil, bench.Refuse(http.StatusBadRequest, "validation", "there is no time zone %q", query.Get("zone"))
	}
	year, month, day := now.In(zone).Date()
	each := func(count int, step func(i int) time.Time) []time.Time {
		for i := range count {
			steps = append(steps, step(i))
		}
		return steps
	}
	days := func(count int) []time.Time {
		return each(count, func(i int) time.Time { return time.Date(year, month, day-count+1+i, 0, 0, 0, 0, zone) })
	}
	switch query.Get("period") {
	case "window":
		return each(20, func(i int) time.Time { return now.Add(window/20*time.Duration(i) - window) }), nil
	case "day":
		midnight := time.Date(year, month, day, 0, 0, 0, 0, zone)
		hours := time.Date(year, month, day+1, 0, 0, 0, 0, zone).Sub(midnight) / time.Hour
		return each(int(hours), func(i int) time.Time { return midnight.Add(time.Duration(i) * time.Hour) }), nil
	case "week", "":
		return days(7), nil
	case "month":
		return days(30), nil
	case "year":
		return each(12, func(i int) time.Time { return time.Date(year, month-11+time.Month(i), 1, 0, 0, 0, 0, zone) }), nil
	}
	return nil, bench.Refuse(http.StatusBadRequest, "validation", "a period is window, day, week, month or year")
}
