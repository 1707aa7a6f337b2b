package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/proto/system"
	"github.com/reef/reef/sdk"
)

// errNotGranted ends the command: asking again at each save would only nag.
var errNotGranted = errors.New("nothing was installed")

// developer builds and installs one folder.
type developer struct {
	control              reefv1.ControlClient
	dir                  string
	yes, takeover, trust bool
}

func runDev(ctx context.Context, control reefv1.ControlClient, args []string) error {
	d := developer{control: control}
	flags := pflag.NewFlagSet("plugins dev", pflag.ContinueOnError)
	flags.BoolVarP(&d.yes, "yes", "y", false, "grant whatever it asks for, now and after each change")
	flags.BoolVar(&d.takeover, "replace", false, "replace a plugin of the same name from another source")
	flags.BoolVar(&d.trust, "trust", false, "run a process plugin even if this machine can't confine it")
	dir, err := parse(flags, args, "[DIR] [flags]\n\nRuns make in DIR and installs DIR/dist, and does so again whenever a file changes.")
	if err != nil {
		return err
	}
	if d.dir, err = filepath.Abs(dir); err != nil {
		return err
	}
	if !slices.ContainsFunc([]string{"Makefile", "makefile", "GNUmakefile"}, func(name string) bool { return exists(filepath.Join(d.dir, name)) }) {
		return fmt.Errorf("%s has no Makefile; name a folder that `host plugins new` made", d.dir)
	}
	changes, err := watch(d.dir)
	if err != nil {
		return err
	}
	defer changes.Close()
	for {
		switch err := d.reload(ctx); {
		case ctx.Err() != nil:
			return nil
		case errors.Is(err, errNotGranted), errors.Is(err, exec.ErrNotFound):
			return err
		case err != nil:
			fmt.Fprintf(os.Stderr, "error: %s\nWhatever was installed stays in use.\n", visible(sdk.ErrorText(err)))
		}
		fmt.Println("Watching for changes. Ctrl-C stops.")
		if err := changes.wait(ctx); err != nil {
			return err
		}
	}
}

func (d *developer) reload(ctx context.Context) error {
	if err := d.build(ctx); err != nil {
		return fmt.Errorf("the build failed: %w", err)
	}
	candidate := &reefv1.Candidate{Dir: filepath.Join(d.dir, distDir), Source: d.dir}
	offer, err := d.control.InspectPlugin(ctx, candidate)
	if err != nil {
		return err
	}
	name := visible(offer.GetPlugin().GetName() + " " + offer.GetPlugin().GetVersion())
	if offer.GetUnchanged() && !needsConsent(offer) {
		fmt.Printf("%s is up to date.\n", name)
		return nil
	}
	if err := d.consent(ctx, offer); err != nil {
		return err
	}
	request := &reefv1.InstallRequest{Candidate: candidate, Digest: offer.GetDigest(), Takeover: d.takeover, Trust: d.trust}
	if _, err := d.control.InstallPlugin(ctx, request); err != nil {
		return err
	}
	fmt.Printf("Installed %s. A running chat has it from its next message.\n", name)
	return nil
}

func (d *developer) build(ctx context.Context) error {
	cmd := exec.CommandContext(ctx, "make", "--no-print-directory")
	cmd.Dir, cmd.Stdout, cmd.Stderr = d.dir, os.Stdout, os.Stderr
	// The token can install plugins, and a build runs its dependencies' code.
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, reefv1.EnvToken+"=") || strings.HasPrefix(entry, reefv1.EnvControl+"=")
	})
	cmd.Cancel, cmd.WaitDelay = func() error { return system.Terminate(cmd) }, time.Second
	return cmd.Run()
}

func needsConsent(offer *reefv1.Offer) bool {
	return offer.GetInstalled() == nil || offer.GetTakeover() || len(offer.GetUngranted()) > 0
}

func (d *developer) consent(ctx context.Context, offer *reefv1.Offer) error {
	name := visible(offer.GetPlugin().GetName())
	switch {
	case offer.GetTakeover() && !d.takeover:
		return fmt.Errorf("%w: %s is from %s; rename yours, or pass --replace to give it that one's name, settings and data",
			errNotGranted, name, offer.GetInstalled().GetSource())
	case offer.GetNeedsTrust() && !d.trust:
		return fmt.Errorf("%w: this machine can't confine a process; build a WASM module, or pass --trust", errNotGranted)
	case !needsConsent(offer):
		return nil
	case len(offer.GetUngranted()) == 0:
		fmt.Printf("%s asks for no permissions.\n", name)
	default:
		fmt.Printf("%s asks for these new permissions:\n", name)
		for _, permission := range offer.GetUngranted() {
			fmt.Println("  -", visible(permission))
		}
	}
	if d.yes {
		return nil
	}
	return confirm(ctx)
}

func confirm(ctx context.Context) error {
	if !term.IsTerminal(int(os.Stdin.Fd())) {
		return fmt.Errorf("%w: there is no terminal to ask at; pass --yes to agree", errNotGranted)
	}
	fmt.Print("Install it? [y/N] ")
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n') // The end of input is a no.
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case answer := <-answers:
		if answer == "y" || answer == "yes" {
			return nil
		}
	case <-ctx.Done():
	}
	return errNotGranted
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
