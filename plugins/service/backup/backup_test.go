package backup

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"

	"github.com/reef/reef/proto/stored/sqlfile"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// homeWith makes files that hold their own names.
func homeWith(t *testing.T, names ...string) string {
	home, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	for _, name := range names {
		path := filepath.Join(home, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(name), 0o600))
	}
	return home
}

// listing describes a folder's files and links.
func listing(t *testing.T, dir string) (all string) {
	must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || entry.Name() == seatFile {
			return err
		}
		info, err := entry.Info()
		content, _ := os.ReadFile(path)
		to, _ := os.Readlink(path)
		all += fmt.Sprintf("%q %v %q %q\n", path[len(dir):], info.Mode(), content, to)
		return err
	}))
	return all
}

func saved(t *testing.T, home string) (*saver, string) {
	file, err := target(home, t.TempDir())
	must(t, err)
	s, err := save(t.Context(), home, file, nil)
	must(t, err)
	return s, file
}

func restoreTo(t *testing.T, home, file string) (*restorer, error) {
	r := &restorer{home: home, helpers: helpers{
		host:   func(context.Context, ...string) ([]string, error) { return nil, nil },
		memory: Memory{Check: func(string) error { return nil }},
	}}
	return r, r.restore(t.Context(), file)
}

func TestAllButWhatPassesComesBackElsewhere(t *testing.T) {
	home := homeWith(t, configFile, ".secret_key", "skills.lock", "profiles/work/skills.lock", "data/irc/kv1/a/b", "servers/mcp/work/state",
		"workspace/cache/Cargo.lock", "workspace/Zoë's 笔记\n\\.md", "workspace/a-b", "workspace/a/b", "workspace/run.sh")
	must(t, os.Chmod(home+"/workspace/run.sh", 0o755), os.Symlink("run.sh", home+"/workspace/link"))
	want := listing(t, home)
	passing := homeWith(t, "cache/catalog", "daemon.json", "turns.lock", "profiles/work/cache/x", "backups/old.tar.gz", "servers/mcp/native/npm")
	must(t, os.CopyFS(home, os.DirFS(passing)))

	_, file := saved(t, home)
	other := filepath.Join(t.TempDir(), "new", "home")
	r, err := restoreTo(t, other, file)
	info, _ := os.Stat(file)
	if got := listing(t, other); err != nil || got != want || r.replaced != "" || info.Mode() != 0o600 {
		t.Errorf("%v; the file has the mode %v, and gave\n%swant\n%s", err, info.Mode(), got, want)
	}
	r, err = restoreTo(t, other, file)
	if must(t, err); listing(t, r.replaced) != want {
		t.Errorf("the replaced home has\n%s", listing(t, r.replaced))
	}
}

func TestLinksAmongReefsOwnFiles(t *testing.T) {
	home, elsewhere := homeWith(t), homeWith(t, "dotfile")
	must(t, os.Symlink(elsewhere+"/dotfile", home+"/"+configFile), os.Symlink(elsewhere, home+"/logs"))
	s, file := saved(t, home)
	other := t.TempDir()
	r, err := restoreTo(t, other, file)
	if got := listing(t, other); err != nil || len(s.links) != 1 || len(r.notes) != 1 || got != `"/config.toml" -rw------- "dotfile" ""`+"\n" {
		t.Errorf("%v; told %q and %q, and restored\n%s", err, s.links, r.notes, got)
	}
	_, err = restoreTo(t, home, file)
	if to, _ := os.Readlink(home + "/logs"); err != nil || to != elsewhere {
		t.Errorf("%v; the home's own link leads to %q", err, to)
	}
}

