// Package tarball writes and reads backups: a tar.gz that starts with a manifest, and holds the owner's folders with their links and modes.
package tarball

import (
	"archive/tar"
	"bufio"
	"bytes"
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
	"syscall"
	"time"

	"github.com/reef/reef/proto/system"
)

const manifestName = "manifest.json"

// Tally counts files.
type Tally struct {
	Files int
	Bytes int64
}

// Writer adds to a backup. The errors of its methods are the backup's own, and end it. What can't be read is a gap.
type Writer struct {
	Tally
	// Gaps are what couldn't be saved, each with the reason.
	Gaps []string
	// Divert is asked about each entry of a folder, by its path and its name in the backup. It may save that in its own way, or not at all.
	Divert func(path, as string, info fs.FileInfo) (diverted bool, err error)

	ctx  context.Context //nolint:containedctx // It lasts for one call.
	out  *tar.Writer
	sums *sums
}

// Write makes a private file that has the manifest, what fill adds, and their checksums. The file appears once it is whole and on the disk.
func Write(ctx context.Context, file string, manifest any, fill func(*Writer) error) error {
	if _, err := os.Lstat(file); err == nil {
		return fmt.Errorf("%s is there already; name a new file", file)
	}
	list, err := os.CreateTemp(filepath.Dir(file), ".sums-")
	if err != nil {
		return err
	}
	defer os.Remove(list.Name())
	defer list.Close()
	return system.Replace(file, 0o600, func(out *os.File) error { return write(ctx, out, list, manifest, fill) })
}

func write(ctx context.Context, out, list *os.File, manifest any, fill func(*Writer) error) error {
	buffered := bufio.NewWriterSize(out, bufferSize)
	packed, _ := gzip.NewWriterLevel(buffered, gzip.BestSpeed) // The level is valid.
	w := &Writer{ctx: ctx, out: tar.NewWriter(packed), sums: newSums(list)}
	for _, step := range []func() error{
		func() error { return w.manifest(manifest) }, func() error { return fill(w) }, func() error { return w.checksums(list) },
		w.out.Close, packed.Close, buffered.Flush,
	} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (w *Writer) manifest(manifest any) error {
	encoded, err := json.MarshalIndent(manifest, "", "  ")
	if err != nil {
		return err
	}
	return w.add(&tar.Header{Name: manifestName, Mode: 0o600, Size: int64(len(encoded)), ModTime: time.Now()}, bytes.NewReader(encoded))
}

func (w *Writer) checksums(list *os.File) error {
	size, err := list.Seek(0, io.SeekCurrent)
	if err == nil {
		err = w.begin(&tar.Header{Name: sumsName, Mode: 0o600, Size: size, ModTime: time.Now()})
	}
	if err == nil {
		_, err = io.Copy(w.out, io.NewSectionReader(list, 0, size))
	}
	return err
}

// begin rounds the time down. Rounded up, it would lie in the future for whoever unpacks the file at once.
func (w *Writer) begin(header *tar.Header) error {
	header.ModTime = header.ModTime.Truncate(time.Second)
	return w.out.WriteHeader(header)
}

func (w *Writer) add(header *tar.Header, content io.Reader) error {
	if err := w.begin(header); err != nil {
		return err
	}
	return w.sums.copy(header.Name, w.out, stoppable{w.ctx, io.LimitReader(content, header.Size)})
}

// Gap notes something that couldn't be saved. What has been deleted since it was listed is none.
func (w *Writer) Gap(err error) {
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		w.Gaps = append(w.Gaps, err.Error())
	}
}

// File saves as much as a file had when info was taken.
func (w *Writer) File(file *os.File, info fs.FileInfo, as string) error {
	w.Files, w.Bytes = w.Files+1, w.Bytes+info.Size()
	return w.add(&tar.Header{Name: as, Mode: int64(info.Mode().Perm()), Size: info.Size(), ModTime: info.ModTime()}, &padded{file: file, gap: w.Gap})
}

// padded goes on with zeros where a file ends early or fails, since its size has been written.
type padded struct {
	file  *os.File
	gap   func(error)
	ended bool
}

func (p *padded) Read(data []byte) (int, error) {
	if !p.ended {
		n, err := p.file.Read(data)
		if n > 0 || err == nil {
			return n, nil
		} else if errors.Is(err, io.EOF) {
			err = errors.New("it was cut short as it was read")
		}
		p.ended = true
		p.gap(fmt.Errorf("the end of %s: %w", p.file.Name(), err))
	}
	clear(data)
	return len(data), nil
}

// Folder saves all below a folder, with its links as links.
func (w *Writer) Folder(dir, as string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return w.tree(root, dir, as)
}

// tree opens each folder as a root of its own, so a link that is slipped in meanwhile can't lead out of it.
func (w *Writer) tree(dir *os.Root, at, as string) error {
	entries, err := fs.ReadDir(dir.FS(), ".")
	if err != nil {
		w.Gap(fmt.Errorf("%s: %w", at, err))
	}
	for _, entry := range entries {
		if err := w.entry(dir, at, entry.Name(), path.Join(as, entry.Name())); err != nil {
			return err
		}
	}
	return w.ctx.Err()
}

// entry leaves out sockets, pipes and devices.
func (w *Writer) entry(dir *os.Root, at, name, as string) error {
	info, err := dir.Lstat(name)
	if err == nil && w.Divert != nil {
		if diverted, err := w.Divert(filepath.Join(at, name), as, info); diverted || err != nil {
			return err
		}
	}
	switch {
	case err != nil:
	case info.Mode().Type() == fs.ModeSymlink:
		var target string
		if target, err = dir.Readlink(name); err == nil {
			return w.begin(&tar.Header{Typeflag: tar.TypeSymlink, Name: as, Linkname: target, ModTime: info.ModTime()})
		}
	case info.IsDir():
		var below *os.Root
		if below, err = dir.OpenRoot(name); err == nil {
			defer below.Close()
			if err := w.begin(&tar.Header{Typeflag: tar.TypeDir, Name: as + "/", Mode: int64(info.Mode().Perm()), ModTime: info.ModTime()}); err != nil {
				return err
			}
			return w.tree(below, filepath.Join(at, name), as)
		}
	case info.Mode().IsRegular():
		var file *os.File
		if file, err = dir.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0); err == nil {
			defer file.Close()
			if info, err = file.Stat(); err == nil && info.Mode().IsRegular() {
				return w.File(file, info, as)
			}
		}
	}
	if err != nil {
		w.Gap(fmt.Errorf("%s: %w", at, err))
	}
	return nil
}

// Resolve gives the absolute path of a file that needn't exist, without the links on the way to it.
func Resolve(file string) (string, error) {
	file, err := filepath.Abs(file)
	if err != nil {
		return "", err
	}
	dir, err := filepath.EvalSymlinks(filepath.Dir(file))
	return filepath.Join(dir, filepath.Base(file)), err
}
