// Command migrate is the service plugin that moves a home in from another product.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/reef/reef/plugins/service/migrate/internal/apply"
	"github.com/reef/reef/plugins/service/migrate/internal/copaw"
	"github.com/reef/reef/plugins/service/migrate/internal/openclaw"
	"github.com/reef/reef/plugins/service/migrate/internal/picoclaw"
	"github.com/reef/reef/plugins/service/migrate/internal/plan"
	"github.com/reef/reef/plugins/service/migrate/internal/report"
	"github.com/reef/reef/plugins/service/migrate/internal/source"
	"github.com/reef/reef/plugins/service/migrate/internal/zeroclaw"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk"
)

func products() []plan.Product {
	return []plan.Product{zeroclaw.Product(), copaw.Product(), openclaw.Product(), picoclaw.Product()}
}

func main() {
	sdk.Main(sdk.Plugin{
		Name:        "migrate",
		Kind:        manifest.Service,
		Version:     "0.1.0",
		Description: "Moves a home in from another product",
		Permissions: manifest.Permissions{Control: apply.Methods()},
		Commands:    []sdk.Subcommand{{Name: "migrate", Summary: "Move in from another product", Run: migrate}},
	})
}

type options struct {
	product      plan.Product
	source       string
	dryRun, json bool
}

// parse gives no options after --help.
func parse(args []string) (*options, error) {
	var (
		o     options
		names []string
	)
	for _, product := range products() {
		names = append(names, product.Name)
	}
	usage := "host migrate " + strings.Join(names, "|")
	flags := pflag.NewFlagSet("migrate", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVar(&o.source, "source", "", "the product's home (default: where it keeps that on this machine)")
	flags.BoolVar(&o.dryRun, "dry-run", false, "say what would happen, and change nothing")
	flags.BoolVar(&o.json, "json", false, "print the report as JSON")
	err := flags.Parse(args)
	chosen := slices.Index(names, strings.ToLower(flags.Arg(0)))
	switch {
	case errors.Is(err, pflag.ErrHelp):
		_, err := fmt.Printf("Bring another product's settings, secrets, agents, files, memory, skills, jobs and conversations.\n"+
			"The source is only read, and what Reef has stays.\n\nUsage:\n  %s [flags]\n\nFlags:\n%s", usage, flags.FlagUsages())
		return nil, err
	case err != nil:
		return nil, fmt.Errorf("%w; --help lists the flags", err)
	case chosen < 0 || flags.NArg() > 1:
		return nil, fmt.Errorf("the command is `%s [--source DIR] [--dry-run]`", usage)
	}
	o.product = products()[chosen]
	return &o, nil
}

func migrate(ctx context.Context, control reefv1.ControlClient, args []string) error {
	o, err := parse(args)
	if o == nil {
		return err
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	outcome := &report.Report{Product: o.product.Name, Home: os.Getenv("REEF_HOME"), DryRun: o.dryRun}
	if outcome.Source, err = o.locate(outcome.Home); err != nil {
		return err
	}
	if term.IsTerminal(int(os.Stderr.Fd())) {
		fmt.Fprintln(os.Stderr, "Reading the source. A large home takes a minute; after Ctrl-C, another run goes on from there.")
	}
	p, err := o.product.Read(ctx, outcome.Source)
	if err != nil {
		return errors.New(outcome.Cleaner()(err.Error()))
	}
	failure := apply.Run(ctx, control, p, os.Getenv("REEF_AGENT_ID"), outcome)
	for _, open := range p.Open {
		_ = open.Close() // It was only read.
	}
	switch {
	case failure != nil && len(outcome.Counts) == 0 && ctx.Err() == nil:
		return errors.New(outcome.Cleaner()(sdk.ErrorText(failure)))
	case o.json:
		err = outcome.WriteJSON(os.Stdout)
	default:
		err = outcome.WriteText(os.Stdout)
	}
	if failure != nil {
		cause := outcome.Cleaner()(sdk.ErrorText(cmp.Or(context.Cause(ctx), failure)))
		return fmt.Errorf("stopped part of the way (%s); run the command again to bring the rest", cause)
	}
	return err
}

// locate finds the source, and makes sure that writing to Reef's home won't change it.
func (o *options) locate(home string) (dir string, err error) {
	if dir = o.source; dir == "" {
		if dir, err = o.product.Home(); err != nil {
			return "", err
		}
	}
	if dir, err = filepath.Abs(source.Expand(dir, "")); err != nil {
		return "", err
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", fmt.Errorf("%s is not a folder that can be read; name the home of %s with --source", dir, o.product.Name)
	}
	nearest := home
	for !source.Exists(nearest) && nearest != filepath.Dir(nearest) {
		nearest = filepath.Dir(nearest)
	}
	if _, err := source.Inside(dir, nearest); err == nil {
		return "", fmt.Errorf("%s holds Reef's home, and a source is never changed; name the product's own folder, or another home with --config-dir", dir)
	}
	return filepath.EvalSymlinks(dir)
}
