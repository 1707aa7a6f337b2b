package dingtalk

import (
	"cmp"
	"context"
	"crypto/rand"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/reef/reef/proto/pause"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/chatapi"
)

const (
	createCard = "/v1.0/card/instances/createAndDeliver"
	streamCard = "/v1.0/card/streaming"
	// cardPatience is how long a card waits for its next edit. It lets a turn that a restart resumes go on in the same card.
	cardPatience = 5 * time.Minute
	// cardPause keeps wrong settings from leaving an empty card at every reply.
	cardPause = 10 * time.Minute
)

// cards shows messages as AI cards. One is made empty, is streamed to, and shows as being written until it is finalized.
type cards struct {
	api                  *api
	log                  hclog.Logger
	notes                chatapi.Notes[card]
	robot, template, key string

	// sweeping keeps an old text from landing on top of an edit.
	sweeping sync.RWMutex
	// pausedUntil is in Unix seconds.
	pausedUntil atomic.Int64
}

// card is the note of one that can still be edited.
type card struct {
	Text   string
	Edited time.Time
	Final  bool
}

func (c *cards) show(ctx context.Context, to place, out *reefv1.Outbound) (string, error) {
	c.sweeping.RLock()
	defer c.sweeping.RUnlock()
	// Named by the key, the card that a failed try left empty is filled by the next.
	id := cmp.Or(out.GetReplaces(), out.GetIdempotencyKey(), rand.Text())
	_, exists := c.notes.Get(ctx, id)
	if !exists && out.GetReplaces() != "" {
		return "", c.api.Fail(chatapi.NotFound, "has closed that card", "")
	} else if !exists {
		if err := c.create(ctx, to, id, out.GetSilent()); err != nil {
			return "", err
		}
	}
	state := card{Text: markdown(out.GetText()), Edited: time.Now(), Final: !out.GetDraft()}
	err := c.stream(ctx, id, state)
	if err == nil {
		c.note(ctx, id, state)
	} else if !exists && out.GetDraft() {
		return id, nil // The card is in the chat, so the next draft must go to it.
	}
	return id, err
}

func (c *cards) create(ctx context.Context, to place, id string, silent bool) error {
	if to.hidden() || time.Now().Unix() < c.pausedUntil.Load() {
		return c.api.Fail(chatapi.Refused, "can't show a card here for now", "")
	}
	space, model, delivery := "IM_ROBOT", "imRobot", object{"robotCode": c.robot, "spaceType": "IM_ROBOT"}
	if to.group {
		space, model, delivery = "IM_GROUP", "imGroup", object{"robotCode": c.robot}
	}
	type outcome struct {
		Success  bool
		ErrorMsg string
	}
	var made struct {
		Result struct{ DeliverResults []outcome }
	}
	err := c.api.call(ctx, http.MethodPost, createCard, object{
		"cardTemplateId": c.template, "outTrackId": id, "callbackType": "STREAM", "userIdType": 1,
		"cardData":                 object{"cardParamMap": object{c.key: ""}},
		"openSpaceId":              "dtv1.card//" + space + "." + to.id,
		model + "OpenSpaceModel":   object{"supportForward": true, "notification": object{"notificationOff": silent}},
		model + "OpenDeliverModel": delivery,
	}, &made)
	for _, result := range made.Result.DeliverResults {
		if !result.Success {
			err = c.api.Fail(chatapi.Refused, "didn't deliver the card", result.ErrorMsg)
		}
	}
	switch code := chatapi.CodeOf[string](err); {
	case err == nil:
		c.note(ctx, id, card{Edited: time.Now()})
	case code == codeWrongIP: // A session webhook works from any address.
		return c.pause("the app's server IPs", err)
	case chatapi.Final(err) && code != "param.userIdNotExist":
		return c.pause("card_template_id, robot_code and the permission Card.Instance.Write", err)
	}
	return err
}

func (c *cards) stream(ctx context.Context, id string, state card) error {
	err := c.api.call(ctx, http.MethodPut, streamCard, object{
		"outTrackId": id, "guid": rand.Text(), "key": c.key, "content": cmp.Or(state.Text, "…"),
		"isFull": true, "isFinalize": state.Final, "isError": false,
	}, nil)
	switch chatapi.CodeOf[string](err) {
	case "unknownError", codeDenied: // The first is all that DingTalk says of a variable that the template lacks.
		return c.pause("card_template_key and the permission Card.Streaming.Write", err)
	case codeWrongIP:
		return c.pause("the app's server IPs", err)
	}
	return chatapi.Unsent(err) // Streaming the same text twice shows it once.
}

// pause gives a refusal, so that the message is sent in another way.
func (c *cards) pause(suspects string, cause error) error {
	c.pausedUntil.Store(time.Now().Add(cardPause).Unix())
	c.log.Warn("A card was refused, so Markdown is sent for a while; check "+suspects, "cause", cause)
	return reefv1.Failf(chatapi.Refused, "%s", cause)
}

func (c *cards) note(ctx context.Context, id string, state card) {
	if err := c.notes.Put(ctx, id, state); err != nil {
		c.log.Warn("A card can't be remembered", "cause", err)
	}
}

// watch finalizes the cards that a restart or a stopped turn left open, until the context ends.
func (c *cards) watch(ctx context.Context) {
	for {
		c.sweep(ctx)
		if pause.For(ctx, time.Minute) != nil {
			return
		}
	}
}

func (c *cards) sweep(ctx context.Context) {
	c.sweeping.Lock()
	defer c.sweeping.Unlock()
	err := c.notes.Sweep(ctx, func(id string, state card) bool {
		if idle := time.Since(state.Edited) > cardPatience; !idle || state.Final {
			return idle
		}
		err := c.stream(ctx, id, card{Text: state.Text, Final: true})
		return err == nil || chatapi.Final(err)
	})
	if err != nil {
		c.log.Warn("Old cards can't be forgotten", "cause", err)
	}
}
