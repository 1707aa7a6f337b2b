package runtimes

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"github.com/reef/reef/plugins/service/workbench/internal/bench"
)

// Routes list the runtimes of a place, take a user's trust in a folder, and keep the profiles.
func (r *Runtimes) Routes() []bench.Route {
	return []bench.Route{
		{Pattern: "GET /api/runtimes", Handle: r.list},
		{Pattern: "GET /api/projects/{project}/runtimes", Handle: r.list},
		{Pattern: "POST /api/trust", Handle: r.trust},
		{Pattern: "GET /api/profiles", Handle: r.listProfiles},
		{Pattern: "POST /api/profiles", Access: bench.InstallerOnly, Handle: r.saveProfile},
		{Pattern: "PUT /api/profiles/{id}", Access: bench.InstallerOnly, Handle: r.saveProfile},
		{Pattern: "DELETE /api/profiles/{id}", Access: bench.InstallerOnly, Handle: r.deleteProfile},
	}
}

// offer is a runtime as the launcher shows it.
type offer struct {
	ID       string       `json:"id"`
	Name     string       `json:"name"`
	Terminal availability `json:"terminal"`
	Chat     availability `json:"chat"`
	// Bypass says whether its terminal can run without prompts. Any chat can.
	Bypass bool `json:"bypass"`
}

type availability struct {
	Available bool   `json:"available"`
	Reason    string `json:"reason"`
}

func (r *Runtimes) list(c *bench.Call) error {
	place, err := r.Places.Place(c.Request.Context(), c.User, c.Request.PathValue("project"))
	if err != nil {
		return err
	}
	all := known()
	offers := make([]offer, len(all))
	looking, ctx := errgroup.WithContext(c.Request.Context())
	looking.SetLimit(6) // In a container, each look is a process.
	for i, one := range all {
		offers[i] = offer{ID: one.id, Name: r.Name(one.id), Bypass: one.bypass != ""}
		looking.Go(func() error { return r.look(ctx, c.User, place, one, bench.Terminal, &offers[i].Terminal) })
		looking.Go(func() error { return r.look(ctx, c.User, place, one, bench.Chat, &offers[i].Chat) })
	}
	if err := looking.Wait(); err != nil {
		return err
	}
	return c.Reply(offers)
}

func (r *Runtimes) look(ctx context.Context, user bench.User, place bench.Place, wanted runtime, kind bench.Kind, into *availability) (err error) {
	if wanted.id == shell {
		_, err = shellLine(ctx, place, bench.Session{Kind: kind})
	} else {
		_, err = r.find(ctx, user, place, wanted, kind)
	}
	into.Available = err == nil
	if refusal, ok := errors.AsType[*bench.Refusal](err); ok {
		into.Reason = refusal.Message
		return nil
	}
	return err
}
