package feishu

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/reef/reef/plugins/channel/internal/lazy"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/chatapi"
)

// An id's prefix says what it names.
const personPrefix, messagePrefix = "ou_", "om_"

func (b *bot) Deliver(ctx context.Context, out *reefv1.Outbound) (id string, err error) {
	if id = out.GetReplaces(); id != "" {
		return id, b.call(ctx, chatapi.Request{Method: http.MethodPatch, URL: messagePath(id), Body: object{"content": encode(card(out))}}, nil)
	}
	kind, content := "post", post(out)
	if files := out.GetAttachments(); len(files) > 0 {
		if kind, content, err = b.upload(ctx, files[0]); err != nil {
			return "", err
		}
	} else if out.GetDraft() || len(out.GetButtons()) > 0 { // Only a card can be edited any number of times.
		kind, content = "interactive", card(out)
	}
	if id, err = b.send(ctx, out, outgoing{Type: kind, Content: encode(content), UUID: out.GetIdempotencyKey()}); err == nil {
		b.sent.Add(id, nil)
	}
	return id, err
}

type outgoing struct {
	Type     string `json:"msg_type"`
	Content  string `json:"content"`
	UUID     string `json:"uuid,omitempty"`
	To       string `json:"receive_id,omitempty"`
	InThread bool   `json:"reply_in_thread,omitempty"`
}

func (b *bot) send(ctx context.Context, out *reefv1.Outbound, body outgoing) (string, error) {
	var sent struct {
		ID string `json:"message_id"`
	}
	thread := out.GetAddress().GetThread()
	if parent := cmp.Or(thread, out.GetAnswers()); strings.HasPrefix(parent, messagePrefix) {
		reply := body
		reply.InThread = thread != ""
		err := b.call(ctx, chatapi.Request{URL: messagePath(parent) + "/reply", Body: reply}, &sent)
		// Many codes say that a message can't be replied to. If the fault is another, it shows again below.
		if !chatapi.Is(err, chatapi.NotFound) && !chatapi.Is(err, chatapi.Refused) {
			return sent.ID, err
		}
	}
	idType := "chat_id"
	if body.To = recipient(out); strings.HasPrefix(body.To, personPrefix) {
		idType = "open_id"
	}
	err := b.call(ctx, chatapi.Request{URL: messagesPath + "?receive_id_type=" + idType, Body: body}, &sent)
	return sent.ID, err
}

func recipient(out *reefv1.Outbound) string {
	return cmp.Or(out.GetAddress().GetChat(), out.GetAddress().GetUser())
}

func encode(content any) string {
	text, _ := json.Marshal(content) // It holds only strings, booleans and collections of them.
	return string(text)
}

func post(out *reefv1.Outbound) object {
	text := object{"tag": "md", "text": defuse(out.GetText())}
	if out.GetPlain() {
		text["tag"] = "text"
	}
	return object{"zh_cn": object{"content": [][]object{{text}}}}
}

func card(out *reefv1.Outbound) object {
	text := defuse(out.GetText())
	elements := []object{{"tag": "markdown", "content": text}}
	if out.GetPlain() {
		elements[0] = object{"tag": "div", "text": plainText(text)}
	}
	for _, button := range out.GetButtons() {
		value := buttonValue{button.GetValue(), strings.HasPrefix(recipient(out), personPrefix), out.GetAddress().GetThread()}
		elements = append(elements, object{"tag": "button", "text": plainText(button.GetLabel()), "behaviors": []object{{"type": "callback", "value": value}}})
	}
	return object{
		"schema": "2.0",
		"config": object{"update_multi": true, "enable_forward": len(out.GetButtons()) == 0},
		"body":   object{"elements": elements},
	}
}

func plainText(text string) object { return object{"tag": "plain_text", "content": text} }

var personTag = lazy.Regexp(`(?i)<(\s*(?:at|person)\b)`)

// defuse breaks the tags that ping or show a person with a space of no width. An entity would show as such within code.
func defuse(text string) string { return personTag().ReplaceAllString(text, "<\u200B$1") }
