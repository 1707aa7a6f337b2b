package container

import (
	"cmp"
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/reef/reef/plugins/service/workbench/internal/bench"
)

var (
	//go:embed begin.sh
	beginScript string
	//go:embed end.sh
	endScript string
)

// Place is a running container. It is for one request or one start: it remembers which programs it has seen.
type Place struct {
	*Activity
	engine *Engine
	spec   Spec
	log    *slog.Logger

	mu       sync.Mutex
	programs []string
}

func (p *Place) name() string { return p.engine.qualified(p.spec.Name) }

// Base bounds all that the user may pick.
func (p *Place) Base() string { return p.spec.Base.Path }

// Home is the user's own.
func (p *Place) Home() string { return p.spec.Home.Path }

// ThisMachine is what it isn't.
func (p *Place) ThisMachine() bool { return false }

// OnHost is where a path below the base is on this machine.
func (p *Place) OnHost(inside string) (string, error) {
	below, err := filepath.Rel(p.Base(), inside)
	if err != nil || !filepath.IsLocal(below) {
		return "", bench.Outside(p.Base())
	}
	return filepath.Join(p.spec.Base.Host, below), nil
}

func (p *Place) shell(terminal bool, script string, args ...string) []string {
	return slices.Concat(p.engine.driver.exec(p.name(), terminal), []string{"sh", "-c", script, "sh"}, args)
}

func (p *Place) script(ctx context.Context, input, script string, args ...string) (string, error) {
	return p.engine.run(ctx, input, p.shell(false, script, args...)...)
}

// Find asks the container as seldom as it can, since the launcher looks for every runtime. A folder may begin with "~/".
func (p *Place) Find(ctx context.Context, program string, first ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, answerTime)
	defer cancel()
	if path.IsAbs(program) {
		first = []string{"/"}
	}
	for _, dir := range first {
		if rest, ok := strings.CutPrefix(dir, "~/"); ok && p.missingAtHome(path.Join(rest, program)) {
			continue
		} else if ok {
			dir = path.Join(p.Home(), rest)
		}
		if found, err := p.script(ctx, "", `if [ -f "$1" ] && [ -x "$1" ]; then printf %s "$1"; fi`, path.Join("/", dir, program)); found != "" || err != nil {
			return found, err
		}
	}
	programs, err := p.usualPrograms(ctx)
	if i := slices.IndexFunc(programs, func(found string) bool { return path.Base(found) == program }); i >= 0 {
		return programs[i], nil
	}
	return "", cmp.Or(err, fmt.Errorf("%s: %w", program, exec.ErrNotFound))
}

func (p *Place) missingAtHome(name string) bool {
	home, err := os.OpenRoot(p.spec.Home.Host)
	if err != nil {
		return false
	}
	defer home.Close()
	_, err = home.Lstat(name)
	return errors.Is(err, fs.ErrNotExist)
}

func (p *Place) usualPrograms(ctx context.Context) ([]string, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.programs == nil {
		out, err := p.script(ctx, "", `IFS=:; for dir in "$HOME/.local/bin" $PATH /usr/local/bin /usr/bin /bin; do
			for file in "$dir"/*; do case $file in /*) [ -f "$file" ] && [ -x "$file" ] && printf '%s\n' "$file";; esac; done
		done; :`)
		if err != nil {
			return nil, err
		}
		p.programs = strings.Split(out, "\n")
	}
	return p.programs, nil
}

// Command passes the variables ahead, by standard input into a file in the container's memory. The engine's
// own environment is no way for them: kubectl has none to pass on, and one such as DOCKER_HOST would steer it.
func (p *Place) Command(ctx context.Context, program bench.Program) (*exec.Cmd, error) {
	if len(program.Argv) == 0 {
		return nil, errors.New("there is no program to run")
	}
	mark := "reef-" + rand.Text()
	exports, err := exportLines(program.Env)
	if err != nil {
		return nil, err
	}
	if _, err := p.script(ctx, exports, `umask 077; cat >"/dev/shm/$1"`, mark); err != nil {
		return nil, err
	}
	// Ending the engine's command line ends nothing inside.
	end := sync.OnceFunc(func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), answerTime)
		defer cancel()
		if _, err := p.script(ctx, mark+"\n", endScript); err != nil {
			p.log.Debug("a program's processes weren't ended; its container may have stopped", "name", p.spec.Name, "error", err)
		}
	})
	context.AfterFunc(ctx, end)
	cmd := p.engine.command(ctx, p.shell(program.Terminal, beginScript, slices.Concat([]string{mark, cmp.Or(program.Dir, p.Base())}, program.Argv)...)...)
	cmd.SysProcAttr.Setctty = program.Terminal
	cmd.Cancel = func() error {
		end()
		return cmd.Process.Kill()
	}
	return cmd, nil
}

func exportLines(env []string) (string, error) {
	var lines strings.Builder
	valid := regexp.MustCompile(`^[A-Za-z_]\w*$`)
	for _, pair := range env {
		name, value, _ := strings.Cut(pair, "=")
		if !valid.MatchString(name) {
			return "", fmt.Errorf("%q can't be a variable's name in a container", name)
		}
		fmt.Fprintf(&lines, "export %s='%s'\n", name, strings.ReplaceAll(value, "'", `'\''`))
	}
	return lines.String(), nil
}
