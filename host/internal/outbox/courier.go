package outbox

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/reef/reef/host/internal/clip"
	"github.com/reef/reef/host/internal/journal"
	"github.com/reef/reef/host/internal/markup"
	"github.com/reef/reef/host/internal/supervisor"
	"github.com/reef/reef/host/internal/telemetry"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/proto/stored/sqlfile"
)

// journalRetry is the wait after the journal has failed.
const journalRetry = 5 * time.Second

// serve sends a place's letters until none waits, or the outbox closes.
func (o *Outbox) serve(place string) {
	for {
		var parcel journal.Parcel
		err := o.Journal.View(func(tx *journal.Tx) (err error) {
			parcel, err = tx.NextParcel(place)
			return err
		})
		switch {
		case err != nil:
			o.Log.Error("Replies can't be read", "cause", err)
			if !o.mayPass(err) {
				return
			}
		case parcel.ID == 0:
			if !o.more(place) {
				return
			}
		case !o.carry(&delivery{Parcel: parcel}):
			return
		}
	}
}

// mayPass waits after a failure of the journal, and reports whether to try again. Damage lasts until the owner repairs it.
func (o *Outbox) mayPass(err error) bool {
	return !sqlfile.IsDamaged(err) && o.sleep(journalRetry, nil)
}

// sleep reports false if the outbox is closing.
func (o *Outbox) sleep(wait time.Duration, cutShort <-chan struct{}) bool {
	if wait <= 0 {
		return o.alive.Err() == nil
	}
	select {
	case <-time.After(wait):
	case <-cutShort:
	case <-o.patient.Done():
		return false
	}
	return true
}

// delivery is a letter on its way.
type delivery struct {
	journal.Parcel
	letter Letter
	// doubt is the worst that is known of the parts so far: Repeated, Uncertain or "".
	doubt string
}

// carry sends a letter or gives it up, unless the outbox closes first.
func (o *Outbox) carry(d *delivery) (ended bool) {
	if err := json.Unmarshal(d.Body, &d.letter); err != nil {
		d.State, d.Error = journal.Failed, "the journal's copy is damaged"
		return o.record(d)
	}
	for d.State == journal.Waiting {
		if !o.sleep(time.Until(time.UnixMilli(d.NotBeforeMs)), nil) {
			return false
		}
		if o.Journal.Halted() != nil { // A send couldn't be recorded, and so would be repeated.
			return false
		}
		reconfigured := o.next(&o.reconfigured)
		backoff := o.attempt(d)
		if !o.record(d) || backoff > 0 && !o.sleep(backoff, reconfigured) {
			return false
		}
	}
	return true
}

// record insists, since a letter whose fate isn't recorded would be sent again.
func (o *Outbox) record(d *delivery) (recorded bool) {
	defer o.broadcast(&o.changed)
	for {
		err := o.Journal.Update(func(tx *journal.Tx) error { return tx.SaveParcel(d.Parcel) })
		if err == nil {
			return true
		}
		o.Log.Error("A delivery can't be recorded", "cause", err)
		if !o.mayPass(err) {
			return false
		}
	}
}

// attempt tries the next part once, and returns how long to back off.
func (o *Outbox) attempt(d *delivery) time.Duration {
	began := time.Now()
	line, err := o.Line(d.letter.To.Channel)
	if err != nil {
		return o.retryLater(d, err)
	}
	parts, err := o.partsOf(d, line)
	if err != nil {
		return o.retryLater(d, err)
	}
	if d.PartsSent >= len(parts) {
		d.State = journal.Sent
		return 0
	}
	if d.Doubts > 0 { // The last attempt mustn't be spent while the service is down.
		if err := line.probe(o.alive); err != nil && fateOf(err) != refused {
			return o.retryLater(d, err)
		}
	}
	message := d.message(len(parts))
	id, err := line.Send(o.alive, d.letter.To, parts[d.PartsSent], message)
	o.trace(d, began, err)

	edit := message.GetReplaces() != ""
	switch fate := fateOf(err); {
	case err == nil:
		d.MessageID = id
		d.advance(len(parts), journal.Repeated)
	case fate == refused && edit && d.letter.Touches:
		d.State = journal.Sent
	case fate == refused && edit: // The draft is gone, or too old.
		d.letter.Replaces = ""
	case fate == refused:
		o.note(d, err)
		d.State = journal.Failed
	case fate == unknown && !edit && !line.Terms.Idempotent:
		d.Doubts++
		if d.Doubts > 1 {
			o.note(d, err)
			d.advance(len(parts), journal.Uncertain)
			return 0
		}
		fallthrough
	default:
		return o.retryLater(d, err)
	}
	return 0
}

