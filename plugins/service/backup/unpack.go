package backup

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strings"

	"github.com/reef/reef/plugins/internal/tarball"
)

const (
	// maxRatio is above what gzip can reach. Only an entry that claims holes gets past it.
	maxRatio = 1100
	// block is about what the smallest file takes on a disk.
	block = 4 << 10
)

// backup is what a file was found to hold.
type backup struct {
	contents
	tarball.Tally
	// room is what it takes on a disk.
	room int64
}

// check reads all of a file, and writes nothing.
func check(ctx context.Context, file string) (backup, error) {
	return read(ctx, file, func(string, *tar.Header, io.Reader) error { return nil })
}

// read passes on each entry with its name in the home. It refuses one that [save] couldn't have written.
func read(ctx context.Context, file string, each func(name string, header *tar.Header, content io.Reader) error) (b backup, err error) {
	info, err := os.Stat(file)
	if err != nil {
		return b, err
	}
	// open has the last entry's name at each depth. Entries come in a walk's order, so none comes twice, or lies below a link.
	var open []step
	err = tarball.Read(ctx, file, format, &b.contents, func(header *tar.Header, content io.Reader) error {
		name, inHome := strings.CutPrefix(strings.TrimSuffix(header.Name, "/"), top+"/")
		switch {
		case b.Home == "":
			return errNotOfAHome
		case !inHome || name != path.Clean(name) || isPassing(name) || !follows(&open, name, header.Typeflag == tar.TypeDir):
			return fmt.Errorf("it holds %q, which has no place there", header.Name)
		case header.Size > maxRatio*info.Size()-b.Bytes:
			return fmt.Errorf("it claims a size for %q that it can't hold", header.Name)
		}
		if b.room += header.Size + block; header.Typeflag == tar.TypeReg {
			b.Files, b.Bytes = b.Files+1, b.Bytes+header.Size
		}
		return each(name, header, content)
	})
	if err == nil && (b.Home == "" || b.Files == 0) {
		err = errNotOfAHome
	}
	if err != nil {
		return b, fmt.Errorf("%s can't be restored: %w", file, err)
	}
	return b, nil
}

var errNotOfAHome = errors.New("it is no backup of a home; one of a workbench is for `host workbench restore`")

type step struct {
	name  string
	isDir bool
}

// follows reports whether a name may come next in a walk that takes each folder's entries in order, and moves on to it.
func follows(open *[]step, name string, isDir bool) bool {
	parts := strings.Split(name, "/")
	depth, last := len(parts)-1, parts[len(parts)-1]
	if depth > len(*open) || last == "." || last == ".." || depth < len(*open) && last <= (*open)[depth].name {
		return false
	}
	for i, parent := range (*open)[:depth] {
		if parent != (step{parts[i], true}) {
			return false
		}
	}
	*open = append((*open)[:depth], step{last, isDir})
	return true
}
