package email

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"time"

	"github.com/emersion/go-imap/v2"

	"github.com/reef/reef/proto/reefv1"

	"github.com/reef/reef/plugins/internal/mailkit"
)

const (
	// remembered is safely within the time for which the host drops a repeat.
	remembered      = 6 * day
	defaultPollSecs = 60
	// A mail that holds up others is given up after this many strikes, and no sooner than this.
	maxStrikes, minTrial = 5, 10 * time.Minute
)

// cursor is the last mail that was dealt with.
type cursor struct {
	folderID
	UID imap.UID `json:"uid"`
	// Began is when the bot first opened the folder.
	Began int64 `json:"began"`
	Trial trial `json:"trial,omitzero"`
}

// trial is the mail that is being read. It is stored beforehand, so that even a try that ends the process counts.
type trial struct {
	UID   imap.UID `json:"uid"`
	Since int64    `json:"since"`
	// Strikes are the tries at which the server did hand over a later mail. An outage brings none.
	Strikes int `json:"strikes"`
}

// skip is a reason to pass over a mail that another try wouldn't change.
type skip struct{ error }

// Listen offers each new mail as a batch of its own.
func (b *bot) Listen(ctx context.Context, stored string, store func(*reefv1.Batch) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	box, err := b.open(ctx, false)
	if err != nil {
		return err
	}
	at, err := resume(box, stored)
	if err != nil {
		return err
	}
	r := &reader{bot: b, box: box, at: at, store: store}
	if err := r.save(); err != nil {
		return err
	}
	for {
		uids, err := box.after(r.at.UID)
		if err != nil {
			return err
		}
		for _, uid := range uids {
			if err := r.take(ctx, uid, uids[len(uids)-1]); err != nil {
				return err
			}
		}
		if err := box.await(b.interval(box)); err != nil {
			return err
		}
	}
}

func (b *bot) interval(box *mailbox) time.Duration {
	usual := b.IdleSecs
	if !box.idles() {
		usual = min(usual, defaultPollSecs)
	}
	return time.Duration(cmp.Or(b.PollSecs, usual)) * time.Second
}

// resume finds where to go on: at the cursor, or from now if that is of no use here.
func resume(box *mailbox, stored string) (cursor, error) {
	var old cursor
	_ = json.Unmarshal([]byte(stored), &old) // One that can't be read is of no account.
	if old.folderID == box.id {
		return old, nil
	}
	last, err := box.last()
	at := cursor{folderID: box.id, UID: last, Began: time.Now().Unix()}
	if err != nil || old.Account != at.Account {
		return at, err
	}
	// The server has numbered the folder anew, so only the flags tell what is left to do.
	at.Began = old.Began
	since := time.Unix(max(old.Began, time.Now().Add(-remembered).Unix()), 0)
	unread, err := box.search(&imap.SearchCriteria{Since: since, NotFlag: []imap.Flag{imap.FlagSeen}})
	if len(unread) > 0 {
		at.UID = unread[0] - 1
	}
	return at, err
}

// reader works through a folder.
type reader struct {
	*bot
	box   *mailbox
	at    cursor
	store func(*reefv1.Batch) error
}

func (r *reader) save(messages ...*reefv1.Inbound) error {
	return r.store(&reefv1.Batch{Messages: messages, Cursor: jsonOf(r.at)})
}

func (r *reader) pass(uid imap.UID, messages ...*reefv1.Inbound) error {
	r.at.UID, r.at.Trial = uid, trial{}
	return r.save(messages...)
}

// take deals with the next mail.
func (r *reader) take(ctx context.Context, uid, newest imap.UID) error {
	switch t := &r.at.Trial; {
	case t.UID != uid:
		*t = trial{UID: uid, Since: time.Now().Unix()}
	case t.Strikes >= maxStrikes && time.Since(time.Unix(t.Since, 0)) > minTrial:
		r.log.Warn("A mail is skipped, and left unread: every try to read it failed", "uid", uid)
		return r.pass(uid)
	case uid != newest:
		if _, err := r.box.head(newest); err == nil {
			t.Strikes++
		}
	}
	if err := r.save(); err != nil {
		return err
	}
	h, err := r.box.head(uid)
	var in *reefv1.Inbound
	if err == nil {
		in, err = r.receive(ctx, uid, h)
	}
	if why, skipped := errors.AsType[skip](err); skipped {
		r.log.Info("A mail is skipped", "uid", uid, "from", mailkit.Clip(h.Get("From"), mailkit.MaxLine), "why", why)
		err = r.pass(uid)
	} else if err == nil {
		err = r.pass(uid, in)
	}
	if err != nil {
		return err
	}
	return r.box.markSeen(uid)
}

// receive downloads a mail that the guard admits.
func (r *reader) receive(ctx context.Context, uid imap.UID, h mailkit.Head) (*reefv1.Inbound, error) {
	if h.Flagged(imap.FlagSeen) && time.Since(h.Arrived) > remembered {
		return nil, skip{errors.New("it is an old one that was moved here")}
	}
	from, err := r.guard.admit(h.Header, h.Arrived)
	if err != nil {
		return nil, skip{err}
	}
	body := content{source: fileRef{Folder: r.box.id, UID: uid}}
	if err := r.box.Read(uid, imap.FetchItemBodySection{}, func(raw io.Reader) error {
		if err := body.read(raw); err != nil {
			return skip{err}
		}
		return nil
	}); err != nil {
		return nil, err
	}
	in, err := inbound(h.Header, from, r.account.From.Address, &body)
	if err != nil {
		return nil, skip{err}
	}
	if err := r.threads.heard(ctx, in.GetAddress(), h.Header); err != nil {
		r.log.Warn("A thread can't be saved, so its answer will begin a new one", "cause", err)
	}
	return in, nil
}
