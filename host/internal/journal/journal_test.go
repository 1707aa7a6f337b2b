package journal

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/reef/reef/internal/testkit"
)

func open(t *testing.T, path string) *Journal {
	j := New(path)
	t.Cleanup(func() { _ = j.Close() })
	return j
}

func TestFileIsPrivateDurableAndVersioned(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a b?c#d%e.db")
	j := open(t, path)
	for pragma, want := range map[string]string{"journal_mode": "wal", "synchronous": "2", "busy_timeout": "10000", "user_version": "1"} {
		var got string
		testkit.Must(t, j.View(func(tx *Tx) error { return tx.each("PRAGMA "+pragma, nil, []any{&got}, nil) }))
		if got != want {
			t.Errorf("%s is %s", pragma, got)
		}
	}
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the file is %v, %v", info, err)
	}
	testkit.Must(t, j.Update(func(tx *Tx) error { return tx.exec("PRAGMA user_version = 2") }))
	if err := open(t, path).View(func(*Tx) error { return nil }); err == nil || !strings.Contains(err.Error(), "upgrade Reef") {
		t.Errorf("a newer format gave %v", err)
	}
}

func TestTheFileStopsGrowingUnderSteadyUse(t *testing.T) {
	const day, keep = 24 * time.Hour, 3
	j, body, task := open(t, filepath.Join(t.TempDir(), FileName)), make([]byte, 200), int64(0)
	live := func(n int) (pages int) {
		testkit.Must(t, j.Store(func(tx *Tx) (err error) {
			tx.now = tx.now.Add(time.Duration(n) * day)
			for range 50 {
				task++
				key := fmt.Sprint(task)
				err = errors.Join(err, tx.Accept(task, "chat", key, body), tx.Finish(task, body, keep*day),
					tx.Post(key, "chat", body), tx.SaveParcel(Parcel{ID: task, State: []string{Sent, Failed}[task%2]}),
					tx.Audit(Decision{At: tx.now.Unix(), Subject: string(body)}), Facts[[]byte]("key").Put(tx, key, body, tx.now.Add(day)))
			}
			return errors.Join(err, tx.PruneInbox(), tx.PruneOutbox(keep*day), tx.PruneAudit(keep*day), tx.each("PRAGMA page_count", nil, []any{&pages}, nil))
		}))
		return pages
	}
	var sizes []int
	for n := range 24 {
		sizes = append(sizes, live(n))
	}
	if sizes[23] > sizes[11]*11/10 {
		t.Errorf("its pages by day are %v", sizes)
	}
}

func TestAParcelThatFailedOnItsLastDayCanStillBeSentAgain(t *testing.T) {
	const keep = 7 * 24 * time.Hour
	testkit.Must(t, open(t, filepath.Join(t.TempDir(), FileName)).Store(func(tx *Tx) error {
		err := errors.Join(tx.Post("a", "chat", nil), tx.SaveParcel(Parcel{ID: 1, State: Failed}))
		tx.now = tx.now.Add(keep + time.Hour)
		testkit.Must(t, errors.Join(err, tx.PruneOutbox(keep)))
		n, err := tx.Repost()
		if n != 1 {
			t.Errorf("%d parcels wait again", n)
		}
		return err
	}))
}

// Each Journal stands for a process. They create the file at the same moment.
func TestLimitHoldsAcrossConnections(t *testing.T) {
	const limit = 10
	path := filepath.Join(t.TempDir(), "journal.db")
	var (
		writers sync.WaitGroup
		passed  = make(chan bool, 100)
	)
	for range 4 {
		j := open(t, path)
		for range 10 {
			writers.Go(func() {
				testkit.Must(t, j.Update(func(tx *Tx) error {
					if wait, err := tx.ActionWait(limit); wait > 0 || err != nil {
						return err
					}
					passed <- true
					return tx.CountAction()
				}))
			})
		}
	}
	if writers.Wait(); len(passed) != limit {
		t.Errorf("%d actions passed", len(passed))
	}
	testkit.Must(t, open(t, path).View(func(tx *Tx) error {
		tx.now = tx.now.Add(time.Hour)
		wait, err := tx.ActionWait(limit)
		if wait != 0 {
			t.Errorf("an hour later the wait is %s", wait)
		}
		return err
	}))
}

func TestQueuedWritesOutliveAFailedCommit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "journal.db")
	j := open(t, path)
	for _, day := range []string{"2030-01-31", "2030-02-01", "2030-02-02"} {
		j.Later(func(tx *Tx) error { return tx.AddSpend(Spend{Day: day, Cost: 5}) })
	}
	full := errors.New("disk full")
	if err := j.Update(func(*Tx) error { return full }); !errors.Is(err, full) {
		t.Errorf("got %v", err)
	}
	testkit.Must(t, j.Close())
	testkit.Must(t, open(t, path).View(func(tx *Tx) error {
		today, month, err := tx.Spent("2030-02-02")
		if today != 5 || month != 10 {
			t.Errorf("spent %d today and %d this month", today, month)
		}
		return err
	}))
}
