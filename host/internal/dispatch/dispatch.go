// Package dispatch is the one way in: it admits messages, and hands them to the agent one at a time for each conversation.
package dispatch

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"google.golang.org/protobuf/proto"

	"github.com/reef/reef/host/internal/agent"
	"github.com/reef/reef/host/internal/gate"
	"github.com/reef/reef/host/internal/journal"
	"github.com/reef/reef/host/internal/policy"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/proto/stored/sqlfile"
)

const (
	// MaxMessage is the most bytes of a message with its context: twice what the largest context windows hold.
	MaxMessage     = 8 << 20
	maxSessionName = 128
)

// ErrTooLarge refuses a message past MaxMessage.
var ErrTooLarge = errors.New("the message is larger than 8 MiB; put the text in a file in the workspace, and name that instead")

var errFault = errors.New("this hit a fault in Reef; its log has the details")

// Dispatcher admits messages.
type Dispatcher struct {
	Agent *agent.Agent
	Locks *TurnLocks
	Turns *Broadcasts
	// Greet runs before each turn at the terminal, and may tell the owner things.
	Greet func(emit func(*reefv1.Event)) error
}

// Send answers a message while its sender waits. emit gets the turn's events one at a time, with secrets masked.
func (d *Dispatcher) Send(ctx context.Context, who policy.Who, req *reefv1.SendRequest, emit func(*reefv1.Event)) (*reefv1.Done, error) {
	if err := Admit(req); err != nil {
		return nil, err
	}
	d.Agent.Warm()
	in := agent.Input{Source: remoteSource, Caller: &gate.Caller{Who: who, Conversation: req.GetSession(), CanAnswer: req.GetCanAnswer(), Emit: d.masking(emit)}}
	if who.Terminal {
		in.Source = "terminal"
		if err := d.Greet(in.Emit); err != nil {
			return nil, err
		}
	}
	read(req, &in)
	if err := d.encloseAll(&in, req.GetFiles()); err != nil {
		return nil, err
	}
	return d.run(ctx, in)
}

// read turns a client's message into the agent's input, which has its caller already.
func read(req *reefv1.SendRequest, in *agent.Input) {
	in.Text, in.Context, in.Folder, in.Piped = req.GetText(), req.GetContext(), req.GetFolder(), req.GetPiped()
	in.Earlier, in.Instructions = alternate(req.GetEarlier()), req.GetInstructions()
	in.Compact, in.Interactive, in.Servers = req.GetCompact(), req.GetInteractive(), req.GetServers()
	in.Override = req.GetOverride() && in.Who.Role == policy.Owner
}

// encloseAll adds a client's files to its message. It fails on a full disk, so that the client sends them again.
func (d *Dispatcher) encloseAll(in *agent.Input, files []*reefv1.Attachment) error {
	for _, file := range files {
		line, err := d.enclose(in, rand.Text(), file)
		if sqlfile.IsFull(err) {
			return fmt.Errorf("the message wasn't taken, since %s can't be saved (%w); free some space, and send it again", fileName(file), err)
		} else if err != nil {
			line = d.unusable(file, err)
		}
		in.Text = strings.TrimSpace(in.Text + "\n" + line)
	}
	return nil
}

// masking passes events on one at a time, and hides the secrets in notices. The agent has masked the rest.
func (d *Dispatcher) masking(emit func(*reefv1.Event)) func(*reefv1.Event) {
	var emitting sync.Mutex
	return func(event *reefv1.Event) {
		for _, notice := range []*reefv1.Notice{event.GetNotice(), event.GetRetry()} {
			if notice != nil {
				notice.Text = d.mask(notice.GetText())
			}
		}
		emitting.Lock()
		defer emitting.Unlock()
		emit(event)
	}
}

func (d *Dispatcher) mask(text string) string {
	return strings.ToValidUTF8(d.Agent.Secrets.String(text), "?")
}

