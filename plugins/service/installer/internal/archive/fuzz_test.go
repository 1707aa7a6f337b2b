package archive

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"io"
	"testing"

	"github.com/reef/reef/internal/testkit"
)

// unpack fails the test on a link, or on a file outside its folder.
func FuzzUnpack(f *testing.F) {
	plain, err := gzip.NewReader(bytes.NewReader(tarGz(f, entry{name: "a/b", content: "c", kind: tar.TypeReg})))
	testkit.Must(f, err)
	tarred, err := io.ReadAll(plain)
	testkit.Must(f, err)
	f.Add(tarred, `..\a`)
	f.Add(zipped(f, entry{name: "a/b", content: "c", kind: tar.TypeReg}), "/a/../../b")
	f.Fuzz(func(t *testing.T, data []byte, name string) {
		var compressed bytes.Buffer
		w, _ := gzip.NewWriterLevel(&compressed, gzip.NoCompression)
		_, _ = w.Write(data)
		testkit.Must(t, w.Close())
		archives := [][]byte{data, compressed.Bytes()}
		if len(name) < 1000 {
			archives = append(archives, zipped(t, entry{name: name, kind: tar.TypeReg}))
		}
		for _, archive := range archives {
			_, _ = unpack(t.Context(), t, t.TempDir(), archive)
		}
	})
}
