package targets

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/reef/reef/plugins/service/workbench/internal/bench"
	"github.com/reef/reef/plugins/service/workbench/internal/container"
	"github.com/reef/reef/plugins/service/workbench/internal/vault"
)

const maxTargets = 100

// Routes are the installer's alone.
func (t *Targets) Routes() []bench.Route {
	route := func(pattern string, handle func(*bench.Call) error) bench.Route {
		return bench.Route{Pattern: pattern, Access: bench.InstallerOnly, Handle: handle}
	}
	return []bench.Route{
		route("GET /api/deploy-targets", t.serveList),
		route("POST /api/deploy-targets", t.serveSave),
		route("PUT /api/deploy-targets/{target}", t.serveSave),
		route("DELETE /api/deploy-targets/{target}", t.serveDelete),
		route("POST /api/deploy-targets/{target}/check", t.serveCheck),
	}
}

// view tells only which secrets there are.
type view struct {
	Target
	HasHost             bool `json:"hasHost"`
	HasTLS              bool `json:"hasTLS"`
	HasKubernetesConfig bool `json:"hasKubernetesConfig"`
	Unreadable          bool `json:"unreadable"`
}

func (t *Targets) view(ctx context.Context, target Target) view {
	secrets, err := t.secrets(ctx, target)
	return view{target, secrets.Host != "", secrets.Key != "", secrets.Kubeconfig != "", err != nil}
}

func (t *Targets) serveList(c *bench.Call) error {
	all, err := t.All(c.Request.Context())
	if err != nil {
		return err
	}
	views := []view{}
	for _, target := range all {
		views = append(views, t.view(c.Request.Context(), target))
	}
	return c.Reply(views)
}

func (t *Targets) serveSave(c *bench.Call) error {
	var f form
	if err := c.Decode(&f); err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	ctx, id := c.Request.Context(), c.Request.PathValue("target")
	all, err := t.All(ctx)
	if err != nil {
		return err
	}
	target := Target{ID: strings.ToLower(rand.Text()[:12])}
	if id != "" {
		if target, err = t.Get(ctx, id); err != nil {
			return err
		}
	} else if len(all) >= maxTargets {
		return bench.Refuse(http.StatusBadRequest, "invalid_target", "there can be at most %d targets", maxTargets)
	}
	if err := t.apply(ctx, &target, f); err != nil {
		return err
	}
	if slices.ContainsFunc(all, func(other Target) bool { return other.ID != id && strings.EqualFold(other.Name, target.Name) }) {
		return bench.Refuse(http.StatusConflict, "conflict", "another target is named %s", target.Name)
	}
	imported := slices.DeleteFunc(all, func(other Target) bool { return !other.Flags })
	if err := t.save(ctx, append(imported, target)...); err != nil {
		return err
	}
	return c.Reply(t.view(ctx, target))
}

// apply changes a target as a form has it. Secrets whose key is lost can be entered again, even while it is in use.
func (t *Targets) apply(ctx context.Context, target *Target, f form) error {
	old, err := t.secrets(ctx, *target)
	f.tidy(old)
	lost := errors.Is(err, vault.ErrUnreadable) && (f.ForgetSecrets || f.Secrets != container.Secrets{})
	if err != nil && !lost {
		return err
	}
	if err := f.check(); err != nil {
		return err
	}
	moved := f.Engine != target.Engine || f.Cluster != target.Cluster || !lost && (f.Host != old.Host || servers(f.Kubeconfig) != servers(old.Kubeconfig))
	if moved {
		if err := t.checkUnused(ctx, target.ID); err != nil {
			return err
		}
	}
	if moved || f.Secrets != old {
		target.Checked = nil
		if err := os.RemoveAll(container.Files(t.DataDir, target.ID)); err != nil {
			return err
		}
	}
	target.Settings, target.Active, target.Flags = f.Settings, f.Active, false
	return t.seal(ctx, target, f.Secrets)
}

func (t *Targets) serveDelete(c *bench.Call) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	ctx := c.Request.Context()
	target, err := t.Get(ctx, c.Request.PathValue("target"))
	if err != nil {
		return err
	} else if target.Flags {
		return bench.Refuse(http.StatusConflict, "invalid_state", "this target comes from --containers; start the server without that")
	}
	if err := t.checkUnused(ctx, target.ID); err != nil {
		return err
	}
	if _, err := t.DB.ExecContext(ctx, "DELETE FROM targets WHERE id = ?1; UPDATE environments SET target = '' WHERE target = ?1", target.ID); err != nil {
		return err
	}
	if err := os.RemoveAll(container.Files(t.DataDir, target.ID)); err != nil {
		return err
	}
	return c.Reply(struct{}{})
}

func (t *Targets) serveCheck(c *bench.Call) error {
	ctx, id := c.Request.Context(), c.Request.PathValue("target")
	engine, err := t.Engine(ctx, id)
	if err != nil {
		return err
	}
	version, err := engine.Ping(ctx)
	check := Check{err == nil, "version " + version, time.Now()}
	if err != nil {
		check.Message = err.Error()
	}
	encoded, _ := json.Marshal(check) // They are plain values.
	if _, err := t.DB.ExecContext(ctx, "UPDATE targets SET checked = ? WHERE id = ?", string(encoded), id); err != nil {
		return err
	}
	return c.Reply(check)
}
