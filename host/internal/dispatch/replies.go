package dispatch

import (
	"errors"
	"strings"

	"github.com/reef/reef/host/internal/chat"
	"github.com/reef/reef/host/internal/markup"
	"github.com/reef/reef/host/internal/outbox"
	"github.com/reef/reef/host/internal/policy"
)

// letter is one for the task's chat. name tells it from the task's others.
func (x *exchange) letter(name, text string) outbox.Letter {
	letter := outbox.Letter{Key: x.name() + name, To: x.To, Text: text}
	if x.To.Group && x.Message.GetButton() == "" {
		letter.Answers = x.Message.GetId()
	}
	return letter
}

// replies are what the chat gets of the outcome.
func (x *exchange) replies(err error) []outbox.Letter {
	text := Without(x.Hush, x.outcome.Reply)
	_, notAllowed := errors.AsType[notAllowedError](err)
	switch {
	case x.To == chat.Place{} || notAllowed:
		return nil
	case errors.Is(err, ErrStopped) || errors.Is(err, errInterrupted) || x.Hush != "" && (err != nil || text == ""):
		text = ""
	case err != nil && x.role == policy.Guest && !errors.Is(err, errTimedOut):
		text = "⚠️ I couldn't answer that. Please try again later."
	case err != nil && x.Command != "":
		text = "⚠️ A scheduled command failed:\n" + markup.Literal(x.outcome.Failure.GetMessage())
	case err != nil:
		text = "⚠️ " + ownWords(x.outcome.Failure.GetMessage())
	case x.Command != "":
		text = markup.Literal(text)
	}
	return x.live.finish(x.letter("reply", text))
}

// Without takes a word off either end of a reply, as models really write it: in bold, or with a full stop.
func Without(word, reply string) string {
	const marks = " \t\r\n*_`.!"
	if word == "" {
		return reply
	}
	if rest, found := strings.CutSuffix(strings.TrimRight(reply, marks), word); found {
		reply = strings.TrimRight(rest, " \t\r\n*_`")
	}
	if rest, found := strings.CutPrefix(strings.TrimLeft(reply, marks), word); found {
		reply = strings.TrimLeft(rest, marks)
	}
	return reply
}

// ownWords shows one of Reef's own messages as it is, with the commands in it as code.
func ownWords(text string) string {
	text = strings.Join(strings.Fields(text), " ")
	pieces := strings.Split(text, "`")
	if len(pieces)%2 == 0 || strings.Contains(text, "``") {
		return markup.Escape(text)
	}
	for i := 0; i < len(pieces); i += 2 {
		words := strings.TrimSpace(pieces[i])
		pieces[i] = strings.Replace(pieces[i], words, markup.Escape(words), 1)
	}
	return strings.Join(pieces, "`")
}
