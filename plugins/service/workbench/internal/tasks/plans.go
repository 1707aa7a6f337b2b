package tasks

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/reef/reef/plugins/internal/clip"
	"github.com/reef/reef/plugins/internal/codinglink"
	"github.com/reef/reef/plugins/service/workbench/internal/bench"
	"github.com/reef/reef/plugins/service/workbench/internal/store"
)

// maxShown is the most that an owner is asked to read in a chat app. Nothing is approved that was cut.
const maxShown = 16 << 10

// plan is an action, described exactly. What a model wrote comes last, so that it can't pose as the lines before it.
type plan struct {
	description string
	do          func() (string, error)
}

func (t *Tasks) heading(session bench.Session) string {
	return fmt.Sprintf("Runtime: %s\nFolder: %q", t.Runtimes.Name(session.Runtime), session.Dir)
}

func checkText(text string) error {
	if strings.TrimSpace(text) == "" || len(text) > maxShown {
		return fmt.Errorf("the text must not be empty, nor longer than %d KiB; name a file in the folder for more", maxShown>>10)
	}
	return nil
}

func (t *Tasks) planStart(ctx context.Context, user bench.User, asked codinglink.Request) (p plan, err error) {
	if err := checkText(asked.Text); err != nil {
		return p, err
	}
	session := bench.Session{Kind: bench.Chat, Runtime: asked.Runtime}
	if session.Dir, err = t.Sessions.Locate(ctx, user, asked.Folder); err != nil {
		return p, err
	}
	place, err := t.Places.Place(ctx, user, "")
	if err == nil {
		_, err = t.Runtimes.Launch(ctx, user, place, session)
	}
	return plan{fmt.Sprintf("Start a coding task.\n%s\nTask:\n%s", t.heading(session), asked.Text), func() (string, error) {
		created, err := t.Sessions.Create(ctx, user, session)
		if err != nil {
			return "", err
		}
		t.Sessions.Suggest(created, asked.Text)
		return t.say(ctx, user, created, asked.Text)
	}}, err
}

func (t *Tasks) planSay(ctx context.Context, user bench.User, asked codinglink.Request) (plan, error) {
	session, err := t.task(ctx, user, asked.Task)
	if err != nil {
		return plan{}, err
	} else if state := t.Chats.State(session.ID); state == bench.Working || state == bench.Waiting {
		return plan{}, fmt.Errorf("that task is still %s; send this once it has ended", state)
	}
	return plan{fmt.Sprintf("Go on with the coding task %q.\n%s\nMessage:\n%s", session.Name, t.heading(session), asked.Text), func() (string, error) {
		return t.say(ctx, user, session, asked.Text)
	}}, checkText(asked.Text)
}

// say starts the chat again if it has ended, as it may have even since it was created.
func (t *Tasks) say(ctx context.Context, user bench.User, session bench.Session, text string) (string, error) {
	if err := t.owe(ctx, session); err != nil {
		return "", err
	}
	err := t.Chats.Say(ctx, session, text)
	if err == nil {
		err = t.Sessions.Start(ctx, user, session)
	}
	if err != nil {
		t.update(session, "UPDATE tasks SET owed = false, result = ?2 WHERE session = ?1", "Its last message wasn't sent.")
		return "", errors.Join(fmt.Errorf("task %s didn't get the message: %w", session.ID, err), t.Chats.Unsay(context.WithoutCancel(ctx), session))
	}
	return fmt.Sprintf("Task %s is under way, at %s. The owner gets a message when it ends or asks, so don't wait for it.", session.ID, t.link(session)), nil
}

func (t *Tasks) planAnswer(ctx context.Context, user bench.User, asked codinglink.Request) (plan, error) {
	session, err := t.task(ctx, user, asked.Task)
	if err != nil {
		return plan{}, err
	}
	open := t.Chats.Questions(session.ID)
	i := slices.IndexFunc(open, func(q bench.Question) bool { return q.ID == asked.Question })
	if i < 0 {
		return plan{}, errors.New("that question isn't open; coding_status lists those that are")
	}
	question, request := open[i], spell(open[i].Tool)
	verb, kind := "Refuse", "reject_once"
	if asked.Allow {
		verb, kind = "Allow, this once,", "allow_once"
	} else {
		request = clip.Shorten(request, maxReported)
	}
	j := slices.IndexFunc(question.Options, func(o bench.Option) bool { return o.Kind == kind })
	if j < 0 || len(request) > maxShown {
		return plan{}, fmt.Errorf("that question is too long to show here, or lacks that answer; the owner can answer it at %s", t.link(session))
	}
	return plan{fmt.Sprintf("%s what the coding task %q asks for.\n%s\nIt asks:\n%s", verb, session.Name, t.heading(session), request), func() (string, error) {
		return "The task has the answer.", t.Chats.Answer(session.ID, question.ID, question.Options[j].ID)
	}}, nil
}

// spell is all that a runtime has said of a call.
func spell(call bench.ToolCall) string {
	parts := []string{call.Title}
	var input map[string]json.RawMessage
	if json.Unmarshal([]byte(call.Input), &input) != nil {
		parts = append(parts, call.Input)
	}
	for _, name := range slices.Sorted(maps.Keys(input)) {
		value := string(input[name])
		_ = json.Unmarshal(input[name], &value) // What isn't a string stays JSON.
		parts = append(parts, name+": "+value)
	}
	return strings.Join(slices.DeleteFunc(append(parts, call.Output, call.Diff), func(part string) bool { return part == "" }), "\n")
}

// task finds only a chat that the agent has started: the installer's others are none of its business.
func (t *Tasks) task(ctx context.Context, user bench.User, id string) (bench.Session, error) {
	found, err := store.Column[string](ctx, t.DB, "SELECT session FROM tasks WHERE session = ?", id)
	if err != nil {
		return bench.Session{}, err
	} else if len(found) == 0 {
		return bench.Session{}, errors.New("there is no such task; coding_status lists them")
	}
	return t.Sessions.Get(ctx, user.ID, id)
}

func (t *Tasks) link(session bench.Session) string { return t.URL + "/#/session?id=" + session.ID }
