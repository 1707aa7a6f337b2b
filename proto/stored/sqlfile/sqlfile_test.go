package sqlfile

import (
	"bytes"
	"database/sql"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const pageSize = 4096

var first = Schema{Steps: []string{"CREATE TABLE notes (text TEXT)"}, Options: "_pragma=synchronous(OFF)"}

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func exec(t *testing.T, db *sql.DB, statements string) {
	t.Helper()
	_, err := db.Exec(statements)
	must(t, err)
}

// written is an open file with 20 notes, each in a commit of its own, and all still in the log.
func written(t *testing.T) (db *sql.DB, path string) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	path = filepath.Join(dir, "50% a?b#.db")
	db, failure := Open(path, first)
	must(t, err, failure)
	t.Cleanup(func() { _ = db.Close() })
	exec(t, db, strings.Repeat("INSERT INTO notes VALUES (hex(randomblob(500)));", 20))
	return db, path
}

// crashed is what a kill would leave of written.
func crashed(t *testing.T) string {
	_, live := written(t)
	path := filepath.Join(t.TempDir(), "crashed.db")
	for _, suffix := range []string{"", logSuffix} {
		data, err := os.ReadFile(live + suffix)
		must(t, err, os.WriteFile(path+suffix, data, 0o600))
	}
	return path
}

func overwrite(t *testing.T, path string, offset int64, length int) {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	must(t, err)
	_, err = file.WriteAt(bytes.Repeat([]byte{0xa5}, length), offset)
	must(t, err, file.Close())
}

func count(path string, s Schema) (n int, err error) {
	db, err := Open(path, s)
	if err == nil {
		err = errors.Join(db.QueryRow("SELECT count(text) FROM notes").Scan(&n), db.Close())
	}
	return n, Explain("the notes", path, err)
}

func TestAnUpgradeIsWholeOrNothing(t *testing.T) {
	path := crashed(t)
	const second = "ALTER TABLE notes ADD author TEXT; UPDATE notes SET author = 'ann' -- All were hers.\n"
	if _, err := count(path, Schema{Steps: []string{first.Steps[0], "DROP TABLE notes", "nonsense"}}); err == nil {
		t.Fatal("a failing step passed")
	}
	if n, err := count(path, Schema{Steps: []string{first.Steps[0], second}}); n != 20 || err != nil {
		t.Fatalf("%d notes, %v", n, err)
	}
	if _, err := count(path, first); err == nil || !strings.Contains(err.Error(), "in format 2, and this one reads up to 1; upgrade Reef") {
		t.Errorf("the upgraded file gave an earlier Reef %v", err)
	}
}

func TestUnusableFilesAreRefusedUntouched(t *testing.T) {
	for name, test := range map[string]struct {
		statement string
		spoil     func(path string)
		says      string
	}{
		"newer":       {statement: "PRAGMA user_version=2", says: "upgrade Reef"},
		"foreign":     {statement: "PRAGMA user_version=0", says: "another program's"},
		"emptied":     {spoil: func(path string) { must(t, os.Truncate(path, 0)) }, says: "host restore"},
		"cut short":   {spoil: func(path string) { must(t, os.Truncate(path, 3*pageSize)) }, says: "host restore"},
		"bad header":  {spoil: func(path string) { overwrite(t, path, 0, 100) }, says: "host restore"},
		"overwritten": {spoil: func(path string) { overwrite(t, path, 3*pageSize, pageSize) }, says: "host restore"},
	} {
		db, path := written(t)
		exec(t, db, test.statement)
		if must(t, db.Close()); test.spoil != nil {
			if test.spoil(path); !IsDamaged(Check(t.Context(), path)) {
				t.Errorf("%s: the check found no damage", name)
			}
		}
		before, _ := os.ReadFile(path)
		_, err := count(path, first)
		if after, _ := os.ReadFile(path); err == nil || !strings.Contains(err.Error(), test.says) || !bytes.Equal(before, after) {
			t.Errorf("%s: %v; the file is the same: %t", name, err, bytes.Equal(before, after))
		}
	}
}

