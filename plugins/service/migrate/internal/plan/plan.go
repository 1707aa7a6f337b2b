// Package plan describes another product's home in Reef's terms. Each product has a reader that makes a plan
// and writes nothing; one piece of code then carries any plan out.
package plan

import (
	"context"
	"fmt"
	"io"
	"time"
)

// Product is a program that people move from.
type Product struct {
	Name string // As typed after "host migrate".
	// Home gives the folder that the product itself would use on this machine.
	Home func() (string, error)
	Read func(ctx context.Context, home string) (*Plan, error)
}

// Plan is all that a home holds.
type Plan struct {
	Agents  []*Agent // The first is the main one. The others become profiles.
	Keys    []Key
	LeftOut []LeftOut
	// Shared says that more people could write to an agent than the allow-lists in its settings show.
	Shared bool
	// Enforced names the limits that the product had in its config, or lacked, and that Reef holds to.
	Enforced []string
	// Notes are what the person should know or do, apart from that.
	Notes []string
	// Open holds what the conversations are read from. It is closed once the plan has been carried out.
	Open []io.Closer
}

// Agent is what belongs to one agent.
type Agent struct {
	ID            string // Empty for the main agent. What a profile's id can't have is replaced.
	Settings      []Setting
	OnlyTools     []string // By Reef's names. Nil is all of them.
	Files         []File
	Memories      []Memory
	Skills        []string // Folders in the source, each with a SKILL.md or SKILL.toml.
	Jobs          []Job
	Conversations []Conversation
}

// Setting is one key of Reef's config. A secret is in the clear here, and the schema says that it is one.
// Values are literal, but for "${NAME}", which reads a variable as in Reef's file. The settings of a channel, of the
// provider and of any other named entry are taken together or not at all. A key that Reef lacks is reported.
type Setting struct {
	Key   []string
	Value any
}

// Unreadable is the value of a setting that can't be had, such as a secret without its key. It says why.
type Unreadable string

// Key is a provider's key that isn't in the config, which becomes a key profile.
type Key struct {
	Provider, Profile, Secret string
}

// File is a file of the workspace, such as a prompt file or a day's notes.
type File struct {
	Path   string // In the workspace, with slashes.
	Source string
}

// Memory is an entry of the memory backend.
type Memory struct {
	Key, Content, Category string
	Person                 string // CHANNEL:SENDER, or empty for the owner.
	Unplaced               bool   // It is from a chat, and nothing says whose.
	Time                   time.Time
}

// Job is a schedule. It has one of Cron, Every and At, and one of Prompt, Text and Command.
type Job struct {
	ID, Name string // The id is the source's, so that a second run finds the job again.
	Cron     string
	Zone     string
	Every    time.Duration
	At       time.Time

	Prompt, Text, Command string
	Model                 string // For a prompt.

	Channel, Recipient string // Without a channel, results go to the owner's chat.
	Silent             bool   // Results go to the history only.
	Paused             bool
	ByOwner            bool // It comes from where only the owner writes, and so not from a chat.
}

// Conversation is a transcript. With a channel and a chat, it goes on there, unless an earlier one of the plan does.
type Conversation struct {
	ID, Title     string // The id is the source's.
	Channel, Chat string
	// Messages reads them when their turn comes, so that only one conversation is held at a time.
	Messages func() ([]Message, error)
}

// Message is what a person or the agent said.
type Message struct {
	FromAgent bool
	Sender    string
	Text      string
	Time      time.Time
}

// LeftOut is something that can't be carried over. It never quotes a secret.
type LeftOut struct {
	What, Why string
}

// Set adds a setting.
func (a *Agent) Set(value any, key ...string) {
	a.Settings = append(a.Settings, Setting{Key: key, Value: value})
}

// Note adds something that the person should know.
func (p *Plan) Note(format string, args ...any) {
	p.Notes = append(p.Notes, fmt.Sprintf(format, args...))
}

// Leave notes something that can't be carried over.
func (p *Plan) Leave(what, why string) {
	p.LeftOut = append(p.LeftOut, LeftOut{What: what, Why: why})
}

// LeavePeople notes a way in that can't be carried over, by which others than the owner may have come.
func (p *Plan) LeavePeople(what, why string) {
	p.Shared = true
	p.Leave(what, why)
}
