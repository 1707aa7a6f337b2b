package benchtest

import (
	"context"
	"net/http"
	"sync"

	"github.com/reef/reef/plugins/service/workbench/internal/app"
	"github.com/reef/reef/plugins/service/workbench/internal/bench"
)

// Inert is a change for [Start], with which sessions of both kinds start no process. The runtime "missing" is refused.
func Inert(o *app.Options) {
	earlier := o.Extend
	o.Extend = func(a *app.App) {
		if earlier != nil {
			earlier(a)
		}
		engine := new(inert)
		a.Sessions.Use(bench.Terminal, engine)
		a.Sessions.Use(bench.Chat, engine)
	}
}

type inert struct{ started sync.Map }

func (e *inert) Start(_ context.Context, _ bench.User, s bench.Session) error {
	if s.Runtime == "missing" {
		return bench.Refuse(http.StatusBadRequest, "validation", "there is no such runtime")
	}
	e.started.Store(s.ID, nil)
	return nil
}

func (e *inert) State(id string) bench.State {
	if _, ok := e.started.Load(id); ok {
		return bench.Idle
	}
	return bench.Ended
}

func (e *inert) End(id string) { e.started.Delete(id) }
