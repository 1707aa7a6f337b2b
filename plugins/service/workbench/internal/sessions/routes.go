package sessions

import (
	"context"

	"github.com/reef/reef/plugins/service/workbench/internal/bench"
)

// Routes are those of sessions, tabs and the launcher.
func (s *Sessions) Routes() []bench.Route {
	return []bench.Route{
		{Pattern: "GET /api/sessions", Handle: s.serveList},
		{Pattern: "POST /api/sessions", Handle: s.serveCreate},
		{Pattern: "GET /api/sessions/persistence", Handle: s.servePersistence},
		{Pattern: "GET /api/sessions/{session}", Handle: s.serveOne},
		{Pattern: "PATCH /api/sessions/{session}", Handle: s.serveRename},
		{Pattern: "DELETE /api/sessions/{session}", Handle: s.serveDelete},
		{Pattern: "POST /api/sessions/{session}/start", Handle: s.serveStart},
		{Pattern: "POST /api/sessions/{session}/end", Handle: s.serveEnd},
		{Pattern: "GET /api/tabs", Handle: s.serveTabs},
		{Pattern: "PUT /api/tabs", Handle: s.saveTabs},
		{Pattern: "GET /api/events", Handle: s.serveEvents},
		{Pattern: "GET /api/folders", Handle: s.serveFolders},
	}
}

// view is a session as a page sees it.
type view struct {
	bench.Session
	State bench.State `json:"state"`
}

func (s *Sessions) view(session bench.Session) view { return view{session, s.state(session)} }

func (s *Sessions) serveList(c *bench.Call) error {
	all, err := s.find(c.Request.Context(), "owner = ?", c.User.ID)
	if err != nil {
		return err
	}
	views := make([]view, len(all))
	for i, session := range all {
		views[i] = s.view(session)
	}
	return c.Reply(views)
}

func (s *Sessions) serveCreate(c *bench.Call) error {
	var wanted bench.Session
	if err := c.Decode(&wanted); err != nil {
		return err
	}
	session, err := s.Create(c.Request.Context(), c.User, wanted)
	if err != nil {
		return err
	}
	return c.Reply(s.view(session))
}

func (s *Sessions) serveOne(c *bench.Call) error { return c.Reply(s.view(c.Session)) }

func (s *Sessions) serveRename(c *bench.Call) (err error) {
	var change struct{ Name string }
	if err := c.Decode(&change); err != nil {
		return err
	}
	if c.Session.Name, err = tidyName(change.Name); err != nil {
		return err
	}
	if _, err := s.DB.ExecContext(c.Request.Context(), "UPDATE sessions SET name = ? WHERE id = ?", c.Session.Name, c.Session.ID); err != nil {
		return err
	}
	s.watchers.tell(c.User.ID, c.Session.ID)
	return s.serveOne(c)
}

func (s *Sessions) serveDelete(c *bench.Call) error {
	if err := s.delete(context.WithoutCancel(c.Request.Context()), c.Session); err != nil {
		return err
	}
	return c.Reply(struct{}{})
}

func (s *Sessions) serveStart(c *bench.Call) error {
	if err := s.Start(c.Request.Context(), c.User, c.Session); err != nil {
		return err
	}
	return s.serveOne(c)
}

func (s *Sessions) serveEnd(c *bench.Call) error {
	s.end(c.Session)
	return s.serveOne(c)
}
