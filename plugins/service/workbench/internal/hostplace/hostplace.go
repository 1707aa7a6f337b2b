// Package hostplace runs users' programs on this machine, as the server's own user.
package hostplace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/reef/reef/plugins/service/workbench/internal/bench"
)

// Place is this machine, below a folder.
type Place struct{ base, home string }

// New takes a base that has no links.
func New(base, home string) *Place { return &Place{base, home} }

// Place is the same for all users, and has no projects.
func (p *Place) Place(_ context.Context, _ bench.User, project string) (bench.Place, error) {
	if project != "" {
		return nil, bench.ErrNotFound
	}
	return p, nil
}

// Owned finds no project.
func (p *Place) Owned(context.Context, int64, string) error { return bench.ErrNotFound }

// Base bounds all that a user may pick.
func (p *Place) Base() string { return p.base }

// Home is the server's own.
func (p *Place) Home() string { return p.home }

// ThisMachine is what it is.
func (p *Place) ThisMachine() bool { return true }

// Hold has nothing to keep running.
func (p *Place) Hold() func() { return func() {} }

// OnHost gives the path itself, if it is below the base.
func (p *Place) OnHost(path string) (string, error) {
	if below, err := filepath.Rel(p.base, path); err != nil || !filepath.IsLocal(below) {
		return "", bench.Outside(p.base)
	}
	return filepath.Clean(path), nil
}

// Find also looks in ~/.local/bin, which a service's PATH often lacks. A folder may begin with "~/".
func (p *Place) Find(_ context.Context, program string, first ...string) (string, error) {
	dirs := slices.Concat(first, []string{"~/.local/bin"}, filepath.SplitList(os.Getenv("PATH")), []string{"/usr/local/bin", "/usr/bin", "/bin"})
	if filepath.IsAbs(program) {
		dirs = []string{"/"}
	}
	for _, dir := range dirs {
		if rest, ok := strings.CutPrefix(dir, "~/"); ok {
			dir = filepath.Join(p.home, rest)
		}
		if !filepath.IsAbs(dir) { // It would be a project's.
			continue
		}
		if path, err := exec.LookPath(filepath.Join(dir, program)); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s: %w", program, exec.ErrNotFound)
}

// Command starts a session of its own. Once the context has ended, Wait returns when all in that session have.
func (p *Place) Command(ctx context.Context, program bench.Program) (*exec.Cmd, error) {
	if len(program.Argv) == 0 {
		return nil, errors.New("there is no program to run")
	}
	cmd := exec.CommandContext(ctx, program.Argv[0], program.Argv[1:]...)
	cmd.Dir = program.Dir
	cmd.Env = slices.Concat(cmd.Environ(), []string{"HOME=" + p.home}, program.Env)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: program.Terminal}
	cmd.Cancel = func() error {
		endSession(cmd.Process.Pid)
		return nil
	}
	cmd.WaitDelay = time.Second // A daemon that it has left may hold its pipes.
	return cmd, nil
}
