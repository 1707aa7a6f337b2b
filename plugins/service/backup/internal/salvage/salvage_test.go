package salvage

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/proto/stored/sqlfile"
)

const pageSize = 512

var schema = sqlfile.Schema{Pragmas: fmt.Sprintf("PRAGMA page_size=%d;", pageSize), Options: "_pragma=synchronous(OFF)", Steps: []string{`
	CREATE TABLE notes (name TEXT UNIQUE, id INTEGER PRIMARY KEY, weight REAL, body BLOB);
	CREATE TABLE facts (value TEXT, number INTEGER, name TEXT PRIMARY KEY) WITHOUT ROWID`}}

// filled has trees with branches, rows with overflow pages, and free pages that still hold deleted rows. It is all in the log.
func filled(t testing.TB) (db *sql.DB, path string) {
	path = filepath.Join(t.TempDir(), "a.db")
	db, err := sqlfile.Open(path, schema)
	testkit.Must(t, err)
	t.Cleanup(func() { _ = db.Close() })
	const numbers = "WITH RECURSIVE n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n WHERE i < 200) "
	_, err = db.Exec(numbers + "INSERT INTO notes SELECT 'note ' || i, 3 * i - 50, i / 4.0, CAST(printf('%.*c', iif(i % 50, i % 9, 1500), 'x') AS BLOB) FROM n;" +
		numbers + "INSERT INTO facts SELECT iif(i % 7, 'é' || i, NULL), -1 << (i % 64), 'fact ' || (1000 + i) FROM n;" +
		"DELETE FROM notes WHERE id > 400; DELETE FROM facts WHERE name > 'fact 1150'")
	testkit.Must(t, err)
	return db, path
}

func rowsOf(t *testing.T, path string) map[string]bool {
	db, err := sqlfile.Open(path, schema)
	testkit.Must(t, err)
	defer db.Close()
	rows, err := db.Query(`SELECT printf('%s %d %s %s', name, id, quote(weight), quote(body)) FROM notes
		UNION ALL SELECT printf('%s %s %d', name, quote(value), number) FROM facts`)
	testkit.Must(t, err)
	defer rows.Close()
	all := map[string]bool{}
	for rows.Next() {
		var row string
		testkit.Must(t, rows.Scan(&row))
		all[row] = true
	}
	testkit.Must(t, rows.Err())
	return all
}

func salvaged(t *testing.T, content []byte, blank string) (Result, map[string]bool) {
	damaged, fresh := filepath.Join(t.TempDir(), "damaged"), filepath.Join(t.TempDir(), "fresh")
	testkit.Must(t, os.WriteFile(damaged, content, 0o600))
	result, err := Copy(t.Context(), damaged, blank, fresh)
	testkit.Must(t, err, sqlfile.Check(t.Context(), fresh))
	return result, rowsOf(t, fresh)
}

func TestABadPageLosesOnlyItsOwnRowsAndSaysSo(t *testing.T) {
	db, path := filled(t)
	testkit.Must(t, db.Close())
	want, content := rowsOf(t, path), testkit.Value(os.ReadFile(path))
	blank := filepath.Join(t.TempDir(), "blank")
	testkit.Must(t, testkit.Value(sqlfile.Open(blank, schema)).Close())
	for page := range len(content) / pageSize {
		spoilt := bytes.Clone(content)
		copy(spoilt[page*pageSize:], bytes.Repeat([]byte{[]byte{0, 0xa5}[page%2]}, pageSize))
		result, got := salvaged(t, spoilt, blank)
		for row := range got {
			if !want[row] {
				t.Errorf("page %d: %.60s is deleted or made up", page+1, row)
			}
		}
		told, counted := 0, true
		for _, table := range result.Tables {
			told, counted = told+table.Lost, counted && table.Counted
		}
		onPage := bytes.Count(content[page*pageSize:][:pageSize], []byte("note ")) + bytes.Count(content[page*pageSize:][:pageSize], []byte("fact "))
		if lost := len(want) - len(got); lost > max(onPage, 1) || lost > 0 && told == 0 || counted && told != lost {
			t.Errorf("page %d, with %d rows: %d are lost, and it said %+v", page+1, onPage, lost, result)
		}
	}
}

func TestTheLogIsReadAndAFileThatIsCutShortToo(t *testing.T) {
	db, path := filled(t)
	fresh := filepath.Join(t.TempDir(), "fresh")
	_, err := Copy(t.Context(), path, "", fresh)
	testkit.Must(t, err, db.Close())
	want, content := rowsOf(t, path), testkit.Value(os.ReadFile(path))
	if got := rowsOf(t, fresh); !maps.Equal(got, want) {
		t.Errorf("the log gave %d of %d rows", len(got), len(want))
	}
	if _, got := salvaged(t, content[:len(content)/2+7], ""); len(got) == 0 || len(got) >= len(want) {
		t.Errorf("half the file gave %d of %d rows", len(got), len(want))
	}
	testkit.Must(t, os.WriteFile(path, content[pageSize:], 0o600))
	if _, err := Copy(t.Context(), path, "", fresh+"2"); !errors.Is(err, ErrNoSchema) {
		t.Errorf("a file without its first page gave %v", err)
	}
}

func FuzzPages(f *testing.F) {
	db, path := filled(f)
	testkit.Must(f, db.Close())
	content := testkit.Value(os.ReadFile(path))
	f.Add(uint16(pageSize), []byte{tableBranch, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 2, 0xff, 0xff})
	f.Add(uint16(freelistAt), []byte{0, 0, 0, 3})
	f.Fuzz(func(_ *testing.T, at uint16, patch []byte) {
		spoilt := bytes.Clone(content)
		copy(spoilt[int(at)%len(spoilt):], patch)
		file := &file{disk: bytes.NewReader(spoilt)}
		if _, objects, err := file.open(int64(len(spoilt)), ""); err == nil {
			file.freePages()
			for _, o := range objects {
				file.walk(o.root, o.name != "notes", func(row) {})
			}
		}
	})
}
