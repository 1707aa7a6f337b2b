// Package app puts the workbench's parts together, and runs them.
package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"

	"github.com/reef/reef/plugins/service/workbench/internal/bench"
	"github.com/reef/reef/plugins/service/workbench/internal/certs"
	"github.com/reef/reef/plugins/service/workbench/internal/server"
	"github.com/reef/reef/plugins/service/workbench/internal/sessions"
	"github.com/reef/reef/plugins/service/workbench/internal/settings"
	"github.com/reef/reef/plugins/service/workbench/internal/signin"
	"github.com/reef/reef/plugins/service/workbench/internal/store"
	"github.com/reef/reef/sdk"
)

// Options are what a workbench is made from.
type Options struct {
	// Settings has a WorkingDir without links.
	Settings *settings.Settings
	Log      *slog.Logger
	// Home is the HOME of programs on this machine.
	Home string
	// Control is Reef's, and Host the path of its program. Both may be missing.
	Control sdk.ControlClient
	Host    string
	// ReefHome, with Control, lets Reef's agent start tasks.
	ReefHome string
	// Extend, if set, may add parts and replace engines once the usual ones are there.
	Extend func(*App)
}

// Part has routes.
type Part interface{ Routes() []bench.Route }

// App is a workbench that holds its data directory and its port.
type App struct {
	Bench    *bench.Bench
	Sessions *sessions.Sessions
	SignIn   *signin.SignIn
	// Routes is the whole table.
	Routes []bench.Route
	// Address is where it listens, and URL where browsers reach it.
	Address *net.TCPAddr
	URL     string

	stop     context.CancelCauseFunc
	listener net.Listener
	certs    *certs.Source
	handler  http.Handler
	// closers are closed from the last to the first.
	closers []io.Closer
}

// New takes the lease and the port, and makes the parts. [App.Run] must follow, and stops once the context ends.
func New(ctx context.Context, o Options) (*App, error) {
	life, stop := context.WithCancelCause(ctx)
	a := &App{Bench: &bench.Bench{Life: life, Log: o.Log, DataDir: o.Settings.DataDir}, stop: stop}
	if err := a.open(o); err != nil {
		stop(err)
		return nil, errors.Join(err, a.close())
	}
	return a, nil
}

func (a *App) open(o Options) (err error) {
	b := a.Bench
	if err := a.openStore(); err != nil {
		return err
	}
	if err := a.listen(o.Settings); err != nil {
		return err
	}
	a.Sessions = sessions.New(b)
	b.Sessions = a.Sessions
	if a.SignIn, err = signin.New(b, o.Settings, a.URL); err != nil {
		return err
	}
	a.add(a.certs, a.SignIn)
	if err := a.assemble(o); err != nil {
		return err
	}
	if o.Extend != nil {
		o.Extend(a)
	}
	a.add(a.Sessions)
	if a.handler, err = server.Handler(b, a.SignIn.Identify, a.URL, a.Routes); err != nil {
		return err
	}
	return a.Sessions.Revalidate(b.Life)
}

// openStore keeps the lease until all else is closed.
func (a *App) openStore() (err error) {
	b := a.Bench
	lease, err := store.TakeLease(b.Life, b.DataDir)
	if err != nil {
		return err
	}
	keeping, release := context.WithCancel(context.Background()) //nolint:gosec // It is among the closers.
	go func() {
		if err := lease.Keep(keeping); err != nil {
			a.stop(err)
		}
	}()
	a.closers = append(a.closers, lease, onClose(release))
	if b.DataDir, err = filepath.EvalSymlinks(b.DataDir); err != nil {
		return err
	}
	if b.DB, err = store.Open(b.Life, b.DataDir); err == nil {
		a.closers = append(a.closers, b.DB)
	}
	return err
}

type onClose func()

func (f onClose) Close() error {
	f()
	return nil
}

func (a *App) listen(s *settings.Settings) (err error) {
	if a.listener, err = new(net.ListenConfig).Listen(a.Bench.Life, "tcp", s.Address()); err != nil {
		return fmt.Errorf("%w; stop what has that port, or choose another with --port", err)
	}
	a.closers = append(a.closers, onClose(func() { _ = a.listener.Close() })) // The server has, if it ran.
	a.Address, _ = a.listener.Addr().(*net.TCPAddr)
	a.URL = s.BaseURL(a.Address.Port)
	public, err := url.Parse(a.URL)
	switch {
	case err != nil:
		return err
	case s.Cert != "":
		a.certs, err = certs.Given(s.Cert, s.Key, a.Bench.Log)
	case public.Hostname() == s.NgrokDomain: // ngrok has a certificate for that.
		a.certs, err = certs.Generated(filepath.Join(a.Bench.DataDir, "tls"), "localhost", a.Bench.Log)
	default:
		a.certs, err = certs.Generated(filepath.Join(a.Bench.DataDir, "tls"), public.Hostname(), a.Bench.Log)
	}
	return err
}

func (a *App) add(parts ...Part) {
	for _, part := range parts {
		a.Routes = append(a.Routes, part.Routes()...)
		if closer, ok := part.(io.Closer); ok {
			a.closers = append(a.closers, closer)
		}
	}
}

// engine adds a part that runs the sessions of a kind.
func (a *App) engine(kind bench.Kind, part interface {
	Part
	bench.Engine
},
) {
	a.Sessions.Use(kind, part)
	a.add(part)
}

// Run serves until the context of [New] ends, and then ends all sessions and closes all.
// If the lease is lost, it writes no more: it stops serving, and leaves the rest to the end of the process.
func (a *App) Run() error {
	b := a.Bench
	err := server.Serve(b.Life, a.listener, a.certs.Certificate, a.handler, b.Log)
	a.stop(err)
	if cause := context.Cause(b.Life); errors.Is(cause, store.ErrLeaseLost) {
		return cause
	}
	return errors.Join(err, a.close())
}

func (a *App) close() (err error) {
	for _, closer := range slices.Backward(a.closers) {
		err = errors.Join(err, closer.Close())
	}
	return err
}
