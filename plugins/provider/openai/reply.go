package openai

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tmaxmax/go-sse"

	"github.com/reef/reef/plugins/provider/internal/relay"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/modelapi"
)

const (
	// A reply of 128,000 tokens is about half a megabyte. Fragments count with their framing.
	maxEvent = 4 << 20
	maxReply = 16 << 20
	maxCalls = 1024

	// The host hears of pieces that it isn't shown after this long, or this many bytes.
	aliveEvery = 100 * time.Millisecond
	aliveBytes = 256
)

// reply gathers one answer, and passes it on as it arrives.
type reply struct {
	from    *target
	out     relay.Sink
	noCalls bool

	content                     thinkFilter
	reasoningContent, reasoning strings.Builder
	details                     details
	extra                       json.RawMessage
	calls                       calls
	output                      output
	usage                       *reefv1.Usage
	finish                      string

	begun      bool
	size       int
	lastAlive  time.Time
	unreported int
}

// read goes by the body's first character, since servers mislabel both streams and plain replies.
func (r *reply) read(body io.Reader) error {
	buffered := bufio.NewReader(body)
	first, err := buffered.ReadByte()
	for err == nil && strings.IndexByte(spaces, first) >= 0 {
		first, err = buffered.ReadByte()
	}
	if err != nil {
		return r.from.BrokeOff(err)
	}
	_ = buffered.UnreadByte()
	if first != '{' && first != '[' && first != '<' {
		return r.readEvents(buffered)
	}
	whole, err := r.from.ReadAll(buffered, maxEvent)
	switch {
	case err != nil:
		return err
	case first == '<':
		return r.from.Fail(notFound, "answered with something other than a chat reply", modelapi.Describe(whole))
	}
	if err := r.take(whole); err != nil || r.begun {
		return err
	}
	if complaint := modelapi.ParseComplaint(http.StatusOK, whole); complaint.Kind() != interrupted {
		return r.from.Refused(complaint)
	}
	return r.from.Fail(notFound, "answered with something other than a chat reply", modelapi.Describe(whole))
}

func (r *reply) readEvents(body io.Reader) error {
	var broken error
	// Some servers leave out the blank line that ends the last event.
	for event, err := range sse.Read(io.MultiReader(body, strings.NewReader("\n\n")), &sse.ReadConfig{MaxEventSize: maxEvent}) {
		switch data := strings.TrimSpace(event.Data); {
		case errors.Is(err, bufio.ErrTooLong):
			return r.from.TooLarge()
		case err != nil:
			broken = err
		case event.Type == "error":
			return r.from.Refused(modelapi.ParseComplaint(http.StatusOK, data))
		case data == "[DONE]" && r.begun && !r.from.responses:
			return nil
		case data == "[DONE]":
			return r.from.BrokeOff(nil)
		case data != "" && event.Type != "ping":
			if err := r.take(data); err != nil || r.from.responses && r.finish != "" { // That API has no [DONE].
				return err
			}
		}
	}
	if r.finish == "" {
		return r.from.BrokeOff(broken)
	}
	return nil
}

// take adds a chunk of a stream, or a whole reply.
func (r *reply) take(data string) error {
	chunk, ok := modelapi.ParseJSON(data)
	if !ok {
		return r.from.Fail(interrupted, "sent a reply that is not valid JSON", "")
	}
	take := r.takeChunk
	if r.from.responses {
		take = r.takeEvent
	}
	if err := take(chunk); err != nil {
		return err
	}
	if r.size > maxReply || len(r.calls) > maxCalls {
		return r.from.TooLarge()
	}
	return nil
}

func (r *reply) takeChunk(chunk gjson.Result) error {
	choice := chunk.Get("choices.0")
	for _, holder := range []gjson.Result{chunk, choice} {
		if failure := holder.Get("error"); failure.IsObject() || failure.Str != "" || holder.Get("object").Str == "error" {
			return r.from.Refused(modelapi.ParseComplaint(http.StatusOK, holder.Raw))
		}
		if usage := holder.Get("usage"); usage.IsObject() {
			r.takeUsage(usage)
		}
	}
	r.begun = r.begun || choice.IsObject()
	if delta := choice.Get("delta"); delta.IsObject() && delta.Raw != "{}" {
		r.takeMessage(delta, r.calls.add)
	} else if r.size == 0 { // A few servers end a stream by repeating all of it.
		r.takeMessage(choice.Get("message"), r.calls.open)
	}
	if finish := choice.Get("finish_reason").Str; finish != "" {
		r.finish = finish
		r.takeUsage(chunk.Get("x_groq.usage"))
	}
	return nil
}

