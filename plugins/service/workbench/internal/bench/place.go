package bench

import (
	"context"
	"os/exec"
	"path/filepath"
)

// Places says where a user's programs run: on this machine, in their environment, or in a project's container.
type Places interface {
	// Place starts it if need be. If that fails there is no other, so that nobody lands on this machine by accident.
	// project is empty, or one of the user's own.
	Place(ctx context.Context, user User, project string) (Place, error)
}

// Dismisser is [Places] that can stop all that an account has running in them.
type Dismisser interface {
	Dismiss(ctx context.Context, owner int64) error
}

// Place is somewhere that programs run. Paths are as they name them, unless it says otherwise.
type Place interface {
	// Base is the folder that bounds all that the user may pick, and Home is their HOME.
	// A project's Base is its root, which holds the archive of all its sessions.
	Base() string
	Home() string
	// OnHost is the path on this machine of one below Base. It follows no link, so open it by way of an [os.Root] at OnHost(Base()).
	OnHost(path string) (string, error)
	// Find gives a program's path, from some folders and then the usual ones. Its error is [exec.ErrNotFound] if there is none.
	Find(ctx context.Context, program string, first ...string) (string, error)
	// Command is ready for its streams to be set. Ending the context ends all that it has started, wherever that runs.
	// It gets none of the workbench's own variables.
	Command(context.Context, Program) (*exec.Cmd, error)
	// ThisMachine says that its programs run as the server's own user, and in no container.
	ThisMachine() bool
	// Hold keeps the place from counting as idle.
	Hold() (release func())
}

// BaseOnHost is a place's base on this machine, without links.
func BaseOnHost(place Place) (string, error) {
	base, err := place.OnHost(place.Base())
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(base)
}

// Program is one to run in a place.
type Program struct {
	Argv []string
	Dir  string
	// Env has NAME=value pairs. No command line shows them.
	Env []string
	// Terminal says that its streams will be a pseudo-terminal, of which it becomes the session's leader.
	Terminal bool
}
