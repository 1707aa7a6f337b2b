package tarball

import (
	"archive/tar"
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"
	"path/filepath"

	"github.com/reef/reef/proto/stored"
)

const maxManifestSize = 16 << 20

// ErrForeign is for a file that doesn't start as a backup does.
var ErrForeign = errors.New("it is no backup that Reef wrote")

// Read decodes the manifest, unless its format is later than known, and passes on each file, folder and link after it.
// It fails, at the latest after the last one, for a file that is damaged anywhere.
func Read(ctx context.Context, file string, known int, manifest any, each func(*tar.Header, io.Reader) error) error {
	in, err := os.Open(file)
	if err != nil {
		return err
	}
	defer in.Close()
	unpacked, err := gzip.NewReader(bufio.NewReaderSize(in, bufferSize))
	if err != nil {
		return ErrForeign
	}
	r := &reader{stream: stoppable{ctx, unpacked}, expected: sha256.New()}
	r.entries, r.sums = tar.NewReader(r.stream), newSums(r.expected)
	if err := r.manifest(known, manifest); err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	return cmp.Or(r.rest(each), ctx.Err())
}

type reader struct {
	stream  io.Reader
	entries *tar.Reader
	// expected is the checksum of the list that the files so far call for.
	expected hash.Hash
	sums     *sums
}

// Read is of the current entry.
func (r *reader) Read(p []byte) (int, error) {
	n, err := r.entries.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = damaged(err)
	}
	return n, err
}

func damaged(err error) error { return fmt.Errorf("it is damaged or incomplete (%w)", err) }

func (r *reader) manifest(known int, into any) error {
	if first, err := r.entries.Next(); err != nil || first.Name != manifestName || first.Size > maxManifestSize {
		return ErrForeign
	}
	var encoded bytes.Buffer
	if err := r.sums.copy(manifestName, &encoded, r); err != nil {
		return err
	}
	err := stored.DecodeJSON(encoded.Bytes(), known, into)
	if err != nil && !errors.Is(err, stored.ErrNewer) {
		return ErrForeign
	}
	return err
}

func (r *reader) rest(each func(*tar.Header, io.Reader) error) error {
	for {
		header, err := r.entries.Next()
		switch {
		case err != nil:
			return damaged(err)
		case header.Name == sumsName:
			return r.end()
		case !filepath.IsLocal(header.Name):
			return fmt.Errorf("it names %q, which is outside it", header.Name)
		case header.Typeflag == tar.TypeReg:
			err = r.file(header, each)
		case header.Typeflag == tar.TypeDir || header.Typeflag == tar.TypeSymlink:
			err = each(header, r)
		default:
			return fmt.Errorf("%q in it is neither a file, a folder nor a symbolic link", header.Name)
		}
		if err != nil {
			return err
		}
	}
}

func (r *reader) file(header *tar.Header, each func(*tar.Header, io.Reader) error) error {
	sum := sha256.New()
	if err := each(header, io.TeeReader(r, sum)); err != nil {
		return err
	}
	if _, err := io.CopyBuffer(sum, r, r.sums.buffer); err != nil {
		return err
	}
	return r.sums.note(header.Name, sum.Sum(nil))
}

func (r *reader) end() error {
	const longestList, padding = 4 << 30, 1 << 20
	listed := sha256.New()
	if _, err := io.Copy(listed, io.LimitReader(r, longestList)); err != nil {
		return err
	} else if !bytes.Equal(listed.Sum(nil), r.expected.Sum(nil)) {
		return damaged(errors.New("its files don't match its checksums"))
	}
	if _, err := r.entries.Next(); !errors.Is(err, io.EOF) {
		return damaged(cmp.Or(err, errors.New("something follows its checksums")))
	}
	if _, err := io.CopyN(io.Discard, r.stream, padding); !errors.Is(err, io.EOF) { // gzip's own checksum comes last, and covers the headers too.
		return damaged(cmp.Or(err, errors.New("something follows its end")))
	}
	return nil
}
