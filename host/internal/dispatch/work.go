package dispatch

import (
	"errors"
	"time"

	"github.com/reef/reef/host/internal/chat"
	"github.com/reef/reef/proto/reefv1"
)

// These refuse work before it is stored.
var (
	ErrBusy     = errors.New("too many messages are waiting; try again later")
	ErrDraining = errors.New("the daemon is stopping")
)

// ErrHeld is for stored work that has to wait for a repair of the journal.
var ErrHeld = errors.New("the journal is damaged, so this is kept until Reef's owner has run `host repair`")

// Work is something for the daemon to do exactly once, even across a crash.
type Work struct {
	// Source is where it comes from: a channel, "gateway", "cron" or "heartbeat". Key is unique there.
	Source, Key string
	// From is whose rights it has, as the config gives them when it runs.
	From chat.Origin `json:",omitzero"`
	// To gets the reply, or the reason why there is none.
	To chat.Place `json:",omitzero"`

	// Set one of these three. Prompt is for the model.
	Prompt string `json:",omitempty"`
	// Command is for the shell. Its maker has vouched for it, which answers any question that takes no code.
	Command string `json:",omitempty"`
	// Network gives the command network access.
	Network bool `json:",omitempty"`
	// Say is the reply itself.
	Say string `json:",omitempty"`

	// Conversation is the one to continue. Empty starts a new one, and ChatConversation is the current one of To.
	Conversation string `json:",omitempty"`
	// Model replaces the configured one.
	Model string `json:",omitempty"`
	// Unattended says that no person has just typed the prompt, so it isn't saved as a memory.
	Unattended bool `json:",omitempty"`
	// Outside says that the prompt holds text from strangers.
	Outside bool `json:",omitempty"`
	// Hush is a word that is taken out of the reply. If nothing is left, nothing is delivered, and nor is a failure.
	Hush string `json:",omitempty"`
	// Unasked refuses what needs approval, in place of asking the owner.
	Unasked bool `json:",omitempty"`
	// Timeout replaces that of [channels_config].
	Timeout time.Duration `json:",omitempty"`
	// Keep is how long its key and outcome are remembered, if not for a week.
	Keep time.Duration `json:",omitempty"`

	// Message is the chat message, if it is one.
	Message *reefv1.Inbound `json:",omitempty"`
	// Request is the message, if it is from one of the owner's clients.
	Request *reefv1.SendRequest `json:",omitempty"`
	// Images are those of the request's files that the model is shown.
	Images []*reefv1.Image `json:",omitempty"`
	// servers are the request's. They may hold secrets, and so aren't stored.
	servers []*reefv1.Server
}

// name is unique among all work, and starts the keys of its letters.
func (w *Work) name() string { return w.Source + "\n" + w.Key + "\n" }

// ChatConversation stands for the conversation that a Work's chat is having.
const ChatConversation = "\x00chat"

// Outcome is how work ended.
type Outcome struct {
	Reply        string `json:",omitempty"`
	Conversation string `json:",omitempty"`
	Model        string `json:",omitempty"`
	Truncated    bool   `json:",omitempty"`
	// Failure is why there is no reply, and has no secret in it. Its kind is the model service's, if that failed.
	Failure *reefv1.Failure `json:",omitempty"`
	Usage   *reefv1.Usage   `json:",omitempty"`
	// Repeat says that the work had been handed in before.
	Repeat bool `json:"-"`
	// cause is the error behind Failure, unless the outcome was read from the journal.
	cause error
}
