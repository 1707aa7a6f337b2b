package dispatch

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/reef/reef/host/internal/outbox"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/reefv1"
)

const voiceTimeout = 2 * time.Minute

// voice is the enabled service with a role, or nil.
func (x *exchange) voice(role manifest.Role) reefv1.VoiceClient {
	a := x.dispatcher.Agent
	for p := range x.config.SwitchedOn(a.Catalog, role) {
		return reefv1.NewVoiceClient(a.Plugins.Conn(p))
	}
	return nil
}

func (x *exchange) transcribe(ctx context.Context, note *reefv1.Attachment) (string, error) {
	transcriber := x.voice(manifest.Transcriber)
	if transcriber == nil {
		return "", errors.New("it is a voice note, and transcription is off; the owner can run `host config set transcription.enabled true`")
	}
	if err := x.clearVoice("(transcription)"); err != nil {
		return "", err
	}
	note, err := x.fetch(ctx, note)
	if err != nil {
		return "", err
	}
	speech, err := persist(ctx, x, func() (*reefv1.Speech, error) {
		ctx, cancel := context.WithTimeout(ctx, voiceTimeout)
		defer cancel()
		return transcriber.Transcribe(ctx, note)
	})
	if err == nil && strings.TrimSpace(speech.GetText()) == "" {
		err = errors.New("no speech was heard in it")
	}
	return speech.GetText(), err
}

func (x *exchange) clearVoice(name string) error {
	return x.dispatcher.Agent.Gate.ClearUnpriced(x.caller(x.To.String()), name)
}

// speak adds the reply as a voice note, if a speaker is enabled. The text is sent meanwhile, and stands if that fails.
func (x *exchange) speak(ctx context.Context, letters []outbox.Letter) []outbox.Letter {
	speaker := x.voice(manifest.Speaker)
	if line, err := x.hub.Outbox.Line(x.To.Channel); speaker == nil || err != nil || !line.Terms.Files {
		return letters
	}
	x.post(letters...)
	ctx, cancel := context.WithTimeout(ctx, voiceTimeout)
	defer cancel()
	spoken, err := x.letter("spoken", ""), x.clearVoice("(speech)")
	if err == nil {
		spoken.File, err = speaker.Speak(ctx, &reefv1.Speech{Text: x.outcome.Reply})
	}
	if err != nil {
		x.notify(x.dispatcher.mask("The reply couldn't be read aloud: " + err.Error()))
		return letters
	}
	return append(letters, spoken)
}
