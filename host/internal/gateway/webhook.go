package gateway

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"path"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/reef/reef/host/internal/config"
	"github.com/reef/reef/host/internal/dispatch"
	"github.com/reef/reef/host/internal/journal"
	"github.com/reef/reef/proto/reefv1"
)

const (
	// usedKeys holds, for each client's idempotency keys, a hash of the request that came with it.
	usedKeys journal.Facts[string] = "gateway key"

	// longestTurn is how much longer a key is kept if no request sees the end of its turn.
	longestTurn = 24 * time.Hour

	secretHeader = "X-Webhook-Secret" //nolint:gosec // A header's name.
	eventStream  = "text/event-stream"
)

func (c *call) webhook() error {
	id, err := c.admit(c.bearer())
	if err != nil {
		return err
	}
	if secret := c.config.ChannelsConfig.Webhook.Secret; secret != "" && !same(config.HashOf(secret), config.HashOf(c.r.Header.Get(secretHeader))) {
		return refuse(http.StatusUnauthorized, "the header %s must hold channels_config.webhook.secret", secretHeader)
	}
	if err := c.findAgent(config.ActiveAgent); err != nil {
		return err
	}
	work, err := c.readWork()
	if err != nil {
		return err
	}
	if work.Key, err = c.keyFor(id, work); err != nil {
		return err
	}
	if strings.Contains(c.r.Header.Get("Accept"), eventStream) {
		c.stream(work)
		return nil
	}
	outcome, err := c.do(c.r.Context(), work, nil)
	if err != nil {
		return err
	}
	if failure := outcome.Failure; failure != nil {
		c.reply(http.StatusInternalServerError, sumUp(outcome, object{"error": failure.GetMessage()}))
	} else {
		c.reply(http.StatusOK, sumUp(outcome, object{"response": outcome.Reply, "usage": usageOf(outcome.Usage), "session": outcome.Conversation}))
	}
	return nil
}

// decode reads a client's JSON. It refuses another encoding, whose letters would silently be lost.
func decode(data []byte, into any) error {
	if !utf8.Valid(data) {
		return errors.New("it is in another encoding")
	}
	return json.Unmarshal(bytes.TrimPrefix(data, []byte("\uFEFF")), into)
}

func (c *call) readWork() (dispatch.Work, error) {
	body, err := c.body(0)
	if err != nil {
		return dispatch.Work{}, err
	}
	var asked struct{ Message, Session string }
	if err := decode(body, &asked); err != nil {
		return dispatch.Work{}, refuse(http.StatusBadRequest, `the body must be JSON in UTF-8, like {"message": "Hello"} (%v)`, err)
	}
	if err := dispatch.Admit(&reefv1.SendRequest{Text: asked.Message, Session: asked.Session}); err != nil {
		return dispatch.Work{}, refuse(http.StatusBadRequest, "%v", err)
	}
	keep := time.Duration(c.config.Gateway.IdempotencyTTLSecs) * time.Second
	return dispatch.Work{Source: Name, Prompt: asked.Message, Conversation: asked.Session, Keep: keep}, nil
}

// keyFor names the work, so that the hub knows a repeat. A client's key is good for one request only.
func (c *call) keyFor(id string, work dispatch.Work) (string, error) {
	given := strings.TrimSpace(c.r.Header.Get("X-Idempotency-Key"))
	if given == "" {
		return rand.Text(), nil
	}
	cfg, _ := c.agent.Current()
	key, request := id+"/"+config.HashOf(given)+"/", config.HashOf(cfg.Qualify(work.Conversation)+"\n"+work.Prompt)
	var refused error
	if err := c.Journal.Update(func(tx *journal.Tx) error {
		switch first, used, err := usedKeys.Get(tx, key); {
		case err != nil:
			return err
		case used && first != request:
			refused = refuse(http.StatusUnprocessableEntity, "this X-Idempotency-Key came with another message before; give each message a key of its own")
			return nil
		case !used: // To forget an old key instead would be to run its repeat.
			if wait := c.newKeys.take(c.config.Gateway.IdempotencyMaxKeys, work.Keep); wait > 0 {
				refused = tooMany(wait, "too many idempotency keys are in use; wait, or raise gateway.idempotency_max_keys")
				return nil
			}
		}
		return usedKeys.Put(tx, key, request, time.Now().Add(longestTurn+work.Keep))
	}); err != nil {
		return "", err
	}
	return key + request, refused
}

// do has the hub do some work. The time of its idempotency key then starts, as that of its outcome has.
func (c *call) do(ctx context.Context, work dispatch.Work, emit func(*reefv1.Event)) (dispatch.Outcome, error) {
	outcome, err := c.agent.Do(ctx, work, emit)
	if key, request := path.Split(work.Key); key != "" && (err == nil || errors.Is(err, dispatch.ErrBusy)) {
		// If this fails, the key is only kept for longer.
		_ = c.Journal.Store(func(tx *journal.Tx) error { return usedKeys.Put(tx, key, request, time.Now().Add(work.Keep)) })
	}
	return outcome, err
}

// sumUp adds to an answer what holds for every outcome.
func sumUp(outcome dispatch.Outcome, answer object) object {
	answer["model"] = outcome.Model
	if outcome.Repeat {
		answer["status"], answer["idempotent"] = "duplicate", true
		if answer["message"] == nil {
			answer["message"] = "This request was handled before, and nothing was done again."
		}
	}
	return answer
}

// stream answers with server-sent events. If the client leaves or falls behind, the work goes on without it.
func (c *call) stream(work dispatch.Work) {
	ctx, leave := context.WithCancel(c.r.Context())
	defer leave()
	out := newBacklog()
	go func() {
		defer out.close()
		switch outcome, err := c.do(ctx, work, out.emit); {
		case ctx.Err() != nil:
		case err != nil:
			out.put(errorFrame(c.explain(err)))
		case outcome.Failure != nil:
			out.put(sumUp(outcome, errorFrame(&refusal{message: outcome.Failure.GetMessage()})))
		default:
			out.put(sumUp(outcome, doneFrame(outcome.Reply, outcome.Conversation, outcome.Usage)))
		}
	}()

	c.w.Header().Set("Content-Type", eventStream)
	c.w.Header().Set("X-Accel-Buffering", "no") // For nginx.
	_ = c.send(nil)                             // The next write fails too.
	_ = out.deliver(func(frames [][]byte) error {
		if len(frames) == 0 {
			return c.send([]byte(":\n"))
		}
		var events []byte
		for _, frame := range frames {
			events = fmt.Appendf(events, "data: %s\n\n", frame)
		}
		return c.send(events)
	})
}
