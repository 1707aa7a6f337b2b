package tarball_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reef/reef/plugins/internal/tarball"
)

// The tar is changed beneath its compression, whose own checksum would stop everything. What is accepted has the files' true content.
func FuzzRead(f *testing.F) {
	const content = "what was saved"
	dir, file := f.TempDir(), filepath.Join(f.TempDir(), "backup.tar.gz")
	err := errors.Join(os.WriteFile(filepath.Join(dir, "a"), []byte(content), 0o600),
		tarball.Write(f.Context(), file, map[string]int{"format": 1}, func(w *tarball.Writer) error { return w.Folder(dir, "home") }))
	packed, _ := os.ReadFile(file)
	unpacked, notPacked := gzip.NewReader(bytes.NewReader(packed))
	if err = errors.Join(err, notPacked); err != nil {
		f.Fatal(err)
	}
	sound, _ := io.ReadAll(unpacked)
	f.Add(sound)
	f.Fuzz(func(t *testing.T, data []byte) {
		var packed bytes.Buffer
		w, _ := gzip.NewWriterLevel(&packed, gzip.NoCompression)
		_, _ = w.Write(data)
		if err := errors.Join(w.Close(), os.WriteFile(file, packed.Bytes(), 0o600)); err != nil {
			t.Fatal(err)
		}
		var read strings.Builder
		err := tarball.Read(t.Context(), file, 1, new(map[string]any), func(header *tar.Header, body io.Reader) error {
			if !filepath.IsLocal(header.Name) {
				t.Fatalf("it passed on %q", header.Name)
			}
			_, err := io.Copy(&read, io.LimitReader(body, 1<<10))
			return err
		})
		if err == nil && read.String() != content || err != nil && bytes.Equal(data, sound) {
			t.Fatalf("read %q, %v", &read, err)
		}
	})
}