func TestANewerFileKeepsItsLogToo(t *testing.T) {
	db, live := written(t)
	exec(t, db, "PRAGMA user_version=2")
	path, before := filepath.Join(t.TempDir(), "newer.db"), map[string][]byte{}
	for _, suffix := range []string{"", logSuffix} {
		data, err := os.ReadFile(live + suffix)
		must(t, err, os.WriteFile(path+suffix, data, 0o600))
		before[path+suffix] = data
	}
	if _, err := count(path, first); err == nil || !strings.Contains(err.Error(), "upgrade Reef") {
		t.Errorf("got %v", err)
	}
	for file, want := range before {
		if got, err := os.ReadFile(file); !bytes.Equal(got, want) {
			t.Errorf("%s was changed (%v)", file, err)
		}
	}
}

func TestALogThatCannotBeAppliedIsKept(t *testing.T) {
	for name, test := range map[string]struct {
		spoil         func(path string)
		opens, isKept bool
	}{
		"whole":          {func(string) {}, true, false},
		"torn at end":    {func(path string) { overwrite(t, path+logSuffix, size(path+logSuffix)-100, 100) }, true, false},
		"bad in between": {func(path string) { overwrite(t, path+logSuffix, size(path+logSuffix)/2, 100) }, true, true},
		"bad header":     {func(path string) { overwrite(t, path+logSuffix, 0, 100) }, false, true},
		"file moved":     {func(path string) { must(t, os.Rename(path, path+".aside")) }, true, true},
	} {
		path := crashed(t)
		test.spoil(path)
		log, _ := os.ReadFile(path + logSuffix)
		_, err := count(path, first)
		kept := KeptLogs(path)
		if (err == nil) != test.opens || (len(kept) == 1) != test.isKept {
			t.Errorf("%s: %v; kept %q", name, err, kept)
		} else if test.isKept {
			if copied, _ := os.ReadFile(kept[0]); !bytes.Equal(copied, log) {
				t.Errorf("%s: the copy differs", name)
			}
		}
	}
}

func TestACreationThatWasCutShortIsFinished(t *testing.T) {
	path := filepath.Join(t.TempDir(), "notes.db")
	if _, err := count(path, Schema{Steps: []string{"nonsense"}}); err == nil {
		t.Fatal("a failing step passed")
	}
	if _, err := count(path, first); err != nil || size(path+".new") >= 0 {
		t.Errorf("%v; the mark has the size %d", err, size(path+".new"))
	}
}

func TestAFullDiskIsNamedAndLosesNothing(t *testing.T) {
	db, path := written(t)
	_, err := db.Exec("PRAGMA max_page_count=1; INSERT INTO notes VALUES (zeroblob(1e5))")
	if !IsFull(err) || !strings.Contains(Explain("it", path, err).Error(), "free some space") {
		t.Errorf("got %v", err)
	}
	if n, err := count(path, first); n != 20 || err != nil {
		t.Errorf("%d notes, %v", n, err)
	}
}

func TestACopyHasWhatIsCommittedAndFollowsNoLink(t *testing.T) {
	db, path := written(t)
	exec(t, db, "BEGIN; DELETE FROM notes")
	must(t, Copy(t.Context(), path, path+".copy"), os.Symlink(path, path+".link"))
	if n, err := count(path+".copy", first); n != 20 || err != nil {
		t.Errorf("%d notes, %v", n, err)
	}
	if Copy(t.Context(), path+".link", path+".other") == nil {
		t.Error("a link was followed")
	}
}

func FuzzLog(f *testing.F) {
	f.Add([]byte("\x37\x7f\x06\x82\x00\x2d\xe2\x18\x00\x00\x02\x00"), []byte("a frame"))
	f.Fuzz(func(t *testing.T, start, frames []byte) {
		header, path := make([]byte, 24), filepath.Join(t.TempDir(), "a.db")
		copy(header, start)
		sum := checksum{bigEndian: header[3]&1 == 1}
		sum.add(header)
		header = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(header, sum.first), sum.second)
		must(t, os.WriteFile(path+logSuffix, append(header, frames...), 0o600))
		if at := breakInLog(path); at > len(frames)/frameHeaderSize {
			t.Errorf("frame %d is past the end", at)
		}
	})
}
