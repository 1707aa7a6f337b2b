package journal

import "time"

// Task is an open entry of the inbox.
type Task struct {
	Bookmark
	Work []byte
	// Draft is the id of the chat message that shows its progress, if there is one.
	Draft    string
	Restarts int
}

// Bookmark is how far a task's turn has got.
type Bookmark struct {
	// Task is the entry's id, which is never zero.
	Task         int64
	Conversation string
	// Began is the number of the user's message, and Acting that of the last message before the newest side effect.
	Began, Acting int64
}

// Accept adds work to the inbox, in place of any that had its key. Only the daemon does, so it can choose the id.
func (tx *Tx) Accept(task int64, source, key string, work []byte) error {
	return tx.exec("REPLACE INTO inbox (id, source, key, work) VALUES (?, ?, ?, ?)", task, source, key, work)
}

// LastTask is the highest id in the inbox.
func (tx *Tx) LastTask() (id int64, err error) {
	err = tx.each("SELECT id FROM inbox ORDER BY id DESC LIMIT 1", nil, []any{&id}, nil)
	return id, err
}

// Outcome is that of the finished task with a key, or nil if none is remembered.
func (tx *Tx) Outcome(source, key string) (outcome []byte, err error) {
	err = tx.each("SELECT outcome FROM inbox WHERE source = ? AND key = ? AND expires_at > ?", []any{source, key, tx.now.Unix()}, []any{&outcome}, nil)
	return outcome, err
}

// OpenTasks lists those without an outcome, oldest first.
func (tx *Tx) OpenTasks() ([]Task, error) {
	return collect(tx, "SELECT id, conversation, began, acting, work, draft, restarts FROM inbox WHERE outcome IS NULL ORDER BY id", nil, func(t *Task) []any {
		return []any{&t.Task, &t.Conversation, &t.Began, &t.Acting, &t.Work, &t.Draft, &t.Restarts}
	})
}

// CountOpenTasks counts them.
func (tx *Tx) CountOpenTasks() (n uint32, err error) {
	err = tx.each("SELECT count(*) FROM inbox WHERE outcome IS NULL", nil, []any{&n}, nil)
	return n, err
}

// SaveBookmark records a task's progress.
func (tx *Tx) SaveBookmark(b Bookmark) error {
	return tx.exec("UPDATE inbox SET conversation = ?, began = ?, acting = ? WHERE id = ?", b.Conversation, b.Began, b.Acting, b.Task)
}

// BookmarkOf gives a task's progress as it is stored.
func (tx *Tx) BookmarkOf(task int64) (b Bookmark, err error) {
	b.Task = task
	err = tx.each("SELECT conversation, began, acting FROM inbox WHERE id = ?", []any{task}, []any{&b.Conversation, &b.Began, &b.Acting}, nil)
	return b, err
}

// SaveDraft records the chat message that shows a task's progress.
func (tx *Tx) SaveDraft(task int64, message string) error {
	return tx.exec("UPDATE inbox SET draft = ? WHERE id = ?", message, task)
}

// SaveRestarts records how often a task has been taken up again.
func (tx *Tx) SaveRestarts(task int64, n int) error {
	return tx.exec("UPDATE inbox SET restarts = ? WHERE id = ?", n, task)
}

// Finish closes a task, and remembers its key and outcome for a while.
func (tx *Tx) Finish(task int64, outcome []byte, keep time.Duration) error {
	return tx.exec("UPDATE inbox SET work = NULL, outcome = ?, expires_at = ? WHERE id = ?", outcome, tx.now.Add(keep).Unix(), task)
}

// PruneInbox forgets the tasks whose time is up.
func (tx *Tx) PruneInbox() error {
	return tx.exec("DELETE FROM inbox WHERE expires_at <= ?", tx.now.Unix())
}
