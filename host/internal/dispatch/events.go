package dispatch

import (
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/reef/reef/host/internal/chat"
	"github.com/reef/reef/host/internal/outbox"
	"github.com/reef/reef/host/internal/policy"
	"github.com/reef/reef/proto/reefv1"
)

// observe gets a turn's events, one at a time.
func (x *exchange) observe(event *reefv1.Event) {
	if x.watch != nil {
		x.watch(event)
	}
	x.live.observe(event)
	x.overdue.observe(event)
	switch {
	case event.GetNotice() != nil:
		x.notify(event.GetNotice().GetText())
	case event.GetFile() != nil && x.To != chat.Place{}:
		letter := x.letter("file "+event.GetFile().GetRef(), "")
		letter.File, event.GetFile().Ref = event.GetFile(), ""
		x.post(letter)
	case event.GetApproval() != nil && x.Request != nil: // Its client puts the question.
		x.setQuestion(question{id: event.GetApproval().GetId()})
	case event.GetApproval() != nil:
		x.putQuestion(event.GetApproval())
	case event.GetSettled() != "":
		x.withdrawQuestion()
	}
}

func (x *exchange) post(letters ...outbox.Letter) {
	if err := x.hub.Outbox.Post(letters...); err != nil {
		x.hub.Log.Error("A message can't be stored", "cause", err)
	}
}

// notify tells a chat the same thing at most once an hour, and a guest nothing of the owner's setup.
func (x *exchange) notify(text string) {
	x.hub.Log.Info(text, "source", x.Source)
	if x.To.Channel == "" || x.Hush != "" || x.role == policy.Guest {
		return
	}
	key := fmt.Sprintf("notice\n%s\n%d\n%x", x.To, time.Now().Unix()/3600, sha256.Sum256([]byte(text)))
	x.post(outbox.Letter{Key: key, To: x.To, Text: "ℹ️ " + ownWords(text)})
}
