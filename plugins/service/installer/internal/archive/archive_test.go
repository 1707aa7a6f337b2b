package archive

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"pgregory.net/rapid"

	"github.com/reef/reef/internal/testkit"
)

type entry struct {
	name, content string
	kind          byte
}

func file(name string) entry { return entry{name: name, content: "text", kind: tar.TypeReg} }

func tarGz(t rapid.TB, entries ...entry) []byte {
	var out bytes.Buffer
	compressed, _ := gzip.NewWriterLevel(&out, gzip.BestSpeed)
	w := tar.NewWriter(compressed)
	for _, e := range entries {
		header := &tar.Header{Name: e.name, Typeflag: e.kind, Size: int64(len(e.content)), Mode: 0o4644}
		if e.kind == tar.TypeSymlink || e.kind == tar.TypeLink {
			header.Linkname = "../outside"
		}
		if e.kind == tar.TypeXGlobalHeader {
			header = &tar.Header{Typeflag: e.kind, PAXRecords: map[string]string{"comment": "a commit"}}
		}
		testkit.Must(t, w.WriteHeader(header))
		_, err := io.WriteString(w, e.content)
		testkit.Must(t, err)
	}
	testkit.Must(t, errors.Join(w.Close(), compressed.Close()))
	return out.Bytes()
}

func zipped(t rapid.TB, entries ...entry) []byte {
	modes := map[byte]fs.FileMode{
		tar.TypeSymlink: fs.ModeSymlink, tar.TypeLink: fs.ModeSymlink, tar.TypeChar: fs.ModeDevice, tar.TypeFifo: fs.ModeNamedPipe,
	}
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, e := range entries {
		header := &zip.FileHeader{Name: e.name}
		if len(e.content) > 100 {
			header.Method = zip.Deflate
		}
		header.SetMode(modes[e.kind] | 0o644)
		content, err := w.CreateHeader(header)
		testkit.Must(t, err)
		_, err = io.WriteString(content, e.content)
		testkit.Must(t, err)
	}
	testkit.Must(t, w.Close())
	return out.Bytes()
}

// unpack returns every file below parent, in which the destination lies two folders deep.
func unpack(ctx context.Context, t rapid.TB, parent string, data []byte) (map[string]string, error) {
	dir, err := os.MkdirTemp(parent, "")
	testkit.Must(t, err)
	dest := filepath.Join(dir, "near", "dest")
	testkit.Must(t, errors.Join(os.MkdirAll(dest, 0o700), os.WriteFile(dir+".archive", data, 0o600)))
	archive, err := os.Open(dir + ".archive")
	testkit.Must(t, err)
	defer archive.Close()
	refused := Unpack(ctx, archive, dest)

	files := map[string]string{}
	testkit.Must(t, filepath.WalkDir(dir, func(path string, e fs.DirEntry, err error) error {
		if err != nil || e.IsDir() {
			return err
		}
		name, inside := strings.CutPrefix(path, dest+"/")
		if info, _ := e.Info(); !inside || info.Mode()&^0o755 != 0 {
			t.Fatalf("it made %s, with the mode %v", path, info.Mode())
		}
		content, err := os.ReadFile(path)
		files[name] = string(content)
		return err
	}))
	return files, refused
}

func TestBadArchivesAreRefused(t *testing.T) {
	for name, test := range map[string]struct {
		entries []entry
		want    string
	}{
		"parent":             {[]entry{file("../x")}, "leads outside"},
		"parent on the way":  {[]entry{file("a/../../x")}, "leads outside"},
		"parent and back":    {[]entry{file("a/../x")}, "leads outside"},
		"absolute":           {[]entry{file(filepath.Join(t.TempDir(), "x"))}, "leads outside"},
		"symbolic link":      {[]entry{{name: "a", kind: tar.TypeSymlink}, file("a/x")}, "is a link"},
		"hard link":          {[]entry{{name: "a", kind: tar.TypeLink}}, "is a link"},
		"device":             {[]entry{{name: "a", kind: tar.TypeChar}}, "is a device"},
		"pipe":               {[]entry{{name: "a", kind: tar.TypeFifo}}, "is a device"},
		"twice":              {[]entry{file("a"), file("./a")}, `"a" twice`},
		"file, then folder":  {[]entry{file("a"), file("a/b")}, `"a" twice`},
		"folder, then file":  {[]entry{file("a/b"), file("a")}, `"a" twice`},
		"escape in the name": {[]entry{file("a\x1b[2J")}, "not plain UTF-8"},
		"long name":          {[]entry{file(strings.Repeat("a/", 600) + "a")}, "longer than"},
		"too many":           {slices.Repeat([]entry{{name: "a/", kind: tar.TypeDir}}, MaxEntries+1), "more than 50000"},
		"expansion":          {[]entry{{"a", strings.Repeat("\x00", smallBytes+1), tar.TypeReg}}, "expands to more than 64 MiB"},
	} {
		for format, build := range map[string]func(rapid.TB, ...entry) []byte{"tar": tarGz, "zip": zipped} {
			t.Run(name+"/"+format, func(t *testing.T) {
				t.Parallel()
				if _, err := unpack(t.Context(), t, t.TempDir(), build(t, test.entries...)); !strings.Contains(fmt.Sprint(err), test.want) {
					t.Errorf("got %v, want %q", err, test.want)
				}
			})
		}
	}
}