func TestADatabaseIsTakenAtOneInstant(t *testing.T) {
	home := homeWith(t, configFile)
	schema := sqlfile.Schema{
		Steps: []string{"CREATE TABLE entries (amount INTEGER, filler BLOB)"}, Options: "_pragma=synchronous(OFF)&_pragma=wal_autocheckpoint(8)",
	}
	databases := []string{journalFile, "data/sqlite/memory.db", "workspace/own.sqlite"}
	ctx, stop := context.WithCancel(t.Context())
	var writers sync.WaitGroup
	defer writers.Wait()
	defer stop()
	for _, name := range databases {
		must(t, os.MkdirAll(filepath.Dir(home+"/"+name), 0o700))
		db, err := sqlfile.Open(home+"/"+name, schema)
		must(t, err)
		write := func() error {
			_, err := db.Exec(`BEGIN IMMEDIATE; INSERT INTO entries VALUES (1, zeroblob(5000)), (-1, zeroblob(5000));
				DELETE FROM entries WHERE rowid <= (SELECT max(rowid) - 20 FROM entries); COMMIT`)
			return err
		}
		must(t, write())
		writers.Go(func() {
			for ctx.Err() == nil {
				if err := write(); err != nil {
					t.Error(err)
					break
				}
			}
			_ = db.Close()
		})
	}
	s, file := saved(t, home)
	stop()
	other := t.TempDir()
	_, err := restoreTo(t, other, file)
	if must(t, err); s.Files != 4+1 || len(s.Gaps)+len(s.notes) > 0 { // The workspace's lock is none of Reef's.
		t.Errorf("saved %d files, with the gaps %q and the notes %q", s.Files, s.Gaps, s.notes)
	}
	for _, name := range databases {
		var balance sql.NullInt64
		db, err := sqlfile.Open(other+"/"+name, schema)
		must(t, err)
		must(t, db.QueryRow("SELECT sum(amount) FROM entries").Scan(&balance), db.Close(), sqlfile.Check(t.Context(), other+"/"+name))
		if !balance.Valid || balance.Int64 != 0 {
			t.Errorf("%s has the balance %v", name, balance)
		}
	}
}

func TestADamagedJournalIsSavedAsItIs(t *testing.T) {
	home := homeWith(t, journalFile, journalFile+"-wal")
	s, file := saved(t, home)
	other := t.TempDir()
	if _, err := restoreTo(t, other, file); err != nil || len(s.Gaps) != 1 || listing(t, other) != listing(t, home) {
		t.Errorf("%v; the gaps are %q, and it gave\n%s", err, s.Gaps, listing(t, other))
	}
}

// forged is a backup with correct checksums. Each file holds "x".
func forged(t *testing.T, manifest string, entries ...tar.Header) []byte {
	var file, sums bytes.Buffer
	packed, _ := gzip.NewWriterLevel(&file, gzip.NoCompression)
	out := tar.NewWriter(packed)
	add := func(header tar.Header, content string) {
		if header.Typeflag != 0 {
			content = ""
		} else {
			fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256([]byte(content)), header.Name)
		}
		header.Size = int64(len(content))
		must(t, out.WriteHeader(&header))
		_, _ = out.Write([]byte(content))
	}
	add(tar.Header{Name: "manifest.json"}, manifest)
	for _, entry := range entries {
		add(entry, "x")
	}
	add(tar.Header{Name: "SHA256SUMS"}, sums.String())
	must(t, out.Close(), packed.Close())
	return file.Bytes()
}

const plainManifest = `{"format": 1, "home": "/home/ann/.reef"}`

