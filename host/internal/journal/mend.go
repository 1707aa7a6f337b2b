package journal

import (
	"errors"

	"github.com/reef/reef/proto/reefv1"
)

// remnant is what is left of a conversation's messages.
type remnant struct {
	name string
	last int64
	// whole is the number from which on none is missing, and garbled has those that can't be decoded.
	whole   int64
	garbled []int64
}

// Mended says what [Tx.Mend] has given up.
type Mended struct {
	// Shortened names the conversations that the model now sees less of.
	Shortened []string
	// Messages and Facts count those that were garbled.
	Messages, Facts int
}

// Mend makes a journal that has lost rows, or has garbled ones, fit to use.
func (tx *Tx) Mend() (m Mended, err error) {
	if err := errors.Join(
		tx.each("DELETE FROM facts WHERE NOT json_valid(value) RETURNING 1", nil, []any{new(int)}, func() error { m.Facts++; return nil }),
		tx.exec("UPDATE conversations SET notes = '{}' WHERE NOT json_valid(notes)"),
		// The limits go by the days' totals. Either table may have lost rows, so the larger sum is the truer.
		tx.exec("INSERT INTO daily_spend SELECT day, sum(cost) FROM spend GROUP BY day ON CONFLICT DO UPDATE SET cost = max(cost, excluded.cost)"),
	); err != nil {
		return m, err
	}
	remnants, err := tx.remnants()
	if err != nil {
		return m, err
	}
	for _, r := range remnants {
		m.Messages += len(r.garbled)
		if moved, err := tx.mendWindow(r); err != nil {
			return m, err
		} else if moved {
			m.Shortened = append(m.Shortened, r.name)
		}
	}
	// A turn that has lost the record of its side effect mustn't go on, or it would repeat that. No message has the number -1.
	return m, tx.exec(`UPDATE inbox SET began = -1 WHERE outcome IS NULL AND
		acting > (SELECT ifnull(max(seq), 0) FROM messages WHERE conversation = inbox.conversation)`)
}

// remnants also lists again a conversation of which only messages are left.
func (tx *Tx) remnants() (all []remnant, err error) {
	if err := tx.exec("INSERT OR IGNORE INTO conversations SELECT conversation, max(at), 0, 0, '', '{}' FROM messages GROUP BY conversation"); err != nil {
		return nil, err
	}
	all, err = collect(tx, "SELECT name FROM conversations", nil, func(r *remnant) []any { return []any{&r.name} })
	for i := range all {
		var (
			r    = &all[i]
			seq  int64
			body []byte
		)
		err = errors.Join(err, tx.each("SELECT seq, body FROM messages WHERE conversation = ? ORDER BY seq", []any{r.name}, []any{&seq, &body}, func() error {
			if decodeMessage(body, &reefv1.Message{}) != nil {
				r.garbled = append(r.garbled, seq)
			} else if r.last++; seq != r.last {
				r.whole, r.last = seq, seq
			}
			return nil
		}))
	}
	return all, err
}

// mendWindow has a window with a gap start at the first turn after that, since services refuse a call's result without the call.
func (tx *Tx) mendWindow(r remnant) (moved bool, err error) {
	for _, seq := range r.garbled {
		err = errors.Join(err, tx.exec("DELETE FROM messages WHERE conversation = ? AND seq = ?", r.name, seq))
	}
	w, entries, failure := tx.Conversation(r.name)
	if err = errors.Join(err, failure); err != nil || r.whole <= w.Head && w.Start <= r.last+1 {
		return false, err
	}
	start := r.last + 1
	for _, e := range entries {
		if e.Seq >= max(r.whole, w.Start) && e.GetRole() == reefv1.Role_ROLE_USER {
			start = e.Seq
			break
		}
	}
	if len(entries) > 0 && entries[0].Seq == start { // It starts there as it is, as one does whose client keeps the history.
		return false, nil
	}
	return true, tx.exec("UPDATE conversations SET head = ?1, start = ?1 WHERE name = ?2", start, r.name)
}
