package journal

import "time"

// Decision is a line of the audit log.
type Decision struct {
	At                                                      int64
	Conversation, Who, Tool, Subject, Verdict, Rule, Reason string
}

// Audit adds to the audit log.
func (tx *Tx) Audit(d Decision) error {
	return tx.exec("INSERT INTO audit VALUES (?, ?, ?, ?, ?, ?, ?, ?)", d.At, d.Conversation, d.Who, d.Tool, d.Subject, d.Verdict, d.Rule, d.Reason)
}

// Decisions gives the last limit lines since like.At that have like's conversation, tool and verdict, where it sets them.
func (tx *Tx) Decisions(like Decision, limit int) ([]Decision, error) {
	return collect(tx, `SELECT at, conversation, who, tool, subject, verdict, rule, reason FROM (
		SELECT rowid AS n, * FROM audit WHERE at >= ? AND ? IN ('', conversation) AND ? IN ('', tool) AND ? IN ('', verdict)
		ORDER BY rowid DESC LIMIT ?) ORDER BY n`,
		[]any{like.At, like.Conversation, like.Tool, like.Verdict, limit},
		func(d *Decision) []any {
			return []any{&d.At, &d.Conversation, &d.Who, &d.Tool, &d.Subject, &d.Verdict, &d.Rule, &d.Reason}
		})
}

// PruneAudit forgets the lines older than keep.
func (tx *Tx) PruneAudit(keep time.Duration) error {
	return tx.exec("DELETE FROM audit WHERE at < ?", tx.now.Add(-keep).Unix())
}

// ActionWait is how long until fewer than limit actions lie in the last hour. It is 0 if that is so now.
func (tx *Tx) ActionWait(limit int) (time.Duration, error) {
	var at int64
	err := tx.each("SELECT at FROM actions ORDER BY rowid DESC LIMIT 1 OFFSET ?", []any{limit - 1}, []any{&at}, nil)
	return max(0, time.Unix(at, 0).Add(time.Hour).Sub(tx.now)), err
}

// CountAction records a call with a side effect.
func (tx *Tx) CountAction() error {
	if err := tx.exec("DELETE FROM actions WHERE at < ?", tx.now.Add(-time.Hour).Unix()); err != nil {
		return err
	}
	return tx.exec("INSERT INTO actions VALUES (?)", tx.now.Unix())
}
