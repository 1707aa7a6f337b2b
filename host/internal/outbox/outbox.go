// Package outbox delivers what the journal holds for the chats: in order for each, and retrying what may yet succeed.
package outbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	"golang.org/x/time/rate"

	"github.com/reef/reef/host/internal/chat"
	"github.com/reef/reef/host/internal/config"
	"github.com/reef/reef/host/internal/journal"
	"github.com/reef/reef/host/internal/supervisor"
	"github.com/reef/reef/host/internal/telemetry"
	"github.com/reef/reef/proto/reefv1"
)

// Retention is how long a letter is tried, and then how long its fate is remembered.
const Retention = 7 * 24 * time.Hour

// Letter is something to send.
type Letter struct {
	// Key makes posting it again harmless.
	Key string `json:"-"`
	To  chat.Place
	// Text is Markdown. A letter has that or a File.
	Text    string             `json:",omitempty"`
	File    *reefv1.Attachment `json:",omitempty"`
	Buttons []*reefv1.Button   `json:",omitempty"`
	// Answers is the id of the message that it answers.
	Answers string `json:",omitempty"`
	// Replaces is the id of a message that its first part is to replace, if that can still be done.
	Replaces string `json:",omitempty"`
	// Touches says that it only tidies that message up, so that failing to is no loss.
	Touches bool `json:",omitempty"`
	// Closes is the key of an earlier letter with the same text, whose buttons are to go.
	Closes string `json:",omitempty"`
}

// Store adds letters to a transaction. Once that is committed, call [Outbox.Wake].
func Store(tx *journal.Tx, letters ...Letter) error {
	for _, letter := range letters {
		body, err := json.Marshal(letter)
		if err != nil {
			return err
		}
		if err := tx.Post(letter.Key, letter.To.String(), body); err != nil {
			return err
		}
	}
	return nil
}

// Options connect an Outbox to the rest of the host.
type Options struct {
	Journal  *journal.Journal
	Plugins  *supervisor.Supervisor
	Log      hclog.Logger
	Recorder *telemetry.Recorder
	// Config is the one in force, and Mask hides its secrets.
	Config func() *config.Config
	Mask   func(string) string
}

// Outbox has one courier for each chat for which something waits.
type Outbox struct {
	Options
	pacer pacer
	// patient ends when couriers are to stop waiting, and alive when they are to stop sending.
	patient, alive  context.Context
	hurry, cutShort context.CancelFunc
	working         sync.WaitGroup

	mu sync.Mutex
	// couriers maps each place that has one to whether something was posted since it last looked.
	couriers map[string]bool
	// changed is closed and replaced when a letter's fate is recorded, and reconfigured when the config changes.
	changed, reconfigured chan struct{}
}

// New returns an outbox that sends nothing until it is woken.
func New(opts Options) *Outbox {
	o := &Outbox{
		Options: opts, couriers: map[string]bool{}, changed: make(chan struct{}), reconfigured: make(chan struct{}),
		pacer: pacer{channels: map[string]*rate.Limiter{}, chats: map[chat.Place]*pace{}},
	}
	o.alive, o.cutShort = context.WithCancel(context.Background())
	o.patient, o.hurry = context.WithCancel(o.alive)
	return o
}

// Line fails for a channel that isn't running.
func (o *Outbox) Line(channel string) (Line, error) {
	settings := o.Config().Channels()[channel]
	if !settings.On() {
		return Line{}, reefv1.Failf(reefv1.FailureKind_FAILURE_KIND_UNREACHABLE, "the channel %s is disabled or not set up; see `host channel list`", channel)
	}
	return Line{reefv1.NewChannelClient(o.Plugins.Conn(settings.Plugin)), settings.Terms, &o.pacer}, nil
}

// Resume sends all that the journal holds.
func (o *Outbox) Resume() error {
	var places []string
	err := o.Journal.View(func(tx *journal.Tx) (err error) {
		places, err = tx.WaitingPlaces()
		return err
	})
	for _, place := range places {
		o.wake(place)
	}
	return err
}

// Post stores letters, and has them sent.
func (o *Outbox) Post(letters ...Letter) error {
	err := o.Journal.Update(func(tx *journal.Tx) error { return Store(tx, letters...) })
	o.Wake(letters...)
	return err
}

