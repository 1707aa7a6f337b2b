package upkeep

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/reef/reef/host/internal/config"
	"github.com/reef/reef/host/internal/journal"
	"github.com/reef/reef/host/internal/redact"
	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/registry"
)

func TestByDefaultAnAttachmentStays(t *testing.T) {
	at := config.Location{Home: t.TempDir(), Workspace: t.TempDir()}
	cfg := testkit.Value(config.Load(at, &registry.Catalog{}, nil, &redact.Secrets{}))
	path, j := filepath.Join(cfg.Workspace, "memory/attachments/aa/0123456789-old.pdf"), journal.New(filepath.Join(cfg.Home, journal.FileName))
	testkit.Must(t, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, nil, 0o600), os.Chtimes(path, time.Unix(1, 0), time.Unix(1, 0)),
		Sweep(t.Context(), cfg, j), j.Close())
	testkit.Value(os.Stat(path))
}

func TestEachLimitDeletesOnlyWhatIsPastIt(t *testing.T) {
	const (
		attachments = "workspace/memory/attachments/"
		old, cached = attachments + "aa/0123456789-old.pdf", "cache/commands/go/module"
	)
	ages := map[string]time.Duration{
		old: 10 * day, attachments + "0123456789-new.pdf": day, attachments + "renamed.pdf": 10 * day, "workspace/memory/0123456789-note.md": 10 * day,
		cached: day, "cache/members/in use": 0,
	}
	for _, test := range []struct {
		limits config.Retention
		gone   string
		audit  int
	}{
		{config.Retention{}, "", 2},
		{config.Retention{AttachmentDays: 11, AuditDays: 11, CacheMB: 3}, "", 2},
		{config.Retention{AttachmentDays: 9}, old, 2},
		{config.Retention{CacheMB: 1}, cached, 2},
		{config.Retention{AuditDays: 9}, "", 1},
	} {
		home := t.TempDir()
		for name, age := range ages {
			path, then := filepath.Join(home, name), time.Now().Add(-age)
			testkit.Must(t, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, nil, 0o600), os.Truncate(path, 2<<20), os.Chtimes(path, then, then))
		}
		for _, folder := range []string{"cache/commands", "cache/commands/go"} {
			testkit.Must(t, os.Chtimes(filepath.Join(home, folder), time.Unix(0, 0), time.Unix(0, 0)))
		}
		cfg, j := &config.Config{}, journal.New(filepath.Join(home, journal.FileName))
		cfg.Home, cfg.Workspace, cfg.Retention = home, filepath.Join(home, "workspace"), test.limits
		var lines []journal.Decision
		testkit.Must(t, j.Store(func(tx *journal.Tx) error {
			return errors.Join(tx.Audit(journal.Decision{At: time.Now().Add(-10 * day).Unix()}), tx.Audit(journal.Decision{At: time.Now().Unix()}))
		}), Sweep(t.Context(), cfg, j), j.View(func(tx *journal.Tx) (err error) {
			lines, err = tx.Decisions(journal.Decision{}, 10)
			return err
		}), j.Close())
		for name := range ages {
			if _, err := os.Stat(filepath.Join(home, name)); errors.Is(err, fs.ErrNotExist) != (name == test.gone) {
				t.Errorf("%+v: %s: %v", test.limits, name, err)
			}
		}
		if len(lines) != test.audit {
			t.Errorf("%+v left %d lines of the audit log", test.limits, len(lines))
		}
	}
}
