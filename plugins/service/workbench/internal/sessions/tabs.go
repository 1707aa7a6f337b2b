package sessions

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"

	"github.com/reef/reef/plugins/service/workbench/internal/bench"
	"github.com/reef/reef/plugins/service/workbench/internal/store"
)

// tabs are an account's, on all its devices. They are sessions' ids.
type tabs struct {
	Order []string `json:"order"`
	// Splits are those that are shown side by side.
	Splits []string `json:"splits"`
}

// tidy leaves only the owner's sessions.
func (s *Sessions) tidy(ctx context.Context, owner int64, t tabs) (tabs, error) {
	own, err := store.Column[string](ctx, s.DB, "SELECT id FROM sessions WHERE owner = ?", owner)
	tidied := tabs{Order: among(own, t.Order)}
	tidied.Splits = among(tidied.Order, t.Splits)
	return tidied, err
}

// among gives those of the wanted that are in stock, once each.
func among(stock, wanted []string) []string {
	left := make(map[string]bool, len(stock))
	for _, id := range stock {
		left[id] = true
	}
	taken := []string{}
	for _, id := range wanted {
		if left[id] {
			taken, left[id] = append(taken, id), false
		}
	}
	return taken
}

func (s *Sessions) tabsOf(ctx context.Context, owner int64) (t tabs, err error) {
	var layout []byte
	if err = s.DB.QueryRowContext(ctx, "SELECT layout FROM tabs WHERE owner = ?", owner).Scan(&layout); err == nil {
		err = json.Unmarshal(layout, &t)
	}
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return t, err
	}
	return s.tidy(ctx, owner, t)
}

func (s *Sessions) serveTabs(c *bench.Call) error {
	t, err := s.tabsOf(c.Request.Context(), c.User.ID)
	if err != nil {
		return err
	}
	return c.Reply(t)
}

func (s *Sessions) saveTabs(c *bench.Call) error {
	var t tabs
	if err := c.Decode(&t); err != nil {
		return err
	}
	ctx := c.Request.Context()
	t, err := s.tidy(ctx, c.User.ID, t)
	if err != nil {
		return err
	}
	layout, _ := json.Marshal(t) // It is all strings.
	if _, err := s.DB.ExecContext(ctx, "REPLACE INTO tabs (owner, layout) VALUES (?, ?)", c.User.ID, string(layout)); err != nil {
		return err
	}
	s.watchers.tell(c.User.ID, tabsTopic)
	return c.Reply(t)
}
