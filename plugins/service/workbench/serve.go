//go:build unix

package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/term"

	"github.com/reef/reef/plugins/service/internal/webkit"
	"github.com/reef/reef/plugins/service/workbench/internal/app"
	"github.com/reef/reef/plugins/service/workbench/internal/settings"
	"github.com/reef/reef/plugins/service/workbench/internal/signin"
	"github.com/reef/reef/plugins/service/workbench/internal/store"
)

// exitLeaseLost is EX_SOFTWARE.
const exitLeaseLost = 70

func serve(ctx context.Context, in *invocation) error {
	s, args, err := in.load(ctx, nil)
	switch {
	case err != nil:
		return err
	case len(args) > 0:
		return fmt.Errorf("%q is no command here, and a command comes before the flags; see `host workbench --help`", args[0])
	case s.Setup && !atTerminal():
		return errors.New("--setup needs a terminal; without one, set " + signInVariables)
	case s.Setup || !s.SignInConfigured() && atTerminal():
		if inBackground, err := setUp(ctx, in, s); inBackground || err != nil {
			return err
		}
		if s, _, err = in.load(ctx, nil); err != nil {
			return err
		}
	}
	options, err := in.options(s)
	if err != nil {
		return err
	}
	release, err := in.announceOutranked()
	defer release()
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	a, err := app.New(ctx, options)
	if err != nil {
		return err
	}
	greet(a, s)
	go func() { stop(in.follow(a, s)) }()
	go in.watchOutranked(ctx, a)
	if s.NgrokDomain != "" && s.SignInConfigured() {
		go in.keepTunnel(a, s)
	}
	if !s.NoOpen && atTerminal() {
		openBrowser(a.URL)
	}
	if err = a.Run(); errors.Is(err, store.ErrLeaseLost) {
		tell("error: %v", err)
		os.Exit(exitLeaseLost) //nolint:gocritic // Nothing more may be written.
	} else if cause := context.Cause(ctx); errors.Is(cause, errHostGone) {
		return cause
	}
	return err
}

func atTerminal() bool {
	return term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stdout.Fd()))
}

func (in *invocation) options(s *settings.Settings) (o app.Options, err error) {
	level := slog.LevelInfo
	if s.Dev || s.Debug {
		level = slog.LevelDebug
	}
	o = app.Options{Settings: s, Control: in.control, ReefHome: in.sources.Home, Log: slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: level}))}
	if s.WorkingDir, err = settings.Folder(s.WorkingDir); err != nil {
		return o, fmt.Errorf("%w; start in another, or name one with --working-dir", err)
	}
	o.Host = os.Getenv("REEF_HOST_PROGRAM")
	o.Home, err = os.UserHomeDir()
	return o, err
}

const signInVariables = "GITHUB_OAUTH_CLIENT_ID, GITHUB_OAUTH_CLIENT_SECRET and GITHUB_ALLOWED_USER_IDS"

// greet leaves the address alone on stdout, for a script.
func greet(a *app.App, s *settings.Settings) {
	tell("The workbench listens on %s, for folders in %s. Open it at:", a.Address, s.WorkingDir)
	fmt.Println(a.URL)
	if s.Cert == "" && s.NgrokDomain == "" {
		tell("A browser warns of its certificate until that device trusts %s/ca.crt.", a.URL)
	}
	switch {
	case !s.HasApp():
		tell("Nobody can sign in yet, so only this machine can reach it. Register an OAuth app at %s with the callback URL\n  %s%s\n"+
			"Then run `host workbench --setup` in a terminal, or start it again with %s.", newAppURL(s), a.URL, signin.CallbackPath, signInVariables)
	case !s.SignInConfigured():
		tell("The allow-list is empty, so nobody can sign in and only this machine can reach it. Run `host workbench allow YOUR_LOGIN`, and start it again.")
	case len(s.AllowedGitHubIDs) == 0:
		tell("warning: every account on GitHub can sign in and run commands here. List your own with `host workbench allow LOGIN`.")
	case s.PublicBaseURL == "" && s.NgrokDomain == "":
		tell("To sign in from other devices, give --public-base-url an address that they can reach.")
	}
}

func newAppURL(s *settings.Settings) string { return s.GitHubURL + "/settings/applications/new" }

func openBrowser(address string) {
	browser := webkit.BrowserCommand()
	if browser == nil {
		return
	}
	cmd := exec.Command(browser[0], append(browser[1:], address)...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // Ctrl-C here isn't meant for the browser.
	go func() {
		if err := cmd.Run(); err != nil {
			tell("No browser was opened: %v", err)
		}
	}()
}
