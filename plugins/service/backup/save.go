package backup

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/reef/reef/plugins/internal/tarball"
	"github.com/reef/reef/proto/stored/sqlfile"
	"github.com/reef/reef/proto/system"
)

const (
	platform = runtime.GOOS + "/" + runtime.GOARCH
	lockPoll = 20 * time.Millisecond
)

// target gives the file to write, for what the user has named.
func target(home, file string) (string, error) {
	if file == "" {
		file = filepath.Join(home, shelf)
		if err := os.MkdirAll(file, 0o700); err != nil {
			return "", err
		}
	}
	if info, err := os.Stat(file); err == nil && info.IsDir() {
		file = unused(filepath.Join(file, "reef-"), ".tar.gz")
	}
	file, err := tarball.Resolve(file)
	if err != nil {
		return "", fmt.Errorf("the backup's folder can't be used: %w", err)
	} else if system.Within(file, home) && !system.Within(file, filepath.Join(home, shelf)) {
		return "", fmt.Errorf("a backup can't lie in what it saves; name a file outside %s, or in its folder %s", home, shelf)
	}
	return file, nil
}

// unused makes a name with the time in it.
func unused(prefix, suffix string) string {
	prefix += time.Now().Format(stampLayout)
	name := prefix + suffix
	for n := 2; exists(name); n++ {
		name = fmt.Sprintf("%s-%d%s", prefix, n, suffix)
	}
	return name
}

type saver struct {
	*tarball.Writer
	// links are those that stand for something of Reef's, and notes what else there is to tell.
	links, notes []string

	ctx           context.Context //nolint:containedctx // It lasts for one call.
	home, scratch string
	// early maps the databases that were copied before the walk to their copies, and copied holds all whose logs are therefore not needed.
	early  map[string]string
	copied map[string]bool
}

// save takes each database at one instant. The journals come first, so all that one records as done is in the files too.
func save(ctx context.Context, home, file string, outside []string) (*saver, error) {
	scratch, err := os.MkdirTemp(filepath.Dir(file), ".reef-backup-") // The home's disk may be full.
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	if exists(filepath.Join(home, "plugins.lock")) { // An install would change that and the folders that it names.
		installs := flock.New(filepath.Join(home, ".plugins.lock"))
		_, _ = installs.TryRLockContext(ctx, lockPoll) // Where the lock can't be made, nothing can be installed.
		defer installs.Close()
	}
	s := &saver{ctx: ctx, home: home, scratch: scratch, early: map[string]string{}, copied: map[string]bool{}}
	manifest := contents{Format: format, Created: time.Now(), Home: home, Platform: platform, Outside: outside}
	return s, tarball.Write(ctx, file, manifest, func(w *tarball.Writer) error {
		s.Writer, w.Divert = w, s.divert
		for _, journal := range agentFiles(home, journalFile) {
			if resolved, err := filepath.EvalSymlinks(journal); err == nil {
				s.early[journal] = s.copy(resolved)
			}
		}
		return w.Folder(home, top)
	})
}

// agentFiles lists the files of a name that the home and its profiles have.
func agentFiles(home, name string) (found []string) {
	for _, name := range glob(home, name) {
		found = append(found, filepath.Join(home, name))
	}
	return found
}

func (s *saver) divert(path, as string, info fs.FileInfo) (bool, error) {
	name := strings.TrimPrefix(as, top+"/")
	copied, isEarly := s.early[path]
	switch {
	case isPassing(name) || s.isLog(path):
		return true, nil
	case isEarly:
	case info.Mode().Type() == fs.ModeSymlink:
		return s.link(path, name, as)
	case info.Mode().IsRegular() && mayChange(path, name):
		copied = s.copy(path)
	}
	if copied == "" {
		return false, nil
	}
	defer os.Remove(copied)
	return true, s.fileAt(copied, as, info.Mode()&^0o077)
}

func (s *saver) isLog(path string) bool {
	for _, suffix := range []string{"-wal", "-shm", "-journal"} {
		if database, ok := strings.CutSuffix(path, suffix); ok {
			return s.copied[database]
		}
	}
	return false
}

// mayChange reports whether a file is a SQLite database that is in use, or may soon be.
func mayChange(path, name string) bool {
	if isKeptDamaged(name) || !isDatabase(name) && !exists(path+"-wal") && !exists(path+"-journal") {
		return false
	}
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer file.Close()
	const magic = "SQLite format 3\x00"
	start, _ := io.ReadAll(io.LimitReader(file, int64(len(magic))))
	return string(start) == magic
}

// copy gives the path of a database's copy, or "" if it is to be saved byte for byte, with its log.
func (s *saver) copy(path string) string {
	copied := filepath.Join(s.scratch, fmt.Sprint(len(s.copied)))
	err := sqlfile.Copy(s.ctx, path, copied)
	if s.copied[path] = err == nil; err != nil {
		_ = os.Remove(copied)
		if !sqlfile.IsFull(err) || isOpen(path) { // SQLite needs room even to read, but a file that nobody has open doesn't change.
			s.flaw(path, fmt.Errorf("a sound copy of %s, which can't be read as a database (%w), and was saved byte for byte", path, err))
		}
		return ""
	}
	if err := sqlfile.Check(s.ctx, copied); sqlfile.IsDamaged(err) {
		s.flaw(path, fmt.Errorf("a sound copy of %s, which is damaged and was saved as it is; keep your earlier backups, and see `host repair`", path))
	}
	return copied
}

// flaw fails the backup if a database is Reef's or a plugin's. Another program may just keep its own locked.
func (s *saver) flaw(path string, err error) {
	if name, _ := filepath.Rel(s.home, path); isDatabase(filepath.ToSlash(name)) {
		s.Gaps = append(s.Gaps, err.Error())
	} else {
		s.notes = append(s.notes, err.Error())
	}
}

// link saves the content of one of Reef's own files that is a link, as a config among dotfiles is.
func (s *saver) link(path, name, as string) (bool, error) {
	if mayBeLink(name) {
		return false, nil
	}
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && !strings.Contains(name, "/") {
		return true, s.fileAt(path, as, 0o600)
	}
	if to, err := filepath.EvalSymlinks(path); err == nil && !system.Within(to, s.home) {
		s.links = append(s.links, fmt.Sprintf("%s, which is a link to %s", name, to))
	}
	return false, nil
}

func (s *saver) fileAt(path, as string, mode fs.FileMode) error {
	file, err := os.Open(path)
	if err != nil {
		s.Gap(err)
		return nil
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	return s.File(file, withMode{info, mode}, as)
}

type withMode struct {
	fs.FileInfo
	mode fs.FileMode
}

func (i withMode) Mode() fs.FileMode { return i.mode }
