package journal

import "time"

// The states of a Parcel.
const (
	Waiting = "waiting"
	Sent    = "sent"
	// Repeated was sent again after an attempt whose fate is unknown.
	Repeated = "repeated"
	// Uncertain had two such attempts, and gets no third.
	Uncertain = "uncertain"
	Failed    = "failed"
)

// Parcel is an entry of the outbox.
type Parcel struct {
	ID         int64
	Key, Place string
	CreatedAt  int64
	State      string
	// Attempts counts those that failed, and Doubts those for the next part that may have arrived.
	PartsSent, Attempts, Doubts int
	NotBeforeMs                 int64
	Error                       string
	// MessageID is the service's id for its last part.
	MessageID string
	Body      []byte
}

const parcelColumns = "id, key, place, created_at, state, parts_sent, attempts, doubts, not_before_ms, error, message_id"

func (p *Parcel) columns() []any {
	return []any{&p.ID, &p.Key, &p.Place, &p.CreatedAt, &p.State, &p.PartsSent, &p.Attempts, &p.Doubts, &p.NotBeforeMs, &p.Error, &p.MessageID}
}

// Post adds to the outbox, unless the key is known.
func (tx *Tx) Post(key, place string, body []byte) error {
	return tx.exec("INSERT INTO outbox (key, place, created_at, body) VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING", key, place, tx.now.Unix(), body)
}

// NextParcel is the oldest that waits for a place. Its ID is zero if there is none.
func (tx *Tx) NextParcel(place string) (p Parcel, err error) {
	err = tx.each("SELECT "+parcelColumns+", body FROM outbox WHERE place = ? AND state = 'waiting' ORDER BY id LIMIT 1", []any{place}, append(p.columns(), &p.Body), nil)
	return p, err
}

// SaveParcel records how sending went. What has arrived needs no body any more.
func (tx *Tx) SaveParcel(p Parcel) error {
	return tx.exec(`UPDATE outbox SET state = ?1, parts_sent = ?2, attempts = ?3, doubts = ?4, not_before_ms = ?5, error = ?6, message_id = ?7,
		body = iif(?1 IN ('sent', 'repeated'), NULL, body) WHERE id = ?8`, p.State, p.PartsSent, p.Attempts, p.Doubts, p.NotBeforeMs, p.Error, p.MessageID, p.ID)
}

// Parcels lists, without their bodies, those whose keys start with prefix.
func (tx *Tx) Parcels(prefix string) ([]Parcel, error) {
	return collect(tx, "SELECT "+parcelColumns+" FROM outbox WHERE key >= ? AND key < ?", []any{prefix, prefix + "\xff"}, (*Parcel).columns)
}

// TroubledParcels lists, without their bodies, the newest that haven't simply arrived or waited for their turn.
func (tx *Tx) TroubledParcels(limit int) ([]Parcel, error) {
	return collect(tx, "SELECT "+parcelColumns+" FROM outbox WHERE state != 'sent' AND error != '' ORDER BY id DESC LIMIT ?", []any{limit}, (*Parcel).columns)
}

// WaitingPlaces lists the places for which something waits.
func (tx *Tx) WaitingPlaces() ([]string, error) {
	return collect(tx, "SELECT DISTINCT place FROM outbox WHERE state = 'waiting'", nil, func(place *string) []any { return []any{place} })
}

// CountWaiting counts the parcels that wait for the places whose names lie between two, or are one of them.
func (tx *Tx) CountWaiting(first, last string) (n uint32, err error) {
	err = tx.each("SELECT count(*) FROM outbox WHERE place BETWEEN ? AND ? AND state = 'waiting'", []any{first, last}, []any{&n}, nil)
	return n, err
}

// Repost has the parcels that were given up on wait again, from their first part, and counts them.
func (tx *Tx) Repost() (n uint32, err error) {
	var id int64
	err = tx.each(`UPDATE outbox SET parts_sent = iif(state = 'failed', parts_sent, 0), state = 'waiting', attempts = 0, doubts = 0, not_before_ms = 0, error = '', created_at = ?
		WHERE state IN ('failed', 'uncertain') RETURNING id`, []any{tx.now.Unix()}, []any{&id}, func() error { n++; return nil })
	return n, err
}

// DoubtWaiting gives up on the parcels that wait, as uncertain, and counts them. [Tx.Repost] undoes that.
func (tx *Tx) DoubtWaiting(why string) (n uint32, err error) {
	var id int64
	err = tx.each("UPDATE outbox SET state = 'uncertain', error = ?, created_at = ? WHERE state = 'waiting' RETURNING id",
		[]any{why, tx.now.Unix()}, []any{&id}, func() error { n++; return nil })
	return n, err
}

// PruneOutbox forgets the parcels older than keep that have arrived. Those that were given up on may have been tried for that long, and stay as long again.
func (tx *Tx) PruneOutbox(keep time.Duration) error {
	return tx.exec("DELETE FROM outbox WHERE state != 'waiting' AND created_at < iif(state IN ('failed', 'uncertain'), ?, ?)",
		tx.now.Add(-2*keep).Unix(), tx.now.Add(-keep).Unix())
}
