package backup

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/reef/reef/plugins/internal/tarball"
	"github.com/reef/reef/proto/system"
)

// staging is the folder of the shelf in which a backup is unpacked.
const staging = ".restoring"

type restorer struct {
	helpers
	home   string
	resume bool

	backup
	// replaced is where the home's earlier files are, if it had any.
	replaced string
	notes    []string
}

// restore works inside the home, which may be a mount point or a link, and so can't be renamed.
func (r *restorer) restore(ctx context.Context, file string) (err error) {
	if err := checkIsHome(r.home); err != nil {
		return err
	}
	if r.backup, err = check(ctx, file); err != nil {
		return err
	}
	stage := filepath.Join(r.home, shelf, staging)
	if err := os.MkdirAll(filepath.Dir(stage), 0o700); err != nil {
		return err
	}
	release, err := occupy(r.home)
	if err != nil {
		return err
	}
	defer release()
	defer discard(stage)
	discard(stage) // One that was killed has left it.
	if err := r.prepare(ctx, file, stage); err != nil {
		return fmt.Errorf("nothing was changed: %w", err)
	}
	if err := checkUnused(r.home); err != nil { // A chat may have been started meanwhile.
		return err
	}
	return r.swap(stage)
}

func (r *restorer) prepare(ctx context.Context, file, stage string) error {
	if free, err := system.FreeSpace(r.home); err == nil && free < uint64(r.room) {
		return fmt.Errorf("the backup takes %s, and the disk of %s has %s free", humanize.IBytes(uint64(r.room)), r.home, humanize.IBytes(free))
	}
	tree, err := tarball.OpenTree(stage)
	if err != nil {
		return err
	}
	defer tree.Close()
	if _, err := read(ctx, file, func(name string, header *tar.Header, content io.Reader) error {
		if header.Typeflag == tar.TypeSymlink && !r.trusts(name, header.Linkname) {
			return nil
		} else if header.Typeflag == tar.TypeDir && !strings.Contains(name, "/") {
			header.Mode |= 0o700 // A folder is moved only if it can be written.
		}
		return tree.Put(name, header, content)
	}); err != nil {
		return err
	}
	notes, err := r.settle(ctx, stage)
	if err != nil {
		return inFolder(err, stage)
	}
	r.notes = append(append(r.notes, notes...), r.moved(stage)...)
	return errors.Join(tree.Finish(), ctx.Err())
}

// settle makes an unpacked home fit to run, and says what it did.
func (r *restorer) settle(ctx context.Context, stage string) (notes []string, err error) {
	if err := r.checkFormats(ctx, stage); err != nil {
		return nil, err
	}
	damaged, err := r.findDamaged(ctx, stage, unlinked(stage))
	if err != nil {
		notes = append(notes, inFolder(err, stage).Error())
	}
	for _, name := range damaged { // Else what is pending in a journal couldn't be held back.
		said, err := r.repair(ctx, stage, name)
		if notes = append(notes, said...); err != nil {
			notes = append(notes, inFolder(err, stage).Error())
		}
	}
	said, err := r.host(ctx, "settle", stage, r.home, fmt.Sprint("--resume=", r.resume))
	return append(notes, said...), err
}

// trusts keeps a backup from leading Reef's own writes elsewhere, unless the home does so already.
func (r *restorer) trusts(name, to string) bool {
	if present, _ := os.Readlink(filepath.Join(r.home, name)); mayBeLink(name) || present == to {
		return true
	}
	r.notes = append(r.notes, fmt.Sprintf("%s was a link to %s, and is left out; make it again if you want it", filepath.Join(r.home, name), to))
	return false
}

// moved says what doesn't carry over to another folder or machine.
func (r *restorer) moved(stage string) (notes []string) {
	here, _ := filepath.EvalSymlinks(r.home)
	mentions := func(name string) bool {
		text, _ := os.ReadFile(filepath.Join(stage, name))
		return here != r.Home && bytes.Contains(text, []byte(r.Home))
	}
	if mentions(configFile) {
		notes = append(notes, fmt.Sprintf("%s has paths in %s, where the home was; correct them", configFile, r.Home))
	}
	if mentions("plugins.lock") {
		notes = append(notes, "plugins that were approved by their folder need `host plugins approve` again; see `host plugins list`")
	}
	if here != r.Home && exists(filepath.Join(stage, "workbench", "environments")) {
		notes = append(notes, fmt.Sprintf("the workbench knows its environments and projects by their paths in %s; link that to the new home", r.Home))
	}
	if r.Platform != platform && exists(filepath.Join(stage, "plugins")) {
		notes = append(notes, fmt.Sprintf("the backup is from %s; install again the plugins that are programs for that", r.Platform))
	}
	if exists(filepath.Join(stage, "data", "matrix")) || exists(filepath.Join(stage, "data", "whatsapp", "session.db")) {
		notes = append(notes, "the keys of Matrix and WhatsApp Web change with use; if the channel ran after the backup and can't decrypt now, give it a new device")
	}
	return notes
}

// swap only renames. If it is killed half-way, all is still in the home or on the shelf, and a second restore finishes the job.
func (r *restorer) swap(stage string) error {
	aside := unused(filepath.Join(r.home, shelf, "replaced-"), "")
	if err := os.Mkdir(aside, 0o700); err != nil {
		return err
	}
	out, err := moveAll(r.home, aside)
	if err == nil {
		var in []string
		if in, err = moveAll(stage, r.home); err != nil {
			err = errors.Join(err, move(in, r.home, stage))
		}
	}
	if err != nil {
		return fmt.Errorf("the home's files can't be exchanged: %w", errors.Join(err, move(out, aside, r.home), os.Remove(aside)))
	}
	if os.Remove(aside) != nil {
		r.replaced = aside
	}
	return tarball.Flush(r.home)
}

// moveAll leaves the shelf and the lock that is held, and gives the names that it has moved.
func moveAll(from, to string) (moved []string, err error) {
	entries, err := os.ReadDir(from)
	for _, entry := range entries {
		if name := entry.Name(); err == nil && name != shelf && name != seatFile && name != "lost+found" {
			if err = move([]string{name}, from, to); err == nil {
				moved = append(moved, name)
			}
		}
	}
	return moved, err
}

func move(names []string, from, to string) (err error) {
	for _, name := range names {
		err = errors.Join(err, os.Rename(filepath.Join(from, name), filepath.Join(to, name)))
	}
	return err
}

// discard also removes folders that are read-only.
func discard(dir string) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) //nolint:gosec // It is a folder, in one that only the owner reaches.
		}
		return nil
	})
	_ = os.RemoveAll(dir)
}
