package projects

import (
	"github.com/reef/reef/plugins/service/workbench/internal/bench"
	"github.com/reef/reef/plugins/service/workbench/internal/checkout"
)

// Routes answer once their work is done, but for those that only build. Meanwhile a project's progress tells of it.
func (ps *Projects) Routes() []bench.Route {
	return []bench.Route{
		{Pattern: "GET /api/projects", Handle: ps.serveList},
		{Pattern: "POST /api/projects", Handle: ps.serveCreate},
		{Pattern: "GET /api/projects/{project}", Handle: ps.serveOne},
		{Pattern: "PATCH /api/projects/{project}", Handle: ps.serveRename},
		{Pattern: "DELETE /api/projects/{project}", Handle: ps.serveDelete},
		{Pattern: "POST /api/projects/{project}/start", Handle: ps.serveStart},
		{Pattern: "POST /api/projects/{project}/stop", Handle: ps.serveWork(func(p Project, _ bool) error { return ps.stop(p) })},
		{Pattern: "POST /api/projects/{project}/reclaim", Handle: ps.serveWork(func(p Project, discard bool) error { return ps.reclaim(p, "reclaim", discard) })},
		{Pattern: "POST /api/projects/{project}/rebuild", Handle: ps.serveWork(ps.rebuild)},
		{Pattern: "GET /api/git-tokens", Handle: ps.serveTokens},
		{Pattern: "PUT /api/git-tokens", Handle: ps.serveSetToken},
		{Pattern: "DELETE /api/git-tokens/{host}", Handle: ps.serveDeleteToken},
		{Pattern: "GET /api/project-lifetime", Access: bench.InstallerOnly, Handle: ps.serveLifetime},
		{Pattern: "PUT /api/project-lifetime", Access: bench.InstallerOnly, Handle: ps.serveSetLifetime},
	}
}

func (ps *Projects) reply(c *bench.Call, id string) error {
	p, err := ps.get(c.Request.Context(), id)
	if err != nil {
		return err
	}
	return c.Reply(p)
}

func (ps *Projects) serveOne(c *bench.Call) error { return ps.reply(c, c.Request.PathValue("project")) }

func (ps *Projects) serveList(c *bench.Call) error {
	all, err := ps.find(c.Request.Context(), "owner = ?", c.User.ID)
	if err != nil {
		return err
	}
	return c.Reply(all)
}

func (ps *Projects) serveRename(c *bench.Call) error {
	var wanted struct{ Name string }
	if err := c.Decode(&wanted); err != nil {
		return err
	}
	name, err := tidyName(wanted.Name)
	if err == nil {
		err = ps.update(c.Request.PathValue("project"), "name = ?", name)
	}
	if err != nil {
		return err
	}
	return ps.serveOne(c)
}

// serveStart also opens a blocked project, so that its owner can mend it.
func (ps *Projects) serveStart(c *bench.Call) error {
	if _, err := ps.begin(c.Request.PathValue("project"), ps.admit, ps.build); err != nil {
		return err
	}
	return ps.serveOne(c)
}

func (ps *Projects) await(c *bench.Call, do func(Project) error) error {
	w, err := ps.begin(c.Request.PathValue("project"), nil, do)
	if err != nil {
		return err
	}
	return w.wait(c.Request.Context())
}

func (ps *Projects) serveWork(do func(p Project, discard bool) error) func(*bench.Call) error {
	return func(c *bench.Call) error {
		discard := c.Request.URL.Query().Get("discard") == "true"
		if err := ps.await(c, func(p Project) error { return do(p, discard) }); err != nil {
			return err
		}
		return ps.serveOne(c)
	}
}

func (ps *Projects) serveDelete(c *bench.Call) error {
	var saved []checkout.Saved
	discard := c.Request.URL.Query().Get("discard") == "true"
	if err := ps.await(c, func(p Project) (err error) {
		saved, err = ps.delete(p, discard)
		return err
	}); err != nil {
		return err
	}
	return c.Reply(map[string]any{"saved": append([]checkout.Saved{}, saved...)})
}
