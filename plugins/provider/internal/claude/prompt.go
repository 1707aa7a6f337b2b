package claude

import (
	"cmp"
	"errors"
	"net/http"
	"sync"

	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/modelapi"
)

// Prompt is a request in the form that its model accepts.
type Prompt struct {
	Model  Model
	System string
	Tools  []Tool
	Turns  []Turn
	// Cache asks for a mark after the tools and after the system prompt. With those in Turns, that is the four allowed.
	Cache       bool
	Limit       uint32
	Temperature *float64
	Thinking    *Thinking

	by      author
	restart bool
}

// form is what a service's refusals have shown.
type form struct {
	dialect
	// These concern one conversation, and so aren't remembered.
	restart, thinkingRefused, imageRefused bool
}

// dialect is the part of a form that holds for every request to a model.
type dialect struct {
	ceiling                                      uint32
	noTemperature, noThinking, noCache, noSystem bool
}

func newPrompt(req *reefv1.ChatRequest, f form) *Prompt {
	p := &Prompt{Model: Identify(req.GetModel()), Cache: !f.noCache, by: author{req.GetEndpoint().GetProvider(), req.GetModel()}, restart: f.restart}
	messages := req.GetMessages()
	if len(messages) > 0 && messages[0].GetRole() == reefv1.Role_ROLE_SYSTEM && !f.noSystem {
		p.System, messages = modelapi.TextOr(messages[0].GetText(), ""), messages[1:]
	}
	if f.imageRefused {
		messages = withoutEarlierImages(messages)
	}
	thinkingFrom := len(messages)
	if !f.restart {
		thinkingFrom = p.by.lastRestart(messages)
	}
	if p.Turns = layOut(messages, p.by, thinkingFrom); p.Cache {
		markForCache(p.Turns)
	}
	for _, tool := range req.GetTools() {
		p.Tools = append(p.Tools, Tool{tool.GetName(), modelapi.TextOr(tool.GetDescription(), ""), inputSchema(tool.GetParameters())})
	}
	if p.Limit = cmp.Or(req.GetMaxOutputTokens(), p.Model.UsualLimit()); f.ceiling > 0 {
		p.Limit = min(p.Limit, f.ceiling)
	}
	if (req.Reasoning != nil || f.thinkingRefused) && !f.noThinking {
		p.Thinking = p.thinking(req.GetReasoning() && !f.thinkingRefused)
	}
	if req.Temperature != nil && !f.noTemperature && p.Model.takesTemperature(p.Thinking) {
		p.Temperature = new(min(max(req.GetTemperature(), 0), 1))
	}
	return p
}

func (p *Prompt) thinking(wanted bool) *Thinking {
	if !wanted {
		return p.Model.thinkingOff()
	}
	thinking := p.Model.thinkingOn(p.Limit)
	if thinking != nil && thinking.Budget > 0 && beganWithoutThinking(p.Turns) {
		return p.Model.thinkingOff() // With a budget, thinking can't start in the middle of a tool loop.
	}
	return thinking
}

// after is the form that a refusal of the prompt calls for, which is f again if there is none.
func (f form) after(c modelapi.Complaint, sent *Prompt) form {
	if c.Status != http.StatusBadRequest || c.Kind() != reefv1.FailureKind_FAILURE_KIND_UNSPECIFIED {
		return f
	}
	switch ceiling := namedCeiling(c); {
	case ceiling > 0 && ceiling < sent.Limit:
		f.ceiling = ceiling
	case c.Says("temperature") && sent.Temperature != nil:
		f.noTemperature = true
	case c.Says("cache_control", "cachepoint", "prompt caching"):
		f.noCache = true
	case c.Says("image"):
		f.imageRefused = true
	case c.Says("support system messages"):
		f.noSystem = true
	case c.Says("expected `thinking`", "must start with a thinking block", "must be passed back", "reasoning_content is missing"):
		f.thinkingRefused = true
	case c.Says("`thinking` block", "`redacted_thinking` block", "thinking.signature", "reasoning content", "reasoningcontent"):
		f.restart = true
	case c.Says("thinking") && sent.Thinking != nil:
		f.noThinking = true
	}
	return f
}

// namedCeiling is the most output that a complaint says the model allows, or zero.
func namedCeiling(c modelapi.Complaint) uint32 {
	return c.Figure(`max_tokens: \d+ >|exceeds the model limit of`)
}

// Refusal is a service's answer to a request that it didn't begin on, as an error.
type Refusal struct {
	*reefv1.Failure
	Complaint modelapi.Complaint
}

func (r *Refusal) Unwrap() error { return r.Failure }

// Negotiator remembers the form that each model at each address accepts.
type Negotiator struct {
	learned sync.Map
}

// Send offers a prompt, and rewords it for as long as the error is a [Refusal] of a part that can be put another way.
// Each round gives something up, so there are few, and a refused request costs nothing.
func (n *Negotiator) Send(address string, req *reefv1.ChatRequest, offer func(*Prompt) error) (*Prompt, error) {
	key := [2]string{address, req.GetModel()}
	learned, _ := n.learned.Load(key)
	var f form
	f.dialect, _ = learned.(dialect)
	for {
		prompt := newPrompt(req, f)
		err := offer(prompt)
		refusal, refused := errors.AsType[*Refusal](err)
		if !refused {
			if err == nil && f.dialect != (dialect{}) {
				n.learned.Store(key, f.dialect)
			}
			return prompt, err
		}
		next := f.after(refusal.Complaint, prompt)
		if next == f {
			return nil, refusal.Failure
		}
		f = next
	}
}