func TestABadFileChangesNothing(t *testing.T) {
	outside, config := t.TempDir(), tar.Header{Name: "home/config.toml", Mode: 0o600}
	folder, link := tar.Header{Name: "home/workspace/", Typeflag: tar.TypeDir}, tar.Header{Name: "home/workspace/a", Typeflag: tar.TypeSymlink, Linkname: outside}
	with := func(entries ...tar.Header) []byte { return forged(t, plainManifest, entries...) }
	whole := with(config)
	for name, test := range map[string]struct {
		file []byte
		says string
	}{
		"text":          {[]byte("hello"), "no backup"},
		"a workbench's": {forged(t, `{"format": 1}`, tar.Header{Name: "data/app.sqlite"}), "host workbench restore"},
		"empty":         {with(), "no backup of a home"},
		"newer":         {forged(t, `{"format": 2, "home": []}`, config), "upgrade Reef"},
		"cut short":     {whole[:len(whole)-4], "damaged"},
		"altered":       {bytes.Replace(whole, []byte("x\x00\x00\x00"), []byte("y\x00\x00\x00"), 1), "don't match its checksums"},
		"climbing":      {with(tar.Header{Name: "home/../../x"}), "outside"},
		"sideways":      {with(tar.Header{Name: "home/../x"}), "no place"},
		"absolute":      {with(tar.Header{Name: outside + "/x"}), "outside"},
		"below a link":  {with(folder, link, tar.Header{Name: link.Name + "/x"}), "no place"},
		"over a link":   {with(folder, link, tar.Header{Name: link.Name}), "no place"},
		"hard link":     {with(tar.Header{Name: "home/x", Typeflag: tar.TypeLink, Linkname: outside + "/x"}), "neither"},
		"pipe":          {with(tar.Header{Name: "home/x", Typeflag: tar.TypeFifo}), "neither"},
		"cache":         {with(tar.Header{Name: "home/Cache/", Typeflag: tar.TypeDir}), "no place"},
		"shelf":         {with(tar.Header{Name: "home/backups"}), "no place"},
	} {
		home, file := homeWith(t, configFile), filepath.Join(t.TempDir(), "backup")
		before := listing(t, home)
		must(t, os.WriteFile(file, test.file, 0o600))
		if _, err := restoreTo(t, home, file); err == nil || !strings.Contains(err.Error(), test.says) || listing(t, home) != before || listing(t, outside) != "" {
			t.Errorf("%s: %v, and the home has\n%s", name, err, listing(t, home))
		}
	}
}

func TestARestoreThatCannotFinishChangesNothing(t *testing.T) {
	_, file := saved(t, homeWith(t, configFile, "workspace/a"))
	home := homeWith(t, configFile)
	before := listing(t, home)
	r := &restorer{home: home, helpers: helpers{host: func(context.Context, ...string) ([]string, error) { return nil, errors.New("a newer Reef wrote it") }}}
	if err := r.restore(t.Context(), file); err == nil || listing(t, home) != before {
		t.Errorf("%v, and the home has\n%s", err, listing(t, home))
	}
	seat := flock.New(filepath.Join(home, seatFile))
	must(t, seat.Lock())
	defer seat.Close()
	if _, err := restoreTo(t, home, file); err == nil || listing(t, home) != before {
		t.Errorf("under a daemon: %v, and the home has\n%s", err, listing(t, home))
	}
}

func TestABackupReplacesNoFileAndStaysOutOfTheWorkspace(t *testing.T) {
	home := homeWith(t, configFile, "workspace/a")
	_, file := saved(t, home)
	_, again := save(t.Context(), home, file, nil)
	_, inside := target(home, home+"/workspace")
	if again == nil || inside == nil {
		t.Errorf("a second backup gave %v, and one in the workspace %v", again, inside)
	}
}

func FuzzNames(f *testing.F) {
	f.Add("home/workspace", "home/workspace/a", "home/workspace/a/b")
	f.Add("home/data", "home/logs", "home/logs/reef.log")
	f.Fuzz(func(t *testing.T, folder, link, name string) {
		if strings.Contains(folder+link+name, "\x00") || strings.HasSuffix(name, "/") {
			return // tar can't hold those.
		}
		dir, outside := t.TempDir(), t.TempDir()
		file := forged(t, plainManifest,
			tar.Header{Name: folder, Typeflag: tar.TypeDir, Mode: 0o700}, tar.Header{Name: link, Typeflag: tar.TypeSymlink, Linkname: outside}, tar.Header{Name: name})
		must(t, os.WriteFile(dir+"/backup", file, 0o600))
		_, _ = restoreTo(t, dir+"/home", dir+"/backup")
		if beside, _ := os.ReadDir(dir); len(beside) > 2 || listing(t, outside) != "" {
			t.Errorf("it wrote outside the home: %v, %s", beside, listing(t, outside))
		}
	})
}
