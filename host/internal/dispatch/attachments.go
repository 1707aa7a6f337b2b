package dispatch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reef/reef/host/internal/agent"
	"github.com/reef/reef/host/internal/clip"
	"github.com/reef/reef/host/internal/policy"
	"github.com/reef/reef/host/internal/supervisor"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/pause"
	"github.com/reef/reef/proto/reefv1"
)

// read turns a chat message into the agent's input. What can't be had of an attachment is told to the model, which tells the person.
func (x *exchange) read(ctx context.Context, in *agent.Input) error {
	m := x.Message
	x.aloud = x.role != policy.Guest && slices.ContainsFunc(m.GetAttachments(), (*reefv1.Attachment).GetVoice)
	if x.Began != 0 { // The history has it, and the files may have been edited since.
		in.Text = m.GetText()
		return nil
	}
	lines := []string{m.GetText()}
	for i, file := range m.GetAttachments() {
		if i == maxAttachments {
			lines = append(lines, fmt.Sprintf("[Only the first %d attachments were taken.]", maxAttachments))
			break
		}
		line, err := x.take(ctx, i, file, in)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		} else if err != nil {
			x.hub.Log.Warn("An attachment wasn't taken", "from", x.From.ID(), "cause", err)
			line = x.dispatcher.unusable(file, err)
		}
		lines = append(lines, line)
	}
	in.Text = cmp.Or(strings.TrimSpace(strings.Join(lines, "\n")), "(See the input.)")
	in.Context = m.GetQuoted()
	if m.GetGroup() {
		in.Text = fmt.Sprintf("%s (%s): %s", clip.Line(m.GetSenderName(), 60), m.GetSender(), in.Text)
	}
	return Admit(&reefv1.SendRequest{Text: in.Text, Context: in.Context})
}

// take gives what stands for an attachment in the message: a voice note's words, or where a file was saved.
func (x *exchange) take(ctx context.Context, n int, file *reefv1.Attachment, in *agent.Input) (string, error) {
	switch {
	case x.role == policy.Guest:
		return "", errors.New("a guest can't send files or voice notes")
	case file.GetVoice():
		words, err := x.transcribe(ctx, file)
		return "[Voice note] " + words, err
	case x.config.Autonomy.Level == policy.ReadOnly && !strings.HasPrefix(file.GetMediaType(), "image/"):
		return "", errUnsaved
	}
	file, err := x.fetch(ctx, file)
	if err != nil {
		return "", err
	}
	return x.encloseOnceItFits(ctx, in, fmt.Sprint(x.name(), n), file)
}

func (x *exchange) fetch(ctx context.Context, file *reefv1.Attachment) (fetched *reefv1.Attachment, err error) {
	if fetched = file; file.GetRef() != "" && file.GetSize() <= manifest.MaxFileSize {
		fetched, err = persist(ctx, x, func() (*reefv1.Attachment, error) {
			line, err := x.hub.Outbox.Line(x.From.Channel)
			if err != nil {
				return nil, err
			}
			return line.Fetch(ctx, file)
		})
	}
	if max(int(file.GetSize()), len(fetched.GetData())) > manifest.MaxFileSize {
		return nil, fmt.Errorf("it is larger than %d MiB", manifest.MaxFileSize>>20)
	}
	return fetched, err
}

// persist makes a call that changes nothing up to three times, while its failures may pass.
func persist[T any](ctx context.Context, x *exchange, call func() (T, error)) (T, error) {
	for failures := 1; ; failures++ {
		result, err := call()
		failure, _ := errors.AsType[*reefv1.Failure](err)
		if _, crashed := errors.AsType[*supervisor.Error](err); !crashed && !failure.Retryable() || failures == 3 {
			return result, err
		}
		if err := pause.For(ctx, max(x.config.Reliability.Backoff(failures), failure.RetryAfter())); err != nil {
			return result, err
		}
	}
}
