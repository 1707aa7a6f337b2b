package app

import (
	"github.com/reef/reef/plugins/service/workbench/internal/hostplace"
	"github.com/reef/reef/plugins/service/workbench/internal/runtimes"
	"github.com/reef/reef/plugins/service/workbench/web"
)

// assemble makes the parts. One that is an [io.Closer] is closed as the server stops, after all sessions have ended.
func (a *App) assemble(o Options) error {
	b, s := a.Bench, o.Settings

	host := hostplace.New(s.WorkingDir, o.Home)
	b.Places, b.Projects = host, host

	programs := runtimes.New(b, s.Aliases, o.Host)
	b.Runtimes = programs
	a.add(programs)

	a.add(web.Pages{})
	return nil
}
