package usage

import (
	"cmp"
	"context"
	"database/sql"
	"slices"
	"sort"
	"time"

	"github.com/reef/reef/plugins/service/workbench/internal/bench"
)

const (
	maxGroups = 50
	maxLatest = 50
)

// total is a sum of turns. Tokens and USD are nil if none reported them, and Counted and Priced say how many did.
type total struct {
	Key       string   `json:"key"`
	Name      string   `json:"name"`
	Turns     int64    `json:"turns"`
	ToolCalls int64    `json:"tool_calls"`
	Tokens    *int64   `json:"tokens"`
	Counted   int64    `json:"counted"`
	USD       *float64 `json:"usd"`
	Priced    int64    `json:"priced"`
}

func accrue[N int64 | float64](sum **N, reports *int64, more *N) {
	if more != nil {
		*sum = cmp.Or(*sum, new(N))
		**sum += *more
		*reports++
	}
}

func (t *total) add(r *row) {
	t.Turns++
	t.ToolCalls += r.ToolCalls
	accrue(&t.Tokens, &t.Counted, r.Tokens)
	accrue(&t.USD, &t.Priced, r.USD)
}

// row is a turn, with whose it was.
type row struct {
	User    string `json:"user"`
	Session string `json:"session"`
	Runtime string `json:"runtime"`
	Project string `json:"project"`
	bench.Turn
}

// each visits the selected turns, from the newest.
func (u *Usage) each(ctx context.Context, s selection, visit func(*row) error) error {
	//nolint:gosec // The text is made of constants.
	rows, err := u.DB.QueryContext(ctx, `SELECT login, session, runtime, project, turns.id, model, started_at, ended_at, outcome, tool_calls,
		input, output, cache_read, cache_write, reasoning, tokens, usd `+s.from+" ORDER BY started_at DESC", s.args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		r, err := scan(rows)
		if err == nil {
			err = visit(r)
		}
		if err != nil {
			return err
		}
	}
	return rows.Err()
}

func scan(rows *sql.Rows) (*row, error) {
	var r row
	var started, ended int64
	err := rows.Scan(&r.User, &r.Session, &r.Runtime, &r.Project, &r.ID, &r.Model, &started, &ended, &r.Outcome, &r.ToolCalls,
		&r.Input, &r.Output, &r.CacheRead, &r.CacheWrite, &r.Reasoning, &r.Tokens, &r.USD)
	r.StartedAt, r.EndedAt = time.UnixMilli(started).UTC(), time.UnixMilli(ended).UTC()
	return &r, err
}

type dashboard struct {
	WindowHours float64 `json:"window_hours"`
	Total       total   `json:"total"`
	// Trend has the start of each step as its key.
	Trend  []total             `json:"trend"`
	By     map[string][]*total `json:"by"`
	Latest []*row              `json:"latest"`
}

func (u *Usage) serveDashboard(c *bench.Call) error {
	s, err := u.selection(c)
	if err != nil {
		return err
	}
	d := dashboard{WindowHours: u.window.Hours(), By: map[string][]*total{}, Latest: []*row{}}
	for _, step := range s.steps {
		d.Trend = append(d.Trend, total{Key: step.Format(time.RFC3339)})
	}
	groups := map[[2]string]*total{}
	if err := u.each(c.Request.Context(), s, func(r *row) error {
		d.Total.add(r)
		d.Trend[max(0, sort.Search(len(s.steps), func(i int) bool { return s.steps[i].After(r.StartedAt) })-1)].add(r)
		for _, key := range [][2]string{{"user", r.User}, {"runtime", r.Runtime}, {"model", r.Model}, {"project", r.Project}} {
			if groups[key] == nil {
				groups[key] = &total{Key: key[1], Name: key[1]}
				d.By[key[0]] = append(d.By[key[0]], groups[key])
			}
			groups[key].add(r)
		}
		if len(d.Latest) < maxLatest {
			d.Latest = append(d.Latest, r)
		}
		return nil
	}); err != nil {
		return err
	}
	for _, group := range d.By["runtime"] {
		group.Name = u.Runtimes.Name(group.Key)
	}
	for facet, all := range d.By {
		slices.SortFunc(all, func(a, b *total) int { return cmp.Or(cmp.Compare(b.Turns, a.Turns), cmp.Compare(a.Key, b.Key)) })
		d.By[facet] = all[:min(len(all), maxGroups)]
	}
	return c.Reply(d)
}
