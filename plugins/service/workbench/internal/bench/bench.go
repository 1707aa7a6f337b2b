// Package bench holds what the parts of the workbench say to each other: who, which session, where it runs, and by which route.
package bench

import (
	"context"
	"time"
)

// User is an account. Its ID is GitHub's, which never changes hands.
type User struct {
	ID    int64  `json:"id"`
	Login string `json:"login"`
	Name  string `json:"name"`
	Email string `json:"email"`
	// Installer is the one account that changes what holds for all.
	Installer bool `json:"installer"`
}

// Kind is what a session is, for all its life.
type Kind string

// The kinds.
const (
	Terminal Kind = "terminal"
	Chat     Kind = "chat"
)

// Session is a terminal or a chat. The record outlives its process, and only its owner can learn that it exists.
type Session struct {
	ID      string `json:"id"`
	Owner   int64  `json:"-"`
	Kind    Kind   `json:"kind"`
	Name    string `json:"name"`
	Runtime string `json:"runtime"`
	// Command is what the runtime "shell" runs in place of a login shell, if anything.
	Command string `json:"command"`
	// Bypass starts the runtime without its own questions.
	Bypass bool `json:"bypass"`
	// Dir is the working folder, as its processes name it.
	Dir string `json:"dir"`
	// Root is the folder of this machine that holds its archive. It has no links, and never changes.
	Root string `json:"-"`
	// Project is the one that it is in, and Parent the chat that it was opened from, if any.
	Project string `json:"project"`
	Parent  string `json:"parent"`

	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at"`
}

// State is what a session is doing.
type State string

// The states.
const (
	// Ended has no process, as after a restart.
	Ended   State = "ended"
	Idle    State = "idle"
	Working State = "working"
	// Waiting needs its owner's answer.
	Waiting State = "waiting"
)

// Engine runs the sessions of one kind.
type Engine interface {
	// Start gives a session a process, unless it has one.
	Start(context.Context, User, Session) error
	State(sessionID string) State
	// End stops its process, and returns once it has closed its files in the archive.
	End(sessionID string)
}
