package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/nbd-wtf/go-nostr"
	"golang.org/x/time/rate"

	"github.com/reef/reef/sdk/chatapi"
)

const (
	answerWait = 15 * time.Second
	// A relay may have a job start again maxRounds times in quick succession.
	maxRounds, roundEvery = 6, 10 * time.Second
)

// relay is a connection, for one goroutine.
type relay struct {
	url     string
	keys    keys
	service chatapi.Service
	socket  *chatapi.Socket
	hangUp  context.CancelCauseFunc

	auth authState
	// owed counts, by id, the events that have had no OK.
	owed map[string]int
}

// frame is a message from a relay.
type frame struct {
	label string
	// id is that of a subscription or an event, or else a challenge.
	id       string
	event    *nostr.Event
	accepted bool
	reason   string
}

// parseFrame leaves the label empty if it can't be read.
func parseFrame(data []byte) (f frame) {
	var parts []json.RawMessage
	if json.Unmarshal(data, &parts) != nil || len(parts) < 2 || json.Unmarshal(parts[0], &f.label) != nil {
		return frame{}
	}
	fields := []any{&f.id}
	switch f.label {
	case "EVENT":
		fields = append(fields, &f.event)
	case "OK":
		fields = append(fields, &f.accepted, &f.reason)
	case "CLOSED":
		fields = append(fields, &f.reason)
	}
	for i, field := range fields {
		if i+1 < len(parts) && json.Unmarshal(parts[i+1], field) != nil {
			return frame{}
		}
	}
	if f.label == "EVENT" && f.event == nil {
		return frame{}
	}
	f.reason = strings.TrimPrefix(f.reason, "ERROR: ") // strfry puts that before the standard prefix.
	return f
}

// visit connects to a relay for one job, which starts again when the bot has authenticated.
func (b *bot) visit(ctx context.Context, url string, auth authMode, job func(*relay) error) (err error) {
	r := &relay{url: url, keys: b.keys, service: b.service, auth: authState{mode: auth}, owed: map[string]int{}}
	r.service.Name = "The relay " + hostOf(url)
	ctx, r.hangUp = context.WithCancelCause(ctx)
	defer r.hangUp(nil)
	timeout := r.limitWait()
	r.socket, err = r.service.Dial(ctx, url, nil)
	timeout.Stop()
	if err != nil {
		return err
	}
	for rounds := rate.NewLimiter(rate.Every(roundEvery), maxRounds); rounds.Allow(); {
		if err := job(r); !errors.Is(err, errAgain) {
			return err
		}
	}
	return r.service.Fail(chatapi.Auth, "keeps asking for authentication", "")
}

func (r *relay) limitWait() *time.Timer {
	return time.AfterFunc(answerWait, func() { r.hangUp(errors.New("it didn't answer in time")) })
}

func (r *relay) send(parts ...any) error { return r.socket.Write(parts) }

// next reads a frame that isn't about authentication. Its error may be errAgain.
func (r *relay) next() (frame, error) {
	for {
		data, err := r.socket.Read()
		if err != nil {
			return frame{}, err
		}
		f := parseFrame(data)
		if f.label == "OK" && r.owed[f.id] > 0 {
			r.owed[f.id]--
		}
		if handled, err := r.negotiate(f); !handled || err != nil {
			return f, err
		}
	}
}

func (r *relay) publish(event nostr.Event) error {
	defer r.limitWait().Stop()
	r.owed[event.ID]++
	if err := r.send("EVENT", event); err != nil {
		return err
	}
	for {
		switch f, err := r.next(); {
		case err != nil:
			return err
		case f.label != "OK" || f.id != event.ID:
		case f.accepted || strings.HasPrefix(f.reason, "duplicate:"):
			return nil
		default:
			return r.refusal("refused the message", f.reason)
		}
	}
}

// subscribe returns the id of a subscription, and a function that ends it.
func (r *relay) subscribe(filter nostr.Filter) (id string, end func(), err error) {
	id = rand.Text()
	return id, func() { _ = r.send("CLOSE", id) }, r.send("REQ", id, filter)
}

// query gives the stored events that match, as many as the relay cares to. Other frames go to aside, if that isn't nil.
func (r *relay) query(filter nostr.Filter, aside func(frame) error) (events []*nostr.Event, err error) {
	timeout := r.limitWait()
	defer timeout.Stop()
	id, end, err := r.subscribe(filter)
	defer end()
	for err == nil {
		var f frame
		switch f, err = r.next(); {
		case err != nil:
		case f.id != id && aside != nil:
			err = aside(f)
		case f.id != id:
		case f.label == "EOSE":
			return events, nil
		case f.label == "CLOSED":
			err = r.refusal("refused to be read", f.reason)
		case f.label == "EVENT" && filter.Matches(f.event):
			events = append(events, f.event)
			timeout.Reset(answerWait)
		}
	}
	return nil, err
}

// refusal reads the prefix of the reason in an OK or a CLOSED.
func (r *relay) refusal(what, reason string) error {
	kind := chatapi.Refused
	switch prefix, _, _ := strings.Cut(reason, ":"); prefix {
	case "rate-limited":
		kind = chatapi.RateLimited
	case "error":
		kind = chatapi.Unreachable
	case "auth-required":
		kind, what = chatapi.Auth, "doesn't accept private_key"
	}
	return r.service.Fail(kind, what, reason)
}
