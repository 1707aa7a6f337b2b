// Package runtimes knows the programs that sessions run: where each is, how it starts, and what the installer adds to that.
package runtimes

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/reef/reef/plugins/service/workbench/internal/bench"
)

// Runtimes is a [bench.Runtimes].
type Runtimes struct {
	*bench.Bench
	aliases map[string]string
	host    string
}

// New takes display names by id, and the path of Reef's own program, if that is known.
func New(b *bench.Bench, aliases map[string]string, host string) *Runtimes {
	return &Runtimes{b, aliases, host}
}

// Name is a runtime's display name.
func (r *Runtimes) Name(id string) string {
	found, _ := lookUp(id)
	return cmp.Or(strings.TrimSpace(r.aliases[id]), found.name, id)
}

// Launch gives what a session runs. A chat gets no bypass flag, since the workbench answers its questions.
func (r *Runtimes) Launch(ctx context.Context, user bench.User, place bench.Place, session bench.Session) (bench.Launch, error) {
	launch := bench.Launch{Program: bench.Program{Dir: session.Dir, Terminal: session.Kind == bench.Terminal}}
	wanted, ok := lookUp(session.Runtime)
	if !ok {
		return launch, bench.Refuse(http.StatusBadRequest, "unknown_runtime", "there is no runtime %q", session.Runtime)
	}
	if !session.Bypass {
		launch.AskingMode = cmp.Or(wanted.asking, "default")
	}
	if readsFolder := wanted.id != reef && (wanted.id != shell || !launch.Terminal); readsFolder && !session.Bypass {
		if err := r.checkTrust(ctx, user, place, session.Dir); err != nil {
			return launch, err
		}
	}
	var err error
	if wanted.id == shell {
		launch.Argv, err = shellLine(ctx, place, session)
		return launch, err
	}
	if launch.Argv, err = r.find(ctx, user, place, wanted, session.Kind); err != nil {
		return launch, err
	}
	profile, err := r.active(ctx, wanted.id)
	if err != nil {
		return launch, err
	}
	launch.Env, launch.Model = profile.Env, profile.Model
	if launch.Terminal && session.Bypass && wanted.bypass != "" {
		launch.Argv = append(launch.Argv, wanted.bypass)
	}
	if launch.Terminal && profile.Model != "" {
		launch.Argv = append(launch.Argv, "--model", profile.Model)
	}
	if !launch.Terminal && wanted.bypass != "" {
		profile.Args = slices.DeleteFunc(profile.Args, func(arg string) bool { return arg == wanted.bypass })
	}
	if launch.Terminal || wanted.acp[0] == wanted.terminal[0] { // An adapter wouldn't know them.
		launch.Argv = append(launch.Argv, profile.Args...)
	}
	return launch, nil
}

// find gives a runtime's command line, with its program's path.
func (r *Runtimes) find(ctx context.Context, user bench.User, place bench.Place, wanted runtime, kind bench.Kind) ([]string, error) {
	line := wanted.terminal
	if kind == bench.Chat {
		line = wanted.acp
	}
	program := line[0]
	if wanted.id == reef && place.ThisMachine() {
		if !user.Installer {
			return nil, bench.Refuse(http.StatusForbidden, "not_installer", "%s is the installer's own agent, so only they get it on this machine", r.Name(reef))
		}
		program = cmp.Or(r.host, program)
	}
	path, err := place.Find(ctx, program, strings.Fields(wanted.dir)...)
	switch {
	case !errors.Is(err, exec.ErrNotFound):
		return slices.Concat([]string{path}, line[1:]), err
	case kind == bench.Chat && wanted.adapter != "":
		return nil, missing("a chat with %s needs an adapter: `npm install -g %s`", r.Name(wanted.id), wanted.adapter)
	}
	return nil, missing("`%s` isn't installed", line[0])
}

func missing(format string, args ...any) error {
	return bench.Refuse(http.StatusConflict, "runtime_missing", format, args...)
}

func shellLine(ctx context.Context, place bench.Place, session bench.Session) ([]string, error) {
	args := []string{"-i"}
	if strings.TrimSpace(session.Command) != "" {
		args = []string{"-lc", session.Command}
	} else if session.Kind == bench.Chat {
		return nil, bench.Refuse(http.StatusBadRequest, "validation", "a chat needs the command of a program that speaks ACP")
	}
	shells := []string{"zsh", "bash", "sh"}
	if own := os.Getenv("SHELL"); own != "" && place.ThisMachine() {
		shells = slices.Insert(shells, 0, own)
	}
	for _, name := range shells {
		if path, err := place.Find(ctx, name); !errors.Is(err, exec.ErrNotFound) {
			return append([]string{path}, args...), err
		}
	}
	return nil, missing("there is no shell: none of %s is installed", strings.Join(shells, ", "))
}
