package bench

import (
	"context"
	"time"
)

// Chats lets another part take a hand in a chat, for its owner.
type Chats interface {
	// Say queues a message, of which the listener will hear. If the process ends before its turn, it is dropped.
	Say(ctx context.Context, chat Session, text string) error
	// Unsay drops what Say has queued, with no news.
	Unsay(ctx context.Context, chat Session) error
	State(sessionID string) State
	// Questions are those that are open, oldest first.
	Questions(sessionID string) []Question
	// Answer fails with a [Refusal] if the question is no longer open, or lacks the option.
	Answer(sessionID, question, option string) error
	// Listen names who hears of what Say queues, before anything is served. It must not block.
	Listen(func(Session, News))
}

// News is a new question or, without one, the end of a message that [Chats.Say] queued.
type News struct {
	Question *Question
	Outcome  Outcome
	// Text is the last of the reply, or what went wrong.
	Text string
	// Asks is set if the turn has ended with a question, for the next message to answer.
	Asks bool
}

// Question is an agent's request for permission.
type Question struct {
	ID      string   `json:"id"`
	Tool    ToolCall `json:"tool"`
	Options []Option `json:"options"`
}

// Option is an answer. Its kind is ACP's: allow_once, allow_always, reject_once or reject_always.
type Option struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Kind string `json:"kind"`
}

// ToolCall is what an agent has said of one call.
type ToolCall struct {
	ID     string `json:"id"`
	Title  string `json:"title"`
	Kind   string `json:"kind,omitempty"`
	Status string `json:"status,omitempty"`
	// Input is JSON, unless it was cut, and Diff is in the unified format.
	Input  string `json:"input,omitempty"`
	Output string `json:"output,omitempty"`
	Diff   string `json:"diff,omitempty"`
}

// Outcome is how a turn ended.
type Outcome string

// The outcomes.
const (
	Running     Outcome = "running"
	Completed   Outcome = "completed"
	Interrupted Outcome = "interrupted"
	Failed      Outcome = "error"
)

// Meter keeps the usage.
type Meter interface {
	// Record files a turn, in place of any with its ID.
	Record(context.Context, Session, Turn) error
}

// Turn is what one message of a chat took. What the runtime didn't report is nil.
type Turn struct {
	ID        string    `json:"id"`
	Model     string    `json:"model"`
	StartedAt time.Time `json:"started_at"`
	EndedAt   time.Time `json:"ended_at"`
	Outcome   Outcome   `json:"outcome"`
	ToolCalls int64     `json:"tool_calls"`

	Input      *int64   `json:"input_tokens"`
	Output     *int64   `json:"output_tokens"`
	CacheRead  *int64   `json:"cache_read_tokens"`
	CacheWrite *int64   `json:"cache_write_tokens"`
	Reasoning  *int64   `json:"reasoning_tokens"`
	Tokens     *int64   `json:"tokens"`
	USD        *float64 `json:"usd"`
}
