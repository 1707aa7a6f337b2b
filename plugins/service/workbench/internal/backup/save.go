// Package backup saves both halves of a workbench, its data directory and its workspaces' archives, as one tar.gz, and puts them back.
//
// The file has manifest.json, then data/, then projects/N/ and archives/N/ for each that the manifest lists.
package backup

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"

	"github.com/reef/reef/plugins/internal/tarball"
	"github.com/reef/reef/plugins/service/workbench/internal/archive"
	"github.com/reef/reef/plugins/service/workbench/internal/store"
	"github.com/reef/reef/proto/system"
)

const (
	format       = 1
	dataTree     = "data"
	projectsTree = "projects"
	archivesTree = "archives"
)

type manifest struct {
	Format  int    `json:"format"`
	DataDir string `json:"data_dir"`
	// Pinned says that the database names folders inside the data directory, which therefore can't move.
	Pinned bool `json:"pinned"`
	// Projects are the folders of those outside the data directory, and Roots are the workspaces that have an archive.
	Projects []string `json:"projects"`
	Roots    []string `json:"roots"`
	Settings string   `json:"settings,omitempty"`
}

// Report says what was saved or restored.
type Report struct {
	tarball.Tally
	Archives int
	// Gaps are what couldn't be saved, each with the reason.
	Gaps []string
	// Gone are the workspaces whose archive no longer exists.
	Gone []string
	// Kept counts the files that weren't restored, since they were there.
	Kept int
	// Settings are those that a restored backup was given.
	Settings string
}

type saver struct {
	Report
	ctx context.Context //nolint:containedctx // It lasts for one call.
	out *tarball.Writer
	// skipped are the paths in the data directory that are saved in another way, or not at all.
	skipped map[string]bool
}

// Save needs no lease. It takes the database at one instant and the files after that, so no record is newer than its files.
func Save(ctx context.Context, dataDir, settings, file string) (Report, error) {
	dataDir, err := filepath.EvalSymlinks(dataDir)
	if err != nil {
		return Report{}, err
	}
	if resolved, err := tarball.Resolve(file); err != nil {
		return Report{}, err
	} else if system.Within(resolved, dataDir) {
		return Report{}, fmt.Errorf("a backup can't be inside the data directory %s; name a file elsewhere", dataDir)
	}
	scratch, err := os.MkdirTemp(dataDir, ".backup-")
	if err != nil {
		return Report{}, err
	}
	defer os.RemoveAll(scratch)
	s := &saver{ctx: ctx, skipped: map[string]bool{}}
	for _, name := range []string{store.LeaseDir, store.Database, store.Database + "-wal", store.Database + "-shm", store.Database + ".lock", filepath.Base(scratch)} {
		s.skipped[filepath.Join(dataDir, name)] = true
	}
	m, err := s.plan(dataDir, scratch)
	if err != nil {
		return Report{}, err
	}
	m.Settings = settings
	if err := tarball.Write(ctx, file, m, func(out *tarball.Writer) error {
		s.out, out.Divert = out, func(path, _ string, _ fs.FileInfo) (bool, error) { return s.skipped[path], nil }
		return s.all(m, scratch)
	}); err != nil {
		return Report{}, err
	}
	s.Tally, s.Gaps = s.out.Tally, append(s.Gaps, s.out.Gaps...)
	return s.Report, nil
}

func (s *saver) all(m manifest, scratch string) error {
	if err := errors.Join(s.out.Folder(scratch, dataTree), s.out.Folder(m.DataDir, dataTree)); err != nil {
		return err
	}
	for i, dir := range m.Projects {
		if err := s.out.Folder(dir, path.Join(projectsTree, strconv.Itoa(i))); err != nil {
			return err
		}
	}
	for i, root := range m.Roots {
		top, err := archive.Top(root, false)
		if err != nil {
			s.gap(err)
			continue
		}
		if err := errors.Join(s.archive(top, path.Join(archivesTree, strconv.Itoa(i))), top.Close()); err != nil {
			return err
		}
		s.Archives++
	}
	return nil
}

func (s *saver) gap(err error) { s.Gaps = append(s.Gaps, err.Error()) }
