package projects

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/reef/reef/plugins/service/workbench/internal/archive"
	"github.com/reef/reef/plugins/service/workbench/internal/bench"
	"github.com/reef/reef/plugins/service/workbench/internal/checkout"
	"github.com/reef/reef/plugins/service/workbench/internal/container"
	"github.com/reef/reef/plugins/service/workbench/internal/targets"
)

// maxProjects is for one account.
const maxProjects = 1000

func invalid(format string, args ...any) error {
	return bench.Refuse(http.StatusBadRequest, "validation", format, args...)
}

func tidyName(name string) (string, error) {
	if name = strings.Join(strings.Fields(name), " "); name == "" || utf8.RuneCountInString(name) > 120 {
		return "", bench.Refuse(http.StatusBadRequest, "invalid_name", "a name has from 1 to 120 characters")
	}
	return name, nil
}

// serveCreate answers as the build begins. At the run limit, the project is made and stays stopped.
func (ps *Projects) serveCreate(c *bench.Call) (err error) {
	var wanted struct {
		Name, Repository string
		Local            bool
	}
	if err := c.Decode(&wanted); err != nil {
		return err
	}
	ctx, p := c.Request.Context(), Project{ID: strings.ToLower(rand.Text()[:16]), owner: c.User}
	if strings.TrimSpace(wanted.Repository) != "" {
		if p.Repository, err = ps.reach(ctx, c.User, wanted.Repository); err != nil {
			return err
		}
		wanted.Name = cmp.Or(strings.TrimSpace(wanted.Name), checkout.Folder(p.Repository))
	}
	if p.Name, err = tidyName(wanted.Name); err != nil {
		return err
	}
	if err := ps.settle(ctx, p, wanted.Local); err != nil {
		return err
	}
	_, _ = ps.begin(p.ID, ps.admit, ps.build) // Its state tells.
	return ps.reply(c, p.ID)
}

// reach gives the address at which a repository answers this user.
func (ps *Projects) reach(ctx context.Context, user bench.User, typed string) (string, error) {
	u, err := checkout.ParseURL(typed)
	if err != nil {
		return "", invalid("%v", err)
	}
	remote, err := ps.remote(ctx, user, u.String())
	var address string
	if err == nil {
		address, err = remote.Probe(ctx)
	}
	switch {
	case errors.Is(err, checkout.ErrCredentials) && u.Scheme == "https":
		refusal := bench.Refuse(http.StatusPreconditionRequired, "credential_required", "%s wants a token that can read this repository, if it exists", u.Host)
		refusal.Detail = map[string]string{"host": u.Host}
		return "", refusal
	case errors.Is(err, checkout.ErrCredentials):
		return "", bench.Refuse(http.StatusBadRequest, "repo_unreachable", "the repository wants a token, and one is sent only over https")
	case err != nil:
		return "", bench.Refuse(http.StatusBadRequest, "repo_unreachable", "%v: %v", checkout.ErrUnreachable, err)
	}
	return address, nil
}

// settle puts a project on the active target. Once there are targets, only the installer gets one on the host, which is a shell there.
func (ps *Projects) settle(ctx context.Context, p Project, local bool) error {
	all, err := ps.targets.All(ctx)
	if err != nil {
		return err
	}
	mayBeLocal := len(all) == 0 || p.owner.Installer
	if local && !mayBeLocal {
		return bench.Refuse(http.StatusForbidden, "not_installer", "only the installer may have a project on the server itself")
	} else if !local {
		err = ps.targets.WithActive(ctx, func(active targets.Target) error {
			if engine, err := ps.targets.Engine(ctx, active.ID); err != nil {
				return err
			} else if engine.Remote() {
				return conflict("no_target", "the active deploy target is on another machine, and can't hold projects")
			}
			p.Target = active.ID
			return ps.insert(ctx, p, filepath.Join(container.Storage(ps.DataDir), "projects"))
		})
		if !errors.Is(err, targets.ErrNoneActive) || !mayBeLocal {
			return err
		}
	}
	return ps.insert(ctx, p, filepath.Join(ps.home, archive.Name, "workspaces"))
}

func (ps *Projects) insert(ctx context.Context, p Project, parent string) error {
	var count int
	if err := ps.DB.QueryRowContext(ctx, "SELECT count(*) FROM projects WHERE owner = ?", p.owner.ID).Scan(&count); err != nil {
		return err
	} else if count >= maxProjects {
		return invalid("you can have at most %d projects", maxProjects)
	}
	if err := os.MkdirAll(filepath.Join(parent, p.ID), 0o700); err != nil {
		return err
	}
	root, err := filepath.EvalSymlinks(filepath.Join(parent, p.ID))
	if err != nil {
		return err
	}
	_, err = ps.DB.ExecContext(ctx, "INSERT INTO projects (id, owner, name, repository, target, root, state, active_at) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
		p.ID, p.owner.ID, p.Name, p.Repository, p.Target, root, Stopped, time.Now().UnixMilli())
	return err
}
