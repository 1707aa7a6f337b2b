package app

import (
	"cmp"
	"context"
	"path/filepath"

	"github.com/reef/reef/plugins/service/workbench/internal/bench"
	"github.com/reef/reef/plugins/service/workbench/internal/chat"
	"github.com/reef/reef/plugins/service/workbench/internal/files"
	"github.com/reef/reef/plugins/service/workbench/internal/hostplace"
	"github.com/reef/reef/plugins/service/workbench/internal/runtimes"
	"github.com/reef/reef/plugins/service/workbench/internal/tasks"
	"github.com/reef/reef/plugins/service/workbench/internal/terminal"
	"github.com/reef/reef/plugins/service/workbench/internal/usage"
	"github.com/reef/reef/plugins/service/workbench/internal/xterm"
	"github.com/reef/reef/plugins/service/workbench/web"
	"github.com/reef/reef/proto/reefv1"
)

// assemble makes the parts. One that is an [io.Closer] is closed as the server stops, after all sessions have ended.
func (a *App) assemble(o Options) error {
	b, s := a.Bench, o.Settings

	host := hostplace.New(s.WorkingDir, o.Home)
	b.Places, b.Projects = host, host
	if err := a.addPlaces(o, host); err != nil {
		return err
	}

	programs := runtimes.New(b, s.Aliases, o.Host)
	b.Runtimes = programs
	a.add(programs)

	meter, err := usage.New(b, s.UsageWindowHours)
	if err != nil {
		return err
	}
	chats := chat.New(b)
	b.Meter, b.Chats = meter, chats
	a.add(meter)
	a.engine(bench.Chat, chats)

	a.engine(bench.Terminal, terminal.New(b, s.Debug))
	a.add(files.New(b), xterm.New(b.Life, cmp.Or(s.XtermDir, filepath.Join(b.DataDir, "xterm")), s.NPMRegistry))

	a.add(web.Pages{})
	return a.takeTasks(o)
}

func (a *App) takeTasks(o Options) error {
	if o.Control == nil || o.ReefHome == "" {
		return nil
	}
	part, err := tasks.New(a.Bench, tasks.Options{Home: o.ReefHome, URL: a.URL, Installer: a.SignIn.Installer, Tell: func(ctx context.Context, text string) error {
		_, err := o.Control.SendToChannel(ctx, &reefv1.ChannelMessage{Text: text})
		return err
	}})
	if err == nil {
		a.add(part)
	}
	return err
}
