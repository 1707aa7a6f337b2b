package store

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/reef/reef/internal/testkit"
)

func TestADatabaseThatIsNotOursIsRefusedUntouched(t *testing.T) {
	for statement, says := range map[string]string{"PRAGMA user_version=99": "a newer Reef", "PRAGMA user_version=0": "another program"} {
		dir := filepath.Join(t.TempDir(), "50% data?")
		db, err := Open(t.Context(), dir)
		testkit.Must(t, err)
		_, err = db.Exec(statement)
		testkit.Must(t, errors.Join(err, db.Close()))
		before, _ := os.ReadFile(filepath.Join(dir, Database))
		_, err = Open(t.Context(), dir)
		if after, _ := os.ReadFile(filepath.Join(dir, Database)); err == nil || !strings.Contains(err.Error(), says) || !bytes.Equal(before, after) {
			t.Errorf("%s: %v; the file is the same: %t", statement, err, bytes.Equal(before, after))
		}
	}
}

func TestADatabaseOfTheFirstFormatIsUpgraded(t *testing.T) {
	dir := t.TempDir()
	db, err := Open(t.Context(), dir)
	testkit.Must(t, err)
	_, err = db.Exec("INSERT INTO users VALUES (101, 'ann', '', '', 1); DROP TABLE trusted_settings; PRAGMA user_version=1")
	testkit.Must(t, errors.Join(err, db.Close()))
	db, err = Open(t.Context(), dir)
	testkit.Must(t, err)
	_, err = db.Exec("INSERT INTO trusted_settings VALUES (101, 'a')") // It needs ann.
	testkit.Must(t, errors.Join(err, db.Close()))
}

// abandoned is a lease whose lock is free, as after a crash, or where the owner is on another machine.
func abandoned(t *testing.T) (dir string, l *Lease) {
	dir = t.TempDir()
	l, err := TakeLease(t.Context(), dir)
	testkit.Must(t, err)
	testkit.Must(t, errors.Join(l.lock.Close(), os.Chtimes(l.file, time.Now(), time.Now())))
	return dir, l
}

func TestALeaseIsReclaimedOnlyWhenItsOwnerIsGoneAndSilent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir, _ := abandoned(t)
		began := time.Now()
		second, err := TakeLease(t.Context(), dir)
		if testkit.Must(t, err); time.Since(began) < stale {
			t.Errorf("it was reclaimed after %s", time.Since(began))
		}
		defer second.Close()

		testkit.Must(t, os.Chtimes(second.file, began, began)) // Its owner is alive, and has been stopped.
		if _, err := TakeLease(t.Context(), dir); !errors.Is(err, ErrInUse) {
			t.Errorf("beside a silent owner: %v", err)
		}

		dir, remote := abandoned(t)
		go func() { _ = remote.Keep(t.Context()) }()
		if _, err := TakeLease(t.Context(), dir); !errors.Is(err, ErrInUse) {
			t.Errorf("beside a heartbeat: %v", err)
		}
	})
}

func TestALostLeaseIsNoticedAndLeftToItsNewOwner(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		first, err := TakeLease(t.Context(), dir)
		testkit.Must(t, errors.Join(err, os.RemoveAll(filepath.Join(dir, LeaseDir))))
		second, err := TakeLease(t.Context(), dir)
		testkit.Must(t, err)
		defer second.Close()
		if err := first.Keep(t.Context()); !errors.Is(err, ErrLeaseLost) || first.Close() != nil || !second.held() {
			t.Errorf("the first got %v, and the second holds it: %t", err, second.held())
		}
	})
}
