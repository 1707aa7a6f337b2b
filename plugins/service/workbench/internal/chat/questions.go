package chat

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/coder/acp-go-sdk"

	"github.com/reef/reef/plugins/service/workbench/internal/bench"
)

const (
	maxQuestions = 32
	maxOptions   = 16
)

// question lives only in memory, so nothing in the archive can pose as one.
type question struct {
	bench.Question
	answer chan bench.Option
}

// ask waits for the owner's answer. There is none if the runtime takes the question back, or its turn ends.
func (a *agent) ask(ctx context.Context, request acp.RequestPermissionRequest) (bench.Option, bool) {
	q, wanted := a.pose(request)
	if q == nil {
		return bench.Option{}, false
	}
	select {
	case option := <-q.answer:
		return option, true
	case <-ctx.Done():
	case <-wanted.Done():
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.settle(q) { // It was answered meanwhile.
		return <-q.answer, true
	}
	return bench.Option{}, false
}

func (a *agent) pose(request acp.RequestPermissionRequest) (*question, context.Context) {
	a.mu.Lock()
	defer a.mu.Unlock()
	wanted := a.life
	if a.turn != nil {
		wanted = a.turn.wanted
	}
	if wanted.Err() != nil || len(request.Options) == 0 || len(a.questions) >= maxQuestions {
		return nil, nil
	}
	if a.tools[request.ToolCall.ToolCallId] == nil { // Qwen tells of a call in no other way before it has ended.
		a.useTool(request.ToolCall)
	}
	q := &question{bench.Question{ID: strings.ToLower(rand.Text()[:10]), Tool: changed(a.tools[request.ToolCall.ToolCallId].ToolCall, request.ToolCall)}, make(chan bench.Option, 1)}
	for _, option := range request.Options[:min(len(request.Options), maxOptions)] {
		q.Options = append(q.Options, bench.Option{ID: string(option.OptionId), Name: clip(option.Name, 300), Kind: string(option.Kind)})
	}
	// A lasting yes would outlive this chat in the runtime's own settings, so only the owner gives one.
	if once := slices.IndexFunc(q.Options, func(o bench.Option) bool { return o.Kind == string(acp.PermissionOptionKindAllowOnce) }); a.session.Bypass && once >= 0 {
		q.answer <- q.Options[once]
		return q, wanted
	}
	a.questions = append(a.questions, q)
	a.announce()
	if a.turn != nil && a.turn.watched || slices.ContainsFunc(a.queue, watched) {
		a.chats.listener(a.session, bench.News{Question: &q.Question})
	}
	return q, wanted
}

// formOf spells the questions that Qwen puts to the user in the guise of a request for permission. Any other request has none.
func formOf(request json.RawMessage) string {
	var asked struct {
		ToolCall struct {
			Meta struct {
				QwenQuestions []struct {
					Question string
					Options  []struct{ Label, Description string }
				}
			} `json:"_meta"`
		}
	}
	_ = json.Unmarshal(request, &asked) // Another runtime's _meta may be anything.
	var form strings.Builder
	for _, q := range asked.ToolCall.Meta.QwenQuestions {
		form.WriteString("\n\n" + q.Question)
		for _, option := range q.Options {
			form.WriteString("\n- " + option.Label + ": " + option.Description)
		}
	}
	return clip(form.String(), 2*maxReply)
}

// askInText shows a form as part of the reply, since a permission's answer can't fill it in.
func (a *agent) askInText(form string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.log.stream(kindText, form+"\n\nAnswer in your next message.")
	if a.turn != nil {
		a.turn.form = form
	}
}

// settle reports whether the question was still open.
func (a *agent) settle(q *question) bool {
	i := slices.Index(a.questions, q)
	if i >= 0 {
		a.questions = slices.Delete(a.questions, i, i+1)
		a.announce()
	}
	return i >= 0
}

func (a *agent) openQuestions() []bench.Question {
	all := make([]bench.Question, len(a.questions))
	for i, q := range a.questions {
		all[i] = q.Question
	}
	return all
}

// Questions are a chat's open ones.
func (cs *Chats) Questions(id string) (all []bench.Question) {
	cs.peek(id, func(a *agent) { all = a.openQuestions() })
	return all
}

// Answer settles a question with one of its options.
func (cs *Chats) Answer(id, questionID, optionID string) error {
	var err error = bench.Refuse(http.StatusConflict, "conflict", "that question is no longer open")
	cs.peek(id, func(a *agent) {
		if i := slices.IndexFunc(a.questions, func(q *question) bool { return q.ID == questionID }); i >= 0 && a.life.Err() == nil {
			err = a.reply(a.questions[i], optionID)
		}
	})
	return err
}

func (a *agent) reply(q *question, optionID string) error {
	i := slices.IndexFunc(q.Options, func(o bench.Option) bool { return o.ID == optionID })
	if i < 0 {
		return bench.Refuse(http.StatusBadRequest, "validation", "that question has no such answer")
	}
	a.log.add(event{Kind: kindAnswer, Text: q.Options[i].Name})
	a.settle(q)
	q.answer <- q.Options[i]
	return nil
}
