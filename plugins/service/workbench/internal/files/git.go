package files

import (
	"context"
	"errors"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/reef/reef/plugins/service/workbench/internal/bench"
)

const gitTime, maxGitOutput = 10 * time.Second, 8 << 20

var errNoRepository = bench.Refuse(http.StatusConflict, "no_repository", "this folder isn't in a git repository")

// repository runs git in a session's place. Looking at a repository must not start a program that its config names, and it has
// many ways to name one: a monitor, hooks, filters, diff drivers, a remote for missing objects, and all of those in a submodule.
type repository struct {
	place bench.Place
	dir   string
	// git is the start of each command line.
	git []string
	// prefix leads from the top of the work tree to dir.
	prefix string
}

func openRepository(ctx context.Context, place bench.Place, dir string) (*repository, error) {
	program, err := place.Find(ctx, "git")
	if errors.Is(err, exec.ErrNotFound) {
		return nil, bench.Refuse(http.StatusConflict, "git_missing", "`git` isn't installed")
	} else if err != nil {
		return nil, err
	}
	r := &repository{place: place, dir: dir, git: []string{
		program, "--no-pager", "--no-optional-locks", "--literal-pathspecs", "-c", "core.fsmonitor=", "-c", "core.hooksPath=/dev/null", "-c", "core.quotePath=false",
	}}
	where, err := r.run(ctx, "rev-parse", "--is-inside-work-tree", "--show-prefix")
	if err != nil {
		return nil, err
	}
	var inside bool
	if r.prefix, inside = strings.CutPrefix(strings.TrimSuffix(where, "\n"), "true\n"); !inside { // Its config puts the work tree elsewhere.
		return nil, errNoRepository
	}
	return r, r.disableFilters(ctx)
}

// disableFilters goes by their names, since git has no switch for all.
func (r *repository) disableFilters(ctx context.Context) error {
	keys, err := r.run(ctx, "config", "--list", "--name-only", "-z")
	for key := range strings.SplitSeq(keys, "\x00") {
		if !strings.HasPrefix(key, "filter.") {
			continue
		}
		if strings.Contains(key, "=") {
			return bench.Refuse(http.StatusConflict, "git_failed", "this repository has a filter that can't be turned off: %s", key)
		}
		r.git = append(r.git, "-c", key+"=")
	}
	return err
}

func (r *repository) run(ctx context.Context, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, gitTime)
	defer cancel()
	cmd, err := r.place.Command(ctx, bench.Program{
		Argv: slices.Concat(r.git, args), Dir: r.dir,
		Env: []string{"LC_ALL=C", "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none"},
	})
	if err != nil {
		return "", err
	}
	output, complaint := &capped{full: cancel}, &capped{full: cancel}
	cmd.Stdout, cmd.Stderr = output, complaint
	switch err := cmd.Run(); {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return "", bench.Refuse(http.StatusGatewayTimeout, "git_failed", "git took more than %v", gitTime)
	case ctx.Err() != nil:
		return "", tooLarge("git's answer", maxGitOutput)
	case err == nil:
		return output.text.String(), nil
	case strings.Contains(complaint.text.String(), "not a git repository"):
		return "", errNoRepository
	default:
		return "", bench.Refuse(http.StatusConflict, "git_failed", "git failed (%v): %.1000s", err, complaint.text.String())
	}
}

// capped keeps output up to the limit.
type capped struct {
	text strings.Builder
	full func()
}

func (c *capped) Write(p []byte) (int, error) {
	if c.text.Len()+len(p) > maxGitOutput {
		c.full()
		return len(p), nil
	}
	return c.text.Write(p)
}
