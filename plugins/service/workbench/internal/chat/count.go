package chat

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/coder/acp-go-sdk"
)

// No turn takes more than these, and sums of them can't overflow.
const (
	maxTokens = 1e12
	maxUSD    = 1e9
)

// tokens is ACP's usage, in which each count may be missing.
type tokens struct {
	InputTokens, OutputTokens, CachedReadTokens, CachedWriteTokens, ThoughtTokens, TotalTokens *int64
}

func add[N int64 | float64](sum **N, more *N, most N) {
	if more != nil && *more >= 0 && *more <= most {
		*sum = new(*cmp.Or(*sum, new(N)) + *more)
	}
}

func (t *turn) addTokens(u tokens) {
	if u.TotalTokens == nil {
		for _, part := range []*int64{u.InputTokens, u.OutputTokens, u.CachedReadTokens, u.CachedWriteTokens} {
			add(&u.TotalTokens, part, maxTokens)
		}
	}
	if u.TotalTokens == nil || *u.TotalTokens == 0 { // No call takes nothing: the runtime wasn't told.
		return
	}
	add(&t.Input, u.InputTokens, maxTokens)
	add(&t.Output, u.OutputTokens, maxTokens)
	add(&t.CacheRead, u.CachedReadTokens, maxTokens)
	add(&t.CacheWrite, u.CachedWriteTokens, maxTokens)
	add(&t.Reasoning, u.ThoughtTokens, maxTokens)
	add(&t.Tokens, u.TotalTokens, maxTokens)
}

// count takes what a prompt's answer says of the whole turn, in place of what its calls added up to.
func (t *turn) count(answer answered) {
	var whole tokens
	if json.Unmarshal(answer.Usage, &whole) == nil && whole != (tokens{}) {
		t.Input, t.Output, t.CacheRead, t.CacheWrite, t.Reasoning, t.Tokens = nil, nil, nil, nil, nil, nil
		t.addTokens(whole)
	}
	var meta struct {
		Model   string
		CostUSD *float64
	}
	if json.Unmarshal(answer.Meta, &meta) == nil {
		t.Model = cmp.Or(meta.Model, t.Model)
		if t.USD == nil {
			add(&t.USD, meta.CostUSD, maxUSD)
		}
	}
}

// countCall reads the usage of one call to the model, which Qwen puts beside a piece of the reply.
func (a *agent) countCall(update json.RawMessage) {
	var beside struct {
		Meta struct{ Usage tokens } `json:"_meta"`
	}
	if a.turn != nil && bytes.Contains(update, []byte(`"usage"`)) && json.Unmarshal(update, &beside) == nil {
		a.turn.addTokens(beside.Meta.Usage)
	}
}

// charge files the increase of a conversation's running cost. If that has fallen, the runtime has begun to count anew.
func (a *agent) charge(cost *acp.Cost) {
	if cost == nil || !strings.EqualFold(cost.Currency, "USD") || a.turn == nil || cost.Amount < 0 || cost.Amount > maxUSD {
		return
	}
	if cost.Amount < a.usd {
		a.usd = 0
	}
	add(&a.turn.USD, new(cost.Amount-a.usd), maxUSD)
	a.usd = cost.Amount
}

func (a *agent) record(t *turn) {
	t.EndedAt, t.Model = time.Now(), clip(t.Model, 200)
	err := a.chats.Meter.Record(context.WithoutCancel(a.life), a.session, t.Turn)
	if err == nil && t.USD != nil {
		err = a.keep(func(*kept) {})
	}
	if err != nil {
		a.chats.Log.Error("a turn's usage wasn't saved", "session", a.session.ID, "error", err)
	}
}
