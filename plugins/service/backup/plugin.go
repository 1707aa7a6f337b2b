// Package backup is the service behind `host backup`, `host restore` and `host repair`. It is in reef-core, so that every package of Reef has it.
package backup

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"unicode"

	"github.com/dustin/go-humanize"

	"github.com/reef/reef/plugins/internal/tarball"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk"
)

const (
	backupHelp = `Save Reef's whole home in one file. The daemon may keep running.

Usage:
  host backup [FILE]

Without FILE, or given a folder, it is named for the time. The default folder is backups in the home, which no tool can reach.
`
	restoreHelp = `Put a backup in place of Reef's home, which is kept in its folder backups. Stop the daemon first.

Usage:
  host restore FILE [flags]

Flags:
      --check    only check the file
      --resume   carry on with the messages, replies and jobs that were pending, as when moving to another machine.
                 Without it they are held back, since they may have been dealt with after the backup was made
`
	repairHelp = `Replace each damaged database in Reef's home with a new one that has all its readable rows. Stop Reef first.

Usage:
  host repair

It says what is lost, and keeps the damaged file beside the new one. It changes no database that is whole.
`
)

// Plugin describes the service.
func Plugin(memory Memory) sdk.Plugin {
	h := helpers{host: runHost, memory: memory}
	return sdk.Plugin{
		Name: "backup", Kind: manifest.Service, Version: "0.1.0", Description: "Saves, restores and repairs the home",
		Permissions: manifest.Permissions{Control: []string{"GetConfig", "ListAgents"}},
		Commands: []sdk.Subcommand{
			{Name: "backup", Summary: "Save the home in one file", Run: guarded(backupHelp, runBackup)},
			{Name: "restore", Summary: "Put a backup in place of the home", Run: guarded(restoreHelp, h.runRestore)},
			{Name: "repair", Summary: "Save all that can be read of a damaged database", Run: guarded(repairHelp, h.runRepair)},
		},
	}
}

type command = func(context.Context, reefv1.ControlClient, []string) error

// guarded turns Ctrl-C into the end of a command's context, so that it cleans up.
func guarded(help string, run command) command {
	return func(ctx context.Context, control reefv1.ControlClient, args []string) error {
		ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
		defer stop()
		switch err := run(ctx, control, args); {
		case err == nil:
			return nil
		case errors.Is(err, flag.ErrHelp):
			fmt.Print(help)
			return nil
		case ctx.Err() != nil:
			return errors.New("interrupted")
		default:
			lines := strings.Split(err.Error(), "\n") // A repair has one for each database.
			for i, line := range lines {
				lines[i] = printable(line)
			}
			return errors.New(strings.Join(lines, "\n"))
		}
	}
}

// parse gives the one argument that is no flag, or "".
func parse(flags *flag.FlagSet, args []string) (file string, err error) {
	flags.SetOutput(io.Discard)
	if err = flags.Parse(args); err == nil && flags.NArg() > 0 {
		file, err = flags.Arg(0), flags.Parse(flags.Args()[1:])
	}
	if err == nil && flags.NArg() > 0 {
		err = errors.New("it takes one file")
	}
	if err != nil {
		return "", fmt.Errorf("%w; see `host %s --help`", err, flags.Name())
	}
	return file, nil
}

func usedHome() (string, error) {
	home, err := filepath.EvalSymlinks(os.Getenv("REEF_HOME"))
	if err != nil || !exists(filepath.Join(home, configFile)) && !exists(filepath.Join(home, journalFile)) {
		return "", fmt.Errorf("Reef has nothing in %s yet; name another home with --config-dir", os.Getenv("REEF_HOME")) //nolint:staticcheck // It is a name.
	}
	return home, nil
}

func runBackup(ctx context.Context, control reefv1.ControlClient, args []string) error {
	file, err := parse(flag.NewFlagSet("backup", flag.ContinueOnError), args)
	if err != nil {
		return err
	}
	home, err := usedHome()
	if err != nil {
		return err
	}
	if file, err = target(home, file); err != nil {
		return err
	}
	outside := findOutside(ctx, control, home)
	s, err := save(ctx, home, file, outside)
	if err != nil {
		return err
	}
	say("Saved %s in %s", describe(s.Tally), file)
	say("It holds your keys and conversations, and isn't encrypted. Keep a copy on another disk, where only you can read it.")
	sayAll("Not in it: ", outside, s.links)
	sayAll("note: ", s.notes)
	if sayAll("missing: ", s.Gaps); len(s.Gaps) > 0 {
		return errors.New("the backup has everything else, but is incomplete as listed above")
	}
	return nil
}

func (h helpers) runRestore(ctx context.Context, _ reefv1.ControlClient, args []string) error {
	flags := flag.NewFlagSet("restore", flag.ContinueOnError)
	onlyCheck, resume := flags.Bool("check", false, ""), flags.Bool("resume", false, "")
	file, err := parse(flags, args)
	if err != nil {
		return err
	} else if file == "" {
		return errors.New("name the file that `host backup` wrote")
	}
	if *onlyCheck {
		return h.runCheck(ctx, file)
	}
	r := &restorer{helpers: h, home: os.Getenv("REEF_HOME"), resume: *resume}
	if err := r.restore(ctx, file); err != nil {
		return err
	}
	say("Restored %s into %s, as of %s.", describe(r.Tally), r.home, r.when())
	if r.replaced != "" {
		say("What was there is in %s. Delete that once you are sure.", r.replaced)
	}
	say("Keys, paired clients, remembered approvals and spend are as they were then. Revoke again what you have revoked since.")
	sayAll("Not in it: ", r.Outside)
	sayAll("note: ", r.notes)
	return nil
}

func (h helpers) runCheck(ctx context.Context, file string) error {
	found, damaged, err := h.vet(ctx, file)
	if err != nil {
		return err
	} else if len(damaged) > 0 {
		return fmt.Errorf("it isn't whole, since these were damaged when it was made, on %s: %s. A restore saves what can be read of them; an earlier backup may have more",
			found.when(), strings.Join(damaged, ", "))
	}
	say("It is whole: %s of %s, from %s.", describe(found.Tally), found.Home, found.when())
	sayAll("Not in it: ", found.Outside)
	return nil
}

func (h helpers) runRepair(ctx context.Context, _ reefv1.ControlClient, args []string) error {
	if file, err := parse(flag.NewFlagSet("repair", flag.ContinueOnError), args); err != nil {
		return err
	} else if file != "" {
		return errors.New("it takes no file, since it looks at all the home's databases; name another home with --config-dir")
	}
	home, err := usedHome()
	if err != nil {
		return err
	}
	notes, err := h.repairAll(ctx, home)
	if sayAll("", notes); len(notes) == 0 && err == nil {
		say("No database in %s is damaged.", home)
	}
	return err
}

func describe(t tarball.Tally) string {
	return fmt.Sprintf("%d files (%s)", t.Files, humanize.IBytes(uint64(t.Bytes)))
}

func say(format string, args ...any) { fmt.Println(printable(fmt.Sprintf(format, args...))) }

func sayAll(prefix string, lists ...[]string) {
	for _, list := range lists {
		for _, line := range list {
			say("%s%s", prefix, line)
		}
	}
}

// printable keeps a file's name from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}