// SendNow makes one attempt at a text, without the journal.
func (o *Outbox) SendNow(ctx context.Context, letter Letter) error {
	line, err := o.Line(letter.To.Channel)
	if err != nil {
		return err
	}
	d, parts := delivery{Parcel: journal.Parcel{Key: letter.Key}}, line.Parts(letter.Text)
	for i, part := range parts {
		d.PartsSent = i
		if _, err := line.Send(ctx, letter.To, part, d.message(len(parts))); err != nil {
			return fmt.Errorf("%w; %d of %d parts were sent, and with no daemon nothing is tried again", err, i, len(parts))
		}
	}
	return nil
}

// Wake has letters sent that are stored.
func (o *Outbox) Wake(letters ...Letter) {
	for _, letter := range letters {
		o.wake(letter.To.String())
	}
}

func (o *Outbox) wake(place string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if _, working := o.couriers[place]; !working {
		if o.patient.Err() != nil {
			return
		}
		o.working.Go(func() { o.serve(place) })
	}
	o.couriers[place] = true
}

// Busy reports whether something is still to be sent to a place.
func (o *Outbox) Busy(place chat.Place) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	_, working := o.couriers[place.String()]
	return working
}

// more reports whether a courier must look again. If not, it has been dismissed.
func (o *Outbox) more(place string) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.couriers[place] {
		delete(o.couriers, place)
		return false
	}
	o.couriers[place] = false
	return true
}

// Reconfigured ends the back-off of letters that a new token or address may have freed.
func (o *Outbox) Reconfigured() { o.broadcast(&o.reconfigured) }

func (o *Outbox) broadcast(signal *chan struct{}) {
	o.mu.Lock()
	defer o.mu.Unlock()
	close(*signal)
	*signal = make(chan struct{})
}

func (o *Outbox) next(signal *chan struct{}) <-chan struct{} {
	o.mu.Lock()
	defer o.mu.Unlock()
	return *signal
}

// Await waits until none of the letters whose keys start with prefix waits any more. It fails if one wasn't delivered.
func (o *Outbox) Await(ctx context.Context, prefix string) error {
	for {
		changed := o.next(&o.changed)
		var parcels []journal.Parcel
		if err := o.Journal.View(func(tx *journal.Tx) (err error) {
			parcels, err = tx.Parcels(prefix)
			return err
		}); err != nil {
			return err
		}
		var waiting, lost error
		for _, p := range parcels {
			switch p.State {
			case journal.Waiting:
				waiting = errors.New(strings.TrimSuffix("it is still queued for "+p.Place+": "+p.Error, ": "))
			case journal.Failed:
				lost = fmt.Errorf("it couldn't be sent to %s: %s", p.Place, p.Error)
			case journal.Uncertain:
				lost = fmt.Errorf("whether it reached %s is uncertain: %s", p.Place, p.Error)
			}
		}
		if waiting == nil {
			return lost
		} else if err := o.Journal.Halted(); err != nil {
			return fmt.Errorf("%w; %w", waiting, err)
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return fmt.Errorf("%w; %w", waiting, context.Cause(ctx))
		}
	}
}

// Prune forgets what is past its time.
func (o *Outbox) Prune(tx *journal.Tx) error {
	o.pacer.forgetIdle()
	return tx.PruneOutbox(Retention)
}

// Close sends what can be sent without a retry, until the context ends. The rest stays in the journal.
func (o *Outbox) Close(ctx context.Context) {
	o.mu.Lock()
	o.hurry()
	o.mu.Unlock()
	defer context.AfterFunc(ctx, o.cutShort)()
	o.working.Wait()
}

// Report sums up the outbox of a journal.
func Report(tx *journal.Tx, queues *reefv1.Queues) (err error) {
	const shown = 10
	if queues.Unsent, err = tx.CountWaiting("", "\xff"); err != nil {
		return err
	}
	troubled, err := tx.TroubledParcels(shown)
	for _, p := range troubled {
		channel, recipient, _ := strings.Cut(p.Place, ":")
		queues.Problems = append(queues.Problems, &reefv1.SendProblem{
			Channel: channel, Chat: recipient, State: p.State, Error: p.Error, Attempts: uint32(p.Attempts), CreatedAt: float64(p.CreatedAt),
		})
	}
	return err
}
