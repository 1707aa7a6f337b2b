package nextcloud

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/reef/reef/plugins/channel/internal/lazy"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/chatapi"
)

// crowd matches a mention of everyone, of a group or of a team.
var crowd = lazy.Regexp(`\B@((?i:all)(?:[^\w@.'-]|$)|"(?i:all"|(?:federated_)?(?:group|team)/))`)

// Deliver gives no id: Talk tells a bot none.
func (b *bot) Deliver(ctx context.Context, out *reefv1.Outbound) (string, error) {
	token, err := b.roomOf(ctx, out.GetAddress())
	if err != nil {
		return "", err
	} else if files := out.GetAttachments(); len(files) > 0 {
		return "", b.shareFile(ctx, token, files[0], out.GetIdempotencyKey())
	}
	text := crowd().ReplaceAllString(out.GetText(), "＠$1")
	body := object{"message": text, "silent": out.GetSilent(), "referenceId": out.GetIdempotencyKey()}
	if parent, _ := strconv.ParseInt(out.GetAnswers(), 10, 64); parent > 0 {
		body["replyTo"] = parent
		if err := b.send(ctx, token, text, body); !chatapi.Is(err, chatapi.Refused) {
			return "", err
		}
		delete(body, "replyTo") // What it answers may be gone.
	}
	return "", b.send(ctx, token, text, body)
}

// send writes as the bot where that is enabled, and else as the account.
func (b *bot) send(ctx context.Context, token, text string, body object) error {
	r, err := b.rooms.get(ctx, token)
	if err != nil {
		return err
	}
	if b.hook.Secret != "" && (r.Bot || b.AppToken == "") && time.Since(r.Off).Abs() > pause {
		// Talk's 401 is for a wrong secret, and also for a room that is deleted or has the bot switched off.
		if err := b.asBot(ctx, http.MethodPost, token, "/message", text, body); !chatapi.Is(err, chatapi.Auth) || !b.proved.Load() {
			return err
		}
		if _, err := b.rooms.update(ctx, token, (*room).switchOff); err != nil {
			return err
		}
	}
	if b.AppToken == "" {
		return reefv1.Failf(chatapi.Refused, "room %s is gone, or the bot isn't enabled there with the response feature", token)
	}
	return b.asAccount(ctx, talk+"/v1/chat/"+url.PathEscape(token), body, nil)
}

func (b *bot) roomOf(ctx context.Context, to *reefv1.Address) (token string, err error) {
	token, secluded := strings.CutPrefix(to.GetChat(), private)
	if token == "" {
		token, secluded = b.PrivateRooms[to.GetUser()]
	}
	switch {
	case secluded:
		return token, b.stillPrivate(ctx, token)
	case token != "":
		return token, nil
	case b.AppToken == "":
		return "", reefv1.Failf(chatapi.Refused, "%s has no private room: name one in private_rooms, or set app_token", to.GetUser())
	}
	var opened struct{ Token string }
	err = b.asAccount(ctx, talk+"/v4/room", object{"roomType": oneToOne, "invite": to.GetUser()}, &opened)
	return opened.Token, chatapi.Unsent(err)
}

func (b *bot) stillPrivate(ctx context.Context, token string) error {
	r, err := b.rooms.get(ctx, token)
	if r.Shared {
		return reefv1.Failf(chatapi.Refused, "others came into room %s, so it gets nothing private: name a new room in private_rooms", token)
	}
	return err
}
