//go:build unix

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"reflect"
	"strconv"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
	"github.com/spf13/pflag"

	"github.com/reef/reef/plugins/service/internal/display"
	"github.com/reef/reef/plugins/service/workbench/internal/backup"
	"github.com/reef/reef/plugins/service/workbench/internal/sessions"
	"github.com/reef/reef/plugins/service/workbench/internal/settings"
	"github.com/reef/reef/plugins/service/workbench/internal/store"
	"github.com/reef/reef/proto/reefv1"
)

func saveBackup(ctx context.Context, in *invocation) error {
	s, args, err := in.load(ctx, nil)
	if err != nil {
		return err
	} else if len(args) != 1 {
		return errors.New("name the file to write, such as workbench.tar.gz")
	}
	if err := needData(s); err != nil {
		return err
	}
	stored, err := in.control.GetOwnSettings(ctx, &reefv1.Empty{})
	if err != nil {
		return err
	}
	report, err := backup.Save(ctx, s.DataDir, stored.GetJson(), args[0])
	if err != nil {
		return err
	}
	tell("Saved %s in %s. It holds sign-ins and keys, so keep it private.", describe(report), args[0])
	for _, root := range report.Gone {
		tell("note: %s has no archive any more. Its owner can delete its sessions under All sessions.", display.Line(root))
	}
	for _, gap := range report.Gaps {
		tell("missing: %s", display.Line(gap))
	}
	if len(report.Gaps) > 0 {
		return errors.New("the backup has everything else, and lacks what is listed above")
	}
	return nil
}

func restoreBackup(ctx context.Context, in *invocation) error {
	s, args, err := in.load(ctx, nil)
	if err != nil {
		return err
	} else if len(args) != 1 {
		return errors.New("name the file that `host workbench backup` wrote")
	}
	report, err := backup.Restore(ctx, s.DataDir, args[0])
	if err != nil {
		return err
	}
	tell("Restored %s, for the data directory %s.", describe(report), s.DataDir)
	if report.Kept > 0 {
		tell("Files that were there already stay as they were: %d.", report.Kept)
	}
	if err := in.adopt(ctx, report.Settings); err != nil {
		return fmt.Errorf("the backup's settings weren't restored, so run `host workbench --setup`: %w", err)
	}
	return nil
}

// adopt adds a backup's settings to a config that has no sign-in yet. Another would get back accounts that it has since removed.
func (in *invocation) adopt(ctx context.Context, saved string) error {
	merged, err := settings.Read(saved, in.sources.Home)
	if err != nil {
		return err
	}
	return in.save(ctx, func(s *settings.Settings) {
		if s.HasApp() {
			tell("The config has a sign-in already, so its settings stay as they are.")
			return
		}
		own, _ := json.Marshal(without(asTable(s), asTable(settings.Defaults()))) // It came from JSON,
		_ = json.Unmarshal(own, merged)                                           // and from this type.
		*s = *merged
	})
}

// without takes the usual values out of a table.
func without(table, usual map[string]any) map[string]any {
	for key, value := range table {
		inner, _ := value.(map[string]any)
		usualInner, _ := usual[key].(map[string]any)
		if without(inner, usualInner); reflect.DeepEqual(value, usual[key]) {
			delete(table, key)
		}
	}
	return table
}

func describe(report backup.Report) string {
	return fmt.Sprintf("%d files (%s) with the archives of %d workspaces", report.Files, humanize.IBytes(uint64(report.Bytes)), report.Archives)
}

func roots(ctx context.Context, in *invocation) error {
	flags := pflag.NewFlagSet("roots", pflag.ContinueOnError)
	asJSON := flags.Bool("json", false, "")
	s, args, err := in.load(ctx, flags)
	if err != nil {
		return err
	}
	if err := needData(s); err != nil {
		return err
	}
	db, err := store.Open(ctx, s.DataDir)
	if err != nil {
		return err
	}
	defer db.Close()
	if len(args) > 0 {
		owner, _ := strconv.ParseInt(args[len(args)-1], 10, 64)
		if len(args) != 3 || args[0] != "give" || owner <= 0 {
			return errors.New("write `host workbench roots give FOLDER ID`, with both as `host workbench roots` shows them")
		}
		if err := sessions.Give(ctx, db, args[1], owner); err != nil {
			return err
		}
	}
	all, err := sessions.Diagnose(ctx, db, sessions.Everyone)
	if err != nil {
		return err
	} else if *asJSON {
		return json.NewEncoder(os.Stdout).Encode(all)
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "FOLDER\tACCOUNT\tID\tSESSIONS\tPROBLEM")
	for _, root := range all {
		fmt.Fprintf(table, "%s\t%s\t%d\t%d\t%s\n", display.Line(root.Path), display.Line(root.Login), root.Owner, root.Sessions, display.Line(root.Problem))
	}
	return table.Flush()
}
