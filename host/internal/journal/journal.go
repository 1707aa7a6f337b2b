// Package journal is the host's lasting state, in one SQLite file that several processes may share.
package journal

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// lateness is how long a write that nothing depends on may wait for company.
const lateness = 100 * time.Millisecond

// Journal commits writes in groups, in the order in which they were made.
type Journal struct {
	// Writes queue up while the writer is in use, and go in its next commit. The reader is opened only when a read would have to wait for that.
	writer, reader connection

	// told holds the names that FirstTime has answered for.
	told sync.Map
	// damage is the first that was met, and halt the damage that has failed a commit.
	damage, halt atomic.Pointer[error]

	mu     sync.Mutex
	queue  []write
	timer  *time.Timer
	closed bool
}

type write struct {
	apply func(*Tx) error
	// answer hears how its commit went. A write that has none stays queued until one succeeds.
	answer func(error)
	// synced says that its commit must be.
	synced bool
}

// New returns the journal at path. The file is opened, or created, on first use.
func New(path string) *Journal {
	return &Journal{writer: connection{path: path}, reader: connection{path: path}}
}

// Later queues a write. It is committed with the next Update, or shortly.
func (j *Journal) Later(apply func(*Tx) error) { j.later(write{apply: apply}) }

func (j *Journal) later(w write) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.queue = append(j.queue, w)
	if j.timer == nil && !j.closed {
		// If this fails the writes stay queued, and the next Update or Close reports why.
		j.timer = time.AfterFunc(lateness, func() { _ = j.Sync() })
	}
}

// Update commits a write, and all before it, and syncs them. An error from apply fails
// the whole group, so it is for failures of the database, not for a refusal.
func (j *Journal) Update(apply func(*Tx) error) error {
	return j.commit(write{apply: apply, synced: true})
}

// Store is Update without the sync. The write outlives a crash of Reef at once, and a power cut from the next sync on.
func (j *Journal) Store(apply func(*Tx) error) error { return j.commit(write{apply: apply}) }

// Pledge is Later for a write that must be synced, whichever commit takes it. Once a later Sync has returned nil, it is.
func (j *Journal) Pledge(apply func(*Tx) error) { j.later(write{apply: apply, synced: true}) }

// Offer is Pledge for a write that is dropped if its commit fails. answer hears how that went before any later commit is tried, so it mustn't wait for one.
func (j *Journal) Offer(apply func(*Tx) error, answer func(error)) {
	j.later(write{apply: apply, answer: answer, synced: true})
}

func (j *Journal) commit(w write) error {
	done := make(chan error, 1)
	w.answer = func(err error) { done <- err }
	j.mu.Lock()
	j.queue = append(j.queue, w)
	j.mu.Unlock()
	_ = j.flush(false) // This flush or an earlier one has answered on done.
	return <-done
}

// Sync commits the queued writes, and syncs them.
func (j *Journal) Sync() error { return j.flush(true) }

// View reads what is committed. To see queued writes too, Sync first.
func (j *Journal) View(read func(*Tx) error) error {
	c := &j.writer
	if !c.TryLock() {
		c = &j.reader
		c.Lock()
	}
	defer c.Unlock()
	return j.noteDamage(c.read(read))
}

// Close commits the queued writes and closes the file.
func (j *Journal) Close() error {
	j.mu.Lock()
	j.closed = true
	j.mu.Unlock()
	var err error
	if j.Halted() == nil { // That has been reported.
		err = j.Sync()
	}
	return errors.Join(err, j.reader.close(), j.writer.close())
}

func (j *Journal) flush(synced bool) error {
	j.writer.Lock()
	defer j.writer.Unlock()

	j.mu.Lock()
	group := j.queue
	if j.timer != nil {
		j.timer.Stop()
	}
	j.queue, j.timer = nil, nil
	j.mu.Unlock()
	if err := j.Halted(); err != nil || len(group) == 0 {
		answerAll(group, err)
		return err
	}

	synced = synced || slices.ContainsFunc(group, func(w write) bool { return w.synced })
	err := j.writer.write(synced, func(tx *Tx) error {
		for _, w := range group {
			if err := w.apply(tx); err != nil {
				return err
			}
		}
		return nil
	})
	j.haltIfDamaged(err)
	unreported := answerAll(group, err)
	j.mu.Lock()
	defer j.mu.Unlock()
	j.queue = append(unreported, j.queue...)
	return err
}

// answerAll gives the writes that have failed with nobody to tell.
func answerAll(group []write, err error) (unreported []write) {
	for _, w := range group {
		if w.answer != nil {
			w.answer(err)
		} else if err != nil {
			unreported = append(unreported, w)
		}
	}
	return unreported
}