// run has the agent take a turn, in a new conversation if none is named.
func (d *Dispatcher) run(ctx context.Context, in agent.Input) (done *reefv1.Done, err error) {
	if in.Fresh = in.Conversation == ""; in.Fresh {
		in.Conversation = time.Now().Format("20060102-") + strings.ToLower(rand.Text()[:10])
	} else {
		unlock, err := d.Locks.Lock(ctx, in.Conversation, func() {
			in.Emit(gate.Notice("Waiting for the turn that is running in session %s.", in.Conversation))
		})
		if err != nil {
			return nil, err
		}
		defer unlock()
	}
	began, err := d.beginning(in)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	add, end := d.Turns.begin(in.Conversation, began, stop)
	err = errFault // It stands if the turn panics.
	defer func() { end(done, err) }()
	emit := in.Emit
	in.Emit = func(event *reefv1.Event) {
		emit(event) // This masks it.
		add(event)
	}
	return d.Agent.Run(ctx, in)
}

// beginning says how a turn's events join the transcript.
func (d *Dispatcher) beginning(in agent.Input) (*reefv1.Began, error) {
	began := &reefv1.Began{}
	if in.Bookmark.Began == 0 {
		began.Text = d.mask(in.Text)
	}
	if in.Fresh {
		return began, nil
	}
	return began, d.Agent.Journal.View(func(tx *journal.Tx) error {
		last, err := tx.LastSeq(in.Conversation)
		began.After = uint32(last)
		return err
	})
}

// alternate keeps only the text of a client's history, in the order that every service accepts: the user first, and then by turns.
func alternate(earlier []*reefv1.Message) (kept []*reefv1.Message) {
	var texts []string
	role := reefv1.Role_ROLE_USER
	flush := func() {
		if len(texts) > 0 {
			kept = append(kept, &reefv1.Message{Role: role, Text: strings.Join(texts, "\n\n")})
		}
	}
	for _, message := range earlier {
		speaks := message.GetRole() == reefv1.Role_ROLE_USER || message.GetRole() == reefv1.Role_ROLE_ASSISTANT && len(texts) > 0
		if !speaks || strings.TrimSpace(message.GetText()) == "" {
			continue
		}
		if message.GetRole() != role {
			flush()
			role, texts = message.GetRole(), nil
		}
		texts = append(texts, message.GetText())
	}
	flush()
	return kept
}

// Admit says what is wrong with a message, if anything.
func Admit(req *reefv1.SendRequest) error {
	switch name := req.GetSession(); {
	case strings.TrimSpace(req.GetText()) == "" && !req.GetCompact() && len(req.GetFiles()) == 0:
		return errors.New("the message is empty; say what you want done")
	case req.GetLasting() && name == "":
		return errors.New("a lasting message needs a session, by which to find its answer again")
	case len(req.GetFiles()) > maxAttachments || proto.Size(&reefv1.SendRequest{Files: req.GetFiles()}) > manifest.MaxFileSize:
		return fmt.Errorf("a message may have %d files, of %d MiB in all; send fewer, or put them in the workspace", maxAttachments, manifest.MaxFileSize>>20)
	case slices.ContainsFunc(req.GetFiles(), func(file *reefv1.Attachment) bool { return len(file.GetData()) == 0 }):
		return errors.New("an attached file is empty; send its data, or leave it out")
	case len(req.GetEarlier()) > 0 && name != "":
		return errors.New("a session has its own history; send either its name or the earlier messages")
	case len(req.GetText())+len(req.GetContext())+len(req.GetInstructions())+proto.Size(&reefv1.SendRequest{Earlier: req.GetEarlier()}) > MaxMessage:
		return ErrTooLarge
	case !utf8.ValidString(req.GetText()) || !utf8.ValidString(req.GetContext()):
		return errors.New("the message is not UTF-8; convert it, for example with iconv")
	}
	return CheckSessionName(req.GetSession())
}

// CheckSessionName says why a text can't name a conversation.
func CheckSessionName(name string) error {
	if len(name) > maxSessionName || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return fmt.Errorf("a session's name must be one line of at most %d bytes", maxSessionName)
	}
	return nil
}
