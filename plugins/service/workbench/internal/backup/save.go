// Package backup saves both halves of a workbench, its data directory and its workspaces' archives, as one tar.gz, and puts them back.
//
// The file has manifest.json, then data/, then projects/N/ and archives/N/ for each that the manifest lists.
package backup

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"

	"github.com/google/renameio/v2"

	"github.com/reef/reef/plugins/service/workbench/internal/archive"
	"github.com/reef/reef/plugins/service/workbench/internal/store"
)

const (
	format       = 1
	manifestName = "manifest.json"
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
}

// Report says what was saved or restored.
type Report struct {
	Files, Archives int
	Bytes           int64
	// Gaps are what couldn't be saved, each with the reason.
	Gaps []string
	// Gone are the workspaces whose archive no longer exists.
	Gone []string
	// Kept counts the files that weren't restored, since they were there.
	Kept int
}

type saver struct {
	Report
	ctx context.Context //nolint:containedctx // It lasts for one call.
	out *tar.Writer
	// skipped are the paths in the data directory that are saved in another way, or not at all.
	skipped map[string]bool
}

// Save needs no lease. It takes the database at one instant and the files after that, so no record is newer than its files.
func Save(ctx context.Context, dataDir, file string) (Report, error) {
	dataDir, err := filepath.EvalSymlinks(dataDir)
	if err != nil {
		return Report{}, err
	}
	if err := checkTarget(dataDir, file); err != nil {
		return Report{}, err
	}
	scratch, err := os.MkdirTemp(dataDir, ".backup-")
	if err != nil {
		return Report{}, err
	}
	defer os.RemoveAll(scratch)
	pending, err := renameio.NewPendingFile(file, renameio.WithTempDir(filepath.Dir(file)), renameio.WithStaticPermissions(0o600))
	if err != nil {
		return Report{}, err
	}
	defer pending.Cleanup()                                   //nolint:errcheck // It only tidies up.
	packed, _ := gzip.NewWriterLevel(pending, gzip.BestSpeed) // The level is valid.
	s := &saver{ctx: ctx, out: tar.NewWriter(packed), skipped: map[string]bool{}}
	for _, name := range []string{store.LeaseDir, store.Database, store.Database + "-wal", store.Database + "-shm", filepath.Base(scratch)} {
		s.skipped[filepath.Join(dataDir, name)] = true
	}
	if err := errors.Join(s.all(dataDir, scratch), s.out.Close(), packed.Close()); err != nil {
		return Report{}, err
	}
	return s.Report, pending.CloseAtomicallyReplace()
}

func checkTarget(dataDir, file string) error {
	dir, err := filepath.Abs(filepath.Dir(file))
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return err
	} else if inside(dataDir, dir) {
		return fmt.Errorf("a backup can't be inside the data directory %s; name a file elsewhere", dataDir)
	}
	if _, err := os.Lstat(file); err == nil {
		return fmt.Errorf("%s is there already; name a new file", file)
	}
	return nil
}

func inside(dir, path string) bool {
	below, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(below)
}

func (s *saver) all(dataDir, scratch string) error {
	m, err := s.plan(dataDir, scratch)
	if err != nil {
		return err
	}
	encoded, _ := json.Marshal(m) // It is plain data.
	if err := s.out.WriteHeader(&tar.Header{Name: manifestName, Mode: 0o600, Size: int64(len(encoded))}); err != nil {
		return err
	}
	if _, err := s.out.Write(encoded); err != nil {
		return err
	}
	if err := errors.Join(s.folder(scratch, dataTree), s.folder(dataDir, dataTree)); err != nil {
		return err
	}
	for i, dir := range m.Projects {
		if err := s.folder(dir, path.Join(projectsTree, strconv.Itoa(i))); err != nil {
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

// unlessGone takes a file that has been deleted since it was listed for no gap.
func (s *saver) unlessGone(err error) {
	if !errors.Is(err, fs.ErrNotExist) {
		s.gap(err)
	}
}

// file saves as much as a file had when info was taken. The errors of this and the walks are the backup's own, and end it.
func (s *saver) file(file *os.File, info fs.FileInfo, name string) error {
	if err := s.ctx.Err(); err != nil {
		return err
	}
	if err := s.out.WriteHeader(&tar.Header{Name: name, Mode: int64(info.Mode().Perm()), Size: info.Size(), ModTime: info.ModTime()}); err != nil {
		return err
	}
	copied, err := io.CopyN(s.out, file, info.Size())
	if errors.Is(err, io.EOF) {
		s.gap(fmt.Errorf("the end of %s, which was cut short as it was read", file.Name()))
		_, err = io.CopyN(s.out, zeros{}, info.Size()-copied)
	}
	s.Files, s.Bytes = s.Files+1, s.Bytes+info.Size()
	return err
}

type zeros struct{}

func (zeros) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}
