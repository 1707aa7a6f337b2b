package control

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/reef/reef/host/internal/daemon"
	"github.com/reef/reef/host/internal/journal"
	"github.com/reef/reef/host/internal/upkeep"
	"github.com/reef/reef/proto/pause"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/proto/stored/sqlfile"
	"github.com/reef/reef/proto/system"
)

const (
	sweepEvery = 24 * time.Hour
	// Below lowSpace the owner is warned, and below noSpace a write may fail at any time.
	lowSpace, noSpace = 256 << 20, 16 << 20

	keptLog = "a part of a database's log was unreadable, as after a power cut or a fault of the disk, so its last writes may be lost; " +
		"the log is kept as %s. Restore a backup if you miss anything, and then delete that"
)

// keepUp checks the journal and applies the retention limits, from a minute after the start until the context ends.
func (r *resident) keepUp(ctx context.Context) {
	for _, kept := range sqlfile.KeptLogs(filepath.Join(r.at.State(), journal.FileName)) {
		r.log.Warn("The journal's log was damaged; see `host doctor`", "copy", kept)
	}
	for wait := time.Minute; pause.For(ctx, wait) == nil; wait = sweepEvery {
		_ = r.journal.Check() // It keeps the damage that it finds, for reportDamage.
		if err := upkeep.Sweep(ctx, r.lastCore().config, r.journal); err != nil && ctx.Err() == nil {
			r.log.Warn("What is past its retention couldn't all be deleted", "cause", err)
		}
	}
}

// reportDamage logs once that the journal is damaged.
func (r *resident) reportDamage() {
	if err := r.journal.Damage(); err != nil && !r.toldOfDamage {
		r.toldOfDamage = true
		r.log.Error("The journal is damaged", "cause", err)
	}
}

// ownComponents has the journal among the agent's parts if that is damaged.
func (r *resident) ownComponents() []*reefv1.Component {
	all := r.keeper.Components()
	if err := r.journal.Damage(); err != nil {
		all = append(all, &reefv1.Component{Name: daemon.Journal, Status: "error", LastError: r.Mask(err.Error()), UpdatedAt: float64(time.Now().Unix())})
	}
	return all
}

// checkData needs no config.
func (s *Service) checkData(ctx context.Context, d *diagnosis) {
	d.check("journal", s.checkJournal(), "it is whole, and can be written")
	databases := s.pluginDatabases()
	for _, file := range databases {
		d.check("data", sqlfile.Explain("the database", file, sqlfile.Check(ctx, file)), "%s is whole", file)
	}
	for _, file := range append(databases, filepath.Join(s.at.State(), journal.FileName)) {
		for _, kept := range sqlfile.KeptLogs(file) {
			d.add("data", warning, keptLog, kept)
		}
	}
	free, err := system.FreeSpace(s.at.Home)
	summary := fmt.Sprintf("%d MiB are free for %s", free>>20, s.at.Home)
	switch {
	case err != nil:
		d.add("disk", warning, "the free space for %s isn't known: %v", s.at.Home, err)
	case free < lowSpace:
		d.add("disk", map[bool]string{false: warning, true: failing}[free < noSpace],
			"only %s; free some space, since Reef takes no messages while it can't store them", summary)
	default:
		d.add("disk", fine, "%s", summary)
	}
}

func (s *Service) checkJournal() error {
	if err := s.journal.Check(); err != nil {
		return err
	}
	return s.journal.Update(func(*journal.Tx) error { return nil })
}

// pluginDatabases leaves out third parties' files, which the host has no business parsing.
func (s *Service) pluginDatabases() (files []string) {
	add := func(dir, pattern string) {
		names, _ := fs.Glob(os.DirFS(dir), pattern) // The patterns are valid.
		for _, name := range names {
			files = append(files, filepath.Join(dir, name))
		}
	}
	for _, p := range s.catalog().Usable() {
		if p.Bundled && p.Permissions.Data {
			add(filepath.Join(s.at.State(), "data", p.Name), "*.db")
		}
	}
	add(s.at.Home, "workbench/*.sqlite")
	return files
}