func (r *reply) takeMessage(message gjson.Result, takeCall func(fragment)) {
	r.takeReasoning(message)
	content := message.Get("content")
	r.takeText(cmp.Or(content.Str, message.Get("refusal").Str))
	for _, part := range list(content) { // Mistral's reasoning models answer in parts.
		thought := part.Get("thinking.0.text").Str
		r.size += len(thought)
		r.pass(thought, "")
		r.takeText(part.Get("text").Str)
	}
	if extra := rawObject(message.Get("extra_content")); extra != nil {
		r.extra = extra
	}
	for _, entry := range list(message.Get("tool_calls")) {
		if len(r.calls) <= maxCalls {
			f := parseFragment(entry)
			takeCall(f)
			r.unshown(entry, len(f.name)+len(f.arguments))
		}
	}
}

// takeReasoning keeps each of the three spellings, and shows one: a service may send the same words in several.
func (r *reply) takeReasoning(message gjson.Result) {
	content, plain := message.Get("reasoning_content").Str, message.Get("reasoning").Str
	r.reasoningContent.WriteString(content)
	r.reasoning.WriteString(plain)
	r.size += len(content) + len(plain)
	var detailed strings.Builder
	for _, entry := range list(message.Get("reasoning_details")) {
		detailed.WriteString(r.details.add(entry))
		r.unshown(entry, 0)
	}
	r.pass(cmp.Or(content, plain, detailed.String()), "")
}

func (r *reply) takeText(piece string) {
	r.size += len(piece)
	r.pass(r.content.add(piece))
}

func (r *reply) pass(reasoning, text string) {
	if reasoning != "" {
		r.out.Reasoning(reasoning)
	}
	if text != "" {
		r.out.Text(text)
	}
}

// unshown accounts for a piece that the host sees only at the end, of which the model wrote so many new bytes.
func (r *reply) unshown(piece gjson.Result, written int) {
	r.size += len(piece.Raw)
	if r.unreported += written; r.unreported >= aliveBytes || time.Since(r.lastAlive) >= aliveEvery {
		r.out.Alive(r.unreported)
		r.lastAlive, r.unreported = time.Now(), 0
	}
}

func (r *reply) completion() (*reefv1.Completion, error) {
	r.pass(r.content.flush())
	think, text := r.content.split()
	if r.noCalls { // Some servers ignore tool_choice.
		r.calls = nil
	}
	empty := text == "" && len(r.calls) == 0
	done := &reefv1.Completion{Usage: r.usage, Message: &reefv1.Message{Role: reefv1.Role_ROLE_ASSISTANT, Text: text}}
	switch r.finish {
	case "error", "network_error", "insufficient_system_resource", "abort":
		return nil, r.from.Fail(interrupted, "gave up on its reply", r.finish)
	case "model_context_window_exceeded":
		if empty {
			return nil, r.from.Fail(overflow, "found the request too long for the model", "")
		}
		done.Truncated = true
	case "content_filter", "sensitive":
		if empty {
			return nil, r.from.Fail(permanent, "withheld its reply", r.finish)
		}
		done.Truncated = true
	case "length", "model_length", "max_tokens", "incomplete":
		done.Truncated = true
	}
	for _, c := range r.calls {
		arguments := c.arguments.String()
		if modelapi.Blank(arguments) && !done.Truncated {
			arguments = "{}"
		}
		done.Message.ToolCalls = append(done.Message.ToolCalls, &reefv1.ToolCall{Id: c.id, Name: c.name, Arguments: arguments})
	}
	done.Message.Opaque = r.opaque(think).encode(r.from.preset.ID)
	return done, nil
}

func (r *reply) opaque(think string) opaque {
	kept := opaque{echo: echo{ReasoningContent: r.reasoningContent.String(), ReasoningDetails: r.details.encode(), ExtraContent: r.extra}, Steps: r.output.steps}
	if kept.ReasoningDetails == nil { // They hold the same words.
		kept.Reasoning = r.reasoning.String()
	}
	for i, c := range r.calls {
		kept.Think = think
		if c.extra != nil {
			kept.Calls = append(kept.Calls, make([]echo, i+1-len(kept.Calls))...)
			kept.Calls[i].ExtraContent = c.extra
		}
	}
	return kept
}

// list is empty for anything but an array. gjson would make a list of one.
func list(value gjson.Result) []gjson.Result {
	if !value.IsArray() {
		return nil
	}
	return value.Array()
}