func (o *Outbox) partsOf(d *delivery, line Line) ([]markup.Part, error) {
	if d.letter.File != nil {
		return []markup.Part{{}}, nil
	}
	parts := line.Parts(d.letter.Text)
	if d.letter.Closes == "" {
		return parts, nil
	}
	if !line.Terms.Edits { // The buttons stay, and a late press is told that the question is over.
		return nil, nil
	}
	var closed []journal.Parcel
	err := o.Journal.View(func(tx *journal.Tx) (err error) {
		closed, err = tx.Parcels(d.letter.Closes)
		return err
	})
	if len(closed) == 0 || closed[0].MessageID == "" || len(parts) == 0 {
		return nil, err
	}
	d.letter.Replaces, d.letter.Touches = closed[0].MessageID, true
	return parts[len(parts)-1:], nil
}

// message is all of the next part but its text.
func (d *delivery) message(parts int) *reefv1.Outbound {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %d %d", d.Key, d.CreatedAt, d.PartsSent))
	message := &reefv1.Outbound{IdempotencyKey: hex.EncodeToString(sum[:12])}
	if d.letter.File != nil {
		message.Attachments = []*reefv1.Attachment{d.letter.File}
	}
	if d.PartsSent == 0 {
		message.Answers, message.Replaces = d.letter.Answers, d.letter.Replaces
	}
	if d.PartsSent == parts-1 {
		message.Buttons = d.letter.Buttons
	}
	return message
}

// advance goes on to the next part. ifDoubted is what to remember of this one if it had an attempt of unknown fate.
func (d *delivery) advance(parts int, ifDoubted string) {
	if d.Doubts > 0 && d.doubt != journal.Uncertain {
		d.doubt = ifDoubted
	}
	d.PartsSent, d.Doubts = d.PartsSent+1, 0
	if d.PartsSent == parts {
		d.State = cmp.Or(d.doubt, journal.Sent)
	}
}

func (o *Outbox) retryLater(d *delivery, err error) time.Duration {
	o.note(d, err)
	if time.Since(time.Unix(d.CreatedAt, 0)) > Retention {
		d.State = journal.Failed
		return 0
	}
	if failure, _ := errors.AsType[*reefv1.Failure](err); failure.RetryAfter() > 0 {
		d.NotBeforeMs = time.Now().Add(failure.RetryAfter()).UnixMilli() + 1
		return 0
	}
	return o.Config().Reliability.Backoff(d.Attempts)
}

// note warns once of a failure that repeats.
func (o *Outbox) note(d *delivery, err error) {
	cause := clip.Line(o.Mask(err.Error()), 500)
	if cause != d.Error {
		o.Log.Warn("A send failed", "to", d.Place, "cause", cause)
	}
	d.Attempts, d.Error = d.Attempts+1, cause
}

func (o *Outbox) trace(d *delivery, began time.Time, err error) {
	if o.Recorder.On() {
		span := telemetry.Since(began, telemetry.Outbound, "", err, o.Mask)
		span.Source, span.Name = d.letter.To.Channel, d.letter.To.Channel
		o.Recorder.Record(span)
	}
}

// fate is what is known of a send that failed.
type fate int

const (
	// refused would fail the same way again.
	refused fate = iota
	// unsent provably didn't arrive, and may later.
	unsent
	// unknown may have arrived.
	unknown
)

func fateOf(err error) fate {
	if broke, ok := errors.AsType[*supervisor.Error](err); ok && broke.Unstarted {
		return unsent
	} else if ok || errors.Is(err, context.Canceled) {
		return unknown
	}
	switch kindOf(err) {
	case reefv1.FailureKind_FAILURE_KIND_INTERRUPTED:
		return unknown
	case reefv1.FailureKind_FAILURE_KIND_UNREACHABLE, reefv1.FailureKind_FAILURE_KIND_RATE_LIMITED,
		reefv1.FailureKind_FAILURE_KIND_AUTH, reefv1.FailureKind_FAILURE_KIND_QUOTA:
		return unsent
	default:
		return refused
	}
}
