package markdown

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"syscall"
	"time"

	"github.com/reef/reef/proto/system"
)

const (
	maxFileSize = 64 << 20
	// tick is the coarsest clock of a file system. Within it, a file can change and keep its time.
	tick = 2 * time.Second
	// draft lies in the folder that is as private as the files that it replaces.
	draft = dailyFolder + "/.reef-draft"
)

var errEdited = errors.New("a note keeps being changed by another program; try again")

// page is one file.
type page struct {
	name  string
	text  *text
	notes []*note
	info  fs.FileInfo
	// settled says that a later change would show in info.
	settled bool
}

// lock holds a folder until the result is closed.
func lock(ctx context.Context, root *os.Root) (io.Closer, error) {
	name, flags := system.FolderLock(".")
	dir, err := root.OpenFile(name, flags, 0o600)
	if err != nil {
		return nil, err
	}
	// Any other error is from a file system that has no such locks.
	for errors.Is(system.Lock(dir, system.Try), system.ErrLocked) {
		select {
		case <-ctx.Done():
			return nil, errors.Join(ctx.Err(), dir.Close())
		case <-time.After(2 * time.Millisecond):
		}
	}
	return dir, nil
}

// read gives the page that it gave before, unless the file has changed.
func (b *notebook) read(name string) (*page, error) {
	known := b.pages[name]
	info, err := b.root.Lstat(name)
	if err != nil {
		return nil, err
	}
	if known != nil && known.settled && os.SameFile(info, known.info) && info.Size() == known.info.Size() && info.ModTime().Equal(known.info.ModTime()) {
		return known, nil
	}
	settled := time.Since(info.ModTime()) > tick
	data, err := b.load(name)
	if err != nil {
		return nil, err
	}
	if known == nil || !bytes.Equal(data, known.text.raw) {
		known = &page{name: name, text: newText(data), info: info}
		known.notes = parse(known, b.zone)
		known.inherit(b.pages[name])
	}
	known.info, known.settled = info, settled
	return known, nil
}

// inherit saves making the search terms of unchanged notes again.
func (p *page) inherit(old *page) {
	if old == nil {
		return
	}
	terms := make(map[[3]string][]string, len(old.notes))
	for _, n := range old.notes {
		terms[[3]string{n.label, n.content, n.category}] = n.terms
	}
	for _, n := range p.notes {
		n.terms = terms[[3]string{n.label, n.content, n.category}]
	}
}

func (b *notebook) load(name string) ([]byte, error) {
	file, err := b.open(name, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxFileSize))
}

// open refuses a link, which could lead from a note to a prompt file.
func (b *notebook) open(name string, flags int) (*os.File, error) {
	switch info, err := b.root.Lstat(name); {
	case err != nil: // Opening reports it, or creates the file.
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is a link or a special file; replace it with a regular one", name)
	case info.Size() >= maxFileSize:
		return nil, fmt.Errorf("%s is larger than %d MiB; split it", name, maxFileSize>>20)
	}
	return b.root.OpenFile(name, flags|syscall.O_NONBLOCK, 0o600)
}

// add appends lines to a file, after a title if it is empty.
func (b *notebook) add(name string, t *text, title string, lines []string) error {
	if err := b.root.MkdirAll(path.Dir(name), 0o700); err != nil {
		return err
	}
	file, err := b.open(name, os.O_RDWR|os.O_CREATE|os.O_APPEND)
	if err != nil {
		return err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil {
		return err
	} else if info.Size() != int64(len(t.raw)) {
		return errEdited
	}
	if _, err := file.Write(t.addition(title, lines)); err != nil {
		return errors.Join(err, file.Truncate(int64(len(t.raw))))
	}
	if err := file.Sync(); err != nil || len(t.raw) > 0 {
		return err
	}
	return b.syncFolderOf(name)
}

// rewrite replaces a file at one stroke, unless someone has saved it since it was read.
func (b *notebook) rewrite(p *page, data []byte) error {
	if err := b.root.MkdirAll(dailyFolder, 0o700); err != nil {
		return err
	}
	_ = b.root.Remove(draft) // A crash may have left one.
	file, err := b.root.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Chmod(p.info.Mode().Perm()), file.Sync(), file.Close()); err == nil {
		if now, _ := b.load(p.name); !bytes.Equal(now, p.text.raw) {
			err, p.settled = errEdited, false
		}
	}
	if err != nil {
		return errors.Join(err, b.root.Remove(draft))
	}
	if err := b.root.Rename(draft, p.name); err != nil {
		return err
	}
	return b.syncFolderOf(p.name)
}

func (b *notebook) syncFolderOf(name string) error {
	dir, err := b.root.Open(path.Dir(name))
	if err != nil {
		return err
	}
	return errors.Join(system.SyncFolder(dir), dir.Close())
}
