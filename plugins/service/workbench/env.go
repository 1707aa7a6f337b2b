//go:build unix

package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"text/tabwriter"

	"github.com/spf13/pflag"

	"github.com/reef/reef/plugins/service/internal/display"
	"github.com/reef/reef/plugins/service/workbench/internal/bench"
	"github.com/reef/reef/plugins/service/workbench/internal/environments"
	"github.com/reef/reef/plugins/service/workbench/internal/settings"
	"github.com/reef/reef/plugins/service/workbench/internal/store"
	"github.com/reef/reef/plugins/service/workbench/internal/targets"
	"github.com/reef/reef/plugins/service/workbench/internal/vault"
)

// env takes no lease, so it works beside a running server, which asks the engine before each use of a container.
func env(ctx context.Context, in *invocation) error {
	flags := pflag.NewFlagSet("env", pflag.ContinueOnError)
	purge, force := flags.Bool("purge-data", false, ""), flags.Bool("force", false, "")
	s, args, err := in.load(ctx, flags)
	switch {
	case err != nil:
		return err
	case (len(args) != 1 || args[0] != "ls") && (len(args) != 2 || args[0] != "rm"):
		return errors.New("write `host workbench env ls`, or `host workbench env rm NAME [--purge-data] [--force]`")
	case !s.Containers.DeployTargets:
		return errors.New("environments are off; set REEF_WORKBENCH_DEPLOY_TARGETS_ENABLED=true, as for the server")
	}
	all, err := openEnvironments(ctx, s)
	if err != nil {
		return err
	}
	defer all.DB.Close()
	if args[0] == "ls" {
		return listEnvironments(ctx, all)
	}
	if err := all.Remove(ctx, args[1], *purge, *force); err != nil {
		return err
	} else if *purge {
		tell("Removed %s and its home.", args[1])
	} else {
		tell("Removed %s. Its home stays, for its owner's next session.", args[1])
	}
	return nil
}

func openEnvironments(ctx context.Context, s *settings.Settings) (_ *environments.Environments, err error) {
	if err := needData(s); err != nil {
		return nil, err
	}
	b := &bench.Bench{Life: ctx, Log: slog.Default()}
	if b.DataDir, err = filepath.EvalSymlinks(s.DataDir); err != nil {
		return nil, err
	}
	if b.DB, err = store.Open(ctx, b.DataDir); err != nil {
		return nil, err
	}
	secrets, err := vault.New(b.DB, b.Log, s.Containers.EncryptionKey)
	if err != nil {
		return nil, errors.Join(err, b.DB.Close())
	}
	return environments.New(b, targets.New(b, secrets, s.Containers), nil), nil
}

func listEnvironments(ctx context.Context, all *environments.Environments) error {
	records, err := all.List(ctx)
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAME\tACCOUNT\tTARGET\tSTATE\tHOME")
	for _, r := range records {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", r.Name, display.Line(r.Login), display.Line(r.Target), r.State, display.Line(r.Home))
	}
	return errors.Join(table.Flush(), err)
}
