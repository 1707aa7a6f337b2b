package backup

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/proto/stored/sqlfile"
)

// schemaOf has a table that gets spoilt, and one that stays whole.
func schemaOf(format int) sqlfile.Schema {
	steps := slices.Repeat([]string{"SELECT 1"}, format)
	steps[0] = "CREATE TABLE spoilt (a); CREATE TABLE whole (a, b); INSERT INTO spoilt VALUES (1)"
	return sqlfile.Schema{Steps: steps}
}

// damagedHome has a database with a bad page, and with a row that is only in its log.
func damagedHome(t *testing.T, name string, format int) (home, file string) {
	home, origin := homeWith(t, name), filepath.Join(t.TempDir(), "db")
	file = filepath.Join(home, name)
	must(t, testkit.Value(sqlfile.Open(origin, schemaOf(format))).Close())
	db := testkit.Value(sqlfile.Open(origin, schemaOf(format)))
	defer db.Close()
	testkit.Value(db.Exec("INSERT INTO whole VALUES ('logged', 1)"))
	const pageSize = 4096
	content := testkit.Value(os.ReadFile(origin))
	clear(content[pageSize : 2*pageSize])
	must(t, os.WriteFile(file, content, 0o600), os.WriteFile(file+"-wal", testkit.Value(os.ReadFile(origin+"-wal")), 0o600))
	return home, file
}

func checkRepaired(t *testing.T, home, name string, format int) {
	t.Helper()
	notes, err := helpers{}.repairAll(t.Context(), home)
	if must(t, err); !strings.Contains(fmt.Sprint(notes), "lost from its table spoilt") {
		t.Errorf("%s: it said %q", name, notes)
	}
	db := testkit.Value(sqlfile.Open(filepath.Join(home, name), schemaOf(format)))
	defer db.Close()
	var saved string
	must(t, db.QueryRow("SELECT a FROM whole").Scan(&saved))
	if kept := glob(home, name+".damaged-*-wal"); saved != "logged" || len(kept) != 1 || exists(filepath.Join(home, name+".repairing")) {
		t.Errorf("%s: it saved %q, and left\n%.2000s", name, saved, listing(t, home))
	}
}

func TestOtherProgramsDatabasesAreRepairedUnlessTheyAreNewer(t *testing.T) {
	for _, name := range []string{"workbench/app.sqlite", "data/matrix/device-1.db"} {
		format := kindOf(name).format
		home, _ := damagedHome(t, name, format)
		checkRepaired(t, home, name, format)

		home, file := damagedHome(t, name, format+1)
		before := testkit.Value(os.ReadFile(file))
		_, err := helpers{}.repairAll(t.Context(), home)
		if !strings.Contains(fmt.Sprint(err), "a newer Reef wrote it") || !bytes.Equal(before, testkit.Value(os.ReadFile(file))) || !exists(file+"-wal") {
			t.Errorf("%s: the repair of a newer one gave %v", name, err)
		}
		_, backup := saved(t, home)
		if _, err := restoreTo(t, t.TempDir(), backup); !strings.Contains(fmt.Sprint(err), "a newer Reef wrote it") {
			t.Errorf("%s: the restore of a newer one gave %v", name, err)
		}
	}
}

func TestARepairThatIsCutShortLeavesNothingToStartAnewFrom(t *testing.T) {
	const name = "workbench/app.sqlite"
	format := kindOf(name).format
	for _, logMoved := range []bool{false, true} {
		home, file := damagedHome(t, name, format)
		x := exchange{file: file}
		if must(t, helpers{}.beginRepair(t.Context(), name, &x)); logMoved {
			must(t, os.Rename(file+"-wal", x.kept()+"-wal"))
		}
		if _, err := sqlfile.Open(file, schemaOf(format)); !sqlfile.IsDamaged(err) {
			t.Fatalf("opening it half-way gave %v", err)
		}
		checkRepaired(t, home, name, format)
	}
}

func TestARepairDropsNoWriteThatCameMeanwhile(t *testing.T) {
	home, file := damagedHome(t, memoryFile, 1)
	chat := func(string) ([]string, error) {
		db := testkit.Value(sqlfile.Open(file, schemaOf(1)))
		_, err := db.Exec("INSERT INTO whole VALUES ('meanwhile', 2)")
		return nil, errors.Join(err, db.Close())
	}
	if notes, err := (helpers{memory: Memory{Mend: chat}}).repairAll(t.Context(), home); !strings.Contains(fmt.Sprint(err), "another process") {
		t.Errorf("it gave %q and %v", notes, err)
	}
}

func TestADatabaseThatCannotBeCheckedIsNotCalledWhole(t *testing.T) {
	home := homeWith(t)
	must(t, testkit.Value(sqlfile.Open(filepath.Join(home, journalFile), schemaOf(1))).Close())
	full := helpers{host: func(context.Context, ...string) ([]string, error) { return nil, syscall.ENOSPC }}
	if _, err := full.repairAll(t.Context(), home); !strings.Contains(fmt.Sprint(err), "can't be checked: no space left on device; free some space") {
		t.Errorf("it gave %v", err)
	}
}