func TestDamageIsFound(t *testing.T) {
	good := tarGz(t, file("a"))
	wrongSum := slices.Clone(good)
	wrongSum[len(good)-6]++
	for name, test := range map[string]struct {
		data []byte
		want string
	}{
		"empty":        {nil, "neither"},
		"a page":       {[]byte("<html>"), "neither"},
		"cut tar":      {good[:len(good)/2], "damaged"},
		"cut zip":      {zipped(t, file("a"))[:40], "damaged"},
		"tar checksum": {wrongSum, "damaged"},
		"zip checksum": {bytes.Replace(zipped(t, file("a")), []byte("text"), []byte("next"), 1), "damaged"},
		"backslashes":  {zipped(t, file(`..\x`)), "leads outside"},
	} {
		if _, err := unpack(t.Context(), t, t.TempDir(), test.data); !strings.Contains(fmt.Sprint(err), test.want) {
			t.Errorf("%s: got %v, want %q", name, err, test.want)
		}
	}
}

func TestArchivesAsPeopleMakeThem(t *testing.T) {
	want := map[string]string{"p/plugin.toml": "text", "p/данные/a b.txt": "text"}
	for name, data := range map[string][]byte{
		"dot prefixes": tarGz(t, entry{name: "./", kind: tar.TypeDir}, file("./p/plugin.toml"), file("./p/данные/a b.txt")),
		"git archive":  tarGz(t, entry{kind: tar.TypeXGlobalHeader}, file("p/plugin.toml"), file("p/данные/a b.txt"), entry{name: "p/", kind: tar.TypeDir}),
		"macOS tar":    tarGz(t, file("._p"), file("p/._plugin.toml"), file("p/plugin.toml"), file("p/данные/a b.txt")),
		"Finder":       zipped(t, file("p/plugin.toml"), file("p/.DS_Store"), file("__MACOSX/p/._plugin.toml"), file("p/данные/a b.txt")),
		"PowerShell":   zipped(t, entry{name: `p\данные\`}, file(`p\plugin.toml`), file(`p\данные\a b.txt`)),
	} {
		if got, err := unpack(t.Context(), t, t.TempDir(), data); err != nil || !maps.Equal(got, want) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestUnpackingEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, data := range [][]byte{tarGz(t, file("a")), zipped(t, file("a"))} {
		if _, err := unpack(ctx, t, t.TempDir(), data); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	}
}

func TestNoEntriesReachOutside(t *testing.T) {
	parent := t.TempDir()
	names := rapid.StringMatching(`((\.\.|\.|a|b|dest)[/\\]{1,2}){0,3}(a|b|\.\.)`)
	kinds := rapid.SampledFrom([]byte{tar.TypeReg, tar.TypeReg, tar.TypeDir, tar.TypeSymlink, tar.TypeLink})
	entries := rapid.Custom(func(t *rapid.T) entry { return entry{name: names.Draw(t, "name"), kind: kinds.Draw(t, "kind")} })
	rapid.Check(t, func(rt *rapid.T) {
		drawn := rapid.SliceOfN(entries, 1, 4).Draw(rt, "entries")
		for _, data := range [][]byte{tarGz(rt, drawn...), zipped(rt, drawn...)} {
			_, _ = unpack(t.Context(), rt, parent, data) // It fails the test on a file outside, or a link.
		}
	})
}

func TestPackIsReproducibleAndUnpacks(t *testing.T) {
	parent := t.TempDir()
	rapid.Check(t, func(rt *rapid.T) {
		contents := rapid.MapOfN(rapid.StringMatching(`(d/|d/\.e/)?[a-cé語 ]{1,60}`), rapid.String(), 1, 4).Draw(rt, "files")
		want := map[string]string{}
		pack := func(at time.Time, mode fs.FileMode) []byte {
			files := fstest.MapFS{".git/config": {}}
			for name, content := range contents {
				if name != "d" {
					files[name], want["top/"+name] = &fstest.MapFile{Data: []byte(content), ModTime: at, Mode: mode}, content
				}
			}
			var out bytes.Buffer
			testkit.Must(rt, Pack(t.Context(), &out, files, "top", func(string) bool { return false }))
			return out.Bytes()
		}
		first := pack(time.Unix(1, 0), 0o600)
		if !bytes.Equal(first, pack(time.Unix(1e9, 0), 0o664)) {
			rt.Fatal("times or modes changed the archive")
		}
		if got, err := unpack(t.Context(), rt, parent, first); err != nil || !maps.Equal(got, want) {
			rt.Fatalf("got %q, %v", got, err)
		}
	})
}
