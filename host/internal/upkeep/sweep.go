// Package upkeep keeps a home fit over the years: it deletes what is past its retention, checks the files, and settles a restored backup.
package upkeep

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"regexp"
	"time"

	"github.com/reef/reef/host/internal/config"
	"github.com/reef/reef/host/internal/journal"
	"github.com/reef/reef/host/internal/policy"
	"github.com/reef/reef/host/internal/workspace"
)

const (
	day = 24 * time.Hour
	// busy is how long after a change a cache may still be in a command's use.
	busy = time.Hour
)

// Sweep deletes what an agent has kept for longer than [retention] allows.
func Sweep(ctx context.Context, cfg *config.Config, j *journal.Journal) error {
	var errs [3]error
	limits := cfg.Retention
	if limits.AttachmentDays > 0 {
		errs[0] = inFolder(cfg.Workspace, func(root *os.Root) error {
			return sweepAttachments(ctx, root, time.Now().Add(-time.Duration(limits.AttachmentDays)*day))
		})
	}
	if limits.CacheMB > 0 {
		errs[1] = inFolder(cfg.State(), func(root *os.Root) error { return sweepCaches(ctx, root, int64(limits.CacheMB)<<20) })
	}
	if limits.AuditDays > 0 { // This comes last, since it needs room on the disk.
		errs[2] = j.Update(func(tx *journal.Tx) error { return tx.PruneAudit(time.Duration(limits.AuditDays) * day) })
	}
	return errors.Join(errs[:]...)
}

// inFolder goes through a root, since tools and commands can put links in what is swept.
func inFolder(dir string, sweep func(*os.Root) error) error {
	root, err := os.OpenRoot(dir)
	if err == nil {
		defer root.Close()
		err = sweep(root)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// sweepAttachments leaves alone a file that has been given a name of its own.
func sweepAttachments(ctx context.Context, root *os.Root, before time.Time) error {
	folder, saved := workspace.Attachments(policy.AtTerminal.ID), regexp.MustCompile(`^[0-9a-f]{10}-`)
	if info, err := root.Lstat(folder); err != nil || !info.IsDir() {
		return err
	}
	return walk(ctx, root, folder, func(name string, info fs.FileInfo) error {
		if info.Mode().IsRegular() && saved.MatchString(info.Name()) && info.ModTime().Before(before) {
			return root.Remove(name)
		}
		return nil
	})
}

// sweepCaches takes a cache whole, since a package manager trusts one that has lost some of its files.
func sweepCaches(ctx context.Context, root *os.Root, limit int64) error {
	caches, err := fs.ReadDir(root.FS(), "cache")
	for _, cache := range caches {
		var (
			size    int64
			changed time.Time
			folder  = path.Join("cache", cache.Name())
		)
		measuring := walk(ctx, root, folder, func(_ string, info fs.FileInfo) error {
			if size += info.Size(); info.ModTime().After(changed) {
				changed = info.ModTime()
			}
			return nil
		})
		if err = errors.Join(err, measuring); size > limit && time.Since(changed) > busy && measuring == nil {
			err = errors.Join(err, discard(ctx, root, folder))
		}
	}
	return err
}

// discard first makes the folders writable, as those of Go's modules aren't.
func discard(ctx context.Context, root *os.Root, folder string) error {
	if err := walk(ctx, root, folder, func(name string, info fs.FileInfo) error {
		if info.IsDir() {
			return root.Chmod(name, 0o700)
		}
		return nil
	}); err != nil {
		return err
	}
	return root.RemoveAll(folder)
}

// walk passes over what it can't read.
func walk(ctx context.Context, root *os.Root, folder string, visit func(name string, info fs.FileInfo) error) error {
	return fs.WalkDir(root.FS(), folder, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && ctx.Err() == nil {
			if info, err := entry.Info(); err == nil {
				return visit(name, info)
			}
		}
		return ctx.Err()
	})
}
