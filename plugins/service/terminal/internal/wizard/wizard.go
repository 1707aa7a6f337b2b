// Package wizard asks for a provider, a key and a model, checks them, and has the host save them.
// It then connects a chat app.
package wizard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"charm.land/huh/v2"

	"github.com/reef/reef/plugins/service/internal/ask"
	"github.com/reef/reef/plugins/service/internal/display"
	"github.com/reef/reef/proto/reefv1"
)

// Options are the flags of "host onboard".
type Options struct {
	// Force replaces a configured provider without asking.
	Force bool
	// Reinit moves the config to a backup and starts a new one.
	Reinit bool
	// Memory names the memory backend. Empty leaves it as it is.
	Memory string
}

type wizard struct {
	control   reefv1.ControlClient
	providers []*reefv1.ProviderInfo

	provider *reefv1.ProviderInfo
	setup    *reefv1.Setup
	models   []*reefv1.Model
}

// A step asks one thing and returns the step that follows, or nil after the last.
type step func(context.Context) (step, error)

func walk(ctx context.Context, next step) (err error) {
	for next != nil && err == nil {
		next, err = next(ctx)
	}
	return err
}

// interruptibly reports whether Ctrl-C or a signal ended the questions.
func interruptibly(ctx context.Context, ask func(context.Context) error) (cancelled bool, err error) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	err = ask(ctx)
	return errors.Is(err, huh.ErrUserAborted) || ctx.Err() != nil, err
}

// Run reports whether it saved anything. Nothing is saved before the last answer.
func Run(ctx context.Context, control reefv1.ControlClient, opts Options) (saved bool, err error) {
	w := &wizard{control: control}
	var request *reefv1.OnboardRequest
	cancelled, err := interruptibly(ctx, func(ctx context.Context) (err error) {
		request, err = w.interview(ctx, opts)
		return err
	})
	switch {
	case cancelled:
		return false, errors.New("set-up was cancelled, and nothing was saved")
	case err != nil:
		return false, err
	case request == nil:
		ask.Say("Nothing was changed.")
		return false, nil
	}
	status, err := control.Onboard(ctx, request)
	if err != nil {
		return false, err
	}
	w.summarize(status)
	return true, nil
}

// interview returns no request if the person would rather keep the config as it is.
func (w *wizard) interview(ctx context.Context, opts Options) (*reefv1.OnboardRequest, error) {
	request := &reefv1.OnboardRequest{Memory: opts.Memory, Force: opts.Force, Reinit: opts.Reinit}
	warning, err := w.warning(ctx, opts)
	if err != nil {
		return nil, err
	}
	if warning != "" {
		request.Force, err = ask.Choose(ctx, warning, "", false, huh.NewOption("No, keep it", false), huh.NewOption("Yes, replace it", true))
		if err != nil || !request.GetForce() {
			return nil, err
		}
	}
	list, err := w.control.ListProviders(ctx, &reefv1.Empty{})
	if err != nil {
		return nil, err
	}
	w.providers = arrange(list.GetProviders())
	if err := walk(ctx, w.askProvider); err != nil {
		return nil, err
	}
	request.Setup = w.setup
	return request, nil
}

// warning is the question to ask before anything is replaced, or "" if there is no need.
func (w *wizard) warning(ctx context.Context, opts Options) (string, error) {
	switch {
	case opts.Force:
		return "", nil
	case opts.Reinit: // The old config isn't read, since it may be broken.
		return "Replace the whole config? The old one is kept as a backup.", nil
	}
	status, err := w.control.GetStatus(ctx, &reefv1.Empty{})
	if err != nil || status.GetProvider() == "" {
		return "", err
	}
	return fmt.Sprintf("Reef is already set up to use %s. Replace that?", display.Line(status.GetProvider())), nil
}

func (w *wizard) probe(ctx context.Context) (step, error) {
	ask.Say(display.Dim.Styled("Checking the connection…"))
	list, err := w.control.ProbeProvider(ctx, w.setup)
	w.models = list.GetModels()
	if err == nil {
		return w.askModel, nil
	}
	if ctx.Err() != nil {
		return nil, err
	}
	failed(err)
	steps := []step{w.askKey, w.askURL, w.askProvider, w.probe, w.askModel}
	chosen, err := ask.Choose(ctx, "That didn't work. What now?", "", 0,
		huh.NewOption("Change the key", 0),
		huh.NewOption("Change the address", 1),
		huh.NewOption("Choose another provider", 2),
		huh.NewOption("Try again", 3),
		huh.NewOption("Save anyway", 4),
	)
	return steps[chosen], err
}

func (w *wizard) summarize(status *reefv1.Status) {
	ask.Say("\n" + display.Good.Styled("✓ ") + "Saved to " + display.Line(status.GetConfigPath()))
	key := cmp.Or(status.GetKeySource(), "none")
	if w.setup.GetApiKey() != "" {
		key = "stored in the config"
	} else if key != "none" {
		key = "from " + key
	}
	for _, item := range [][2]string{
		{"Provider", status.GetProvider()},
		{"Model", cmp.Or(status.GetModel(), "left to the server")},
		{"Key", key},
		{"Memory", status.GetMemoryBackend()},
		{"Workspace", status.GetWorkspace()},
	} {
		ask.Say(display.Dim.Styled(fmt.Sprintf("  %-10s ", item[0])) + display.Line(item[1]))
	}
}
