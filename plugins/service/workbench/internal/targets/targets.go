// Package targets keeps the deploy targets: the engines on which environments and projects run.
package targets

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/reef/reef/plugins/service/workbench/internal/bench"
	"github.com/reef/reef/plugins/service/workbench/internal/container"
	"github.com/reef/reef/plugins/service/workbench/internal/settings"
	"github.com/reef/reef/plugins/service/workbench/internal/store"
	"github.com/reef/reef/plugins/service/workbench/internal/vault"
)

// FromFlags is the id of the target that the flags describe. It gets a row as the first other one does.
const FromFlags = "default"

var (
	// ErrUnknown is for a target that is missing.
	ErrUnknown = bench.Refuse(http.StatusNotFound, "unknown_target", "that deploy target no longer exists")
	// ErrNoneActive is for when there are targets, and nothing new may go to any.
	ErrNoneActive = bench.Refuse(http.StatusConflict, "no_target", "no deploy target is active; the installer picks one in the settings")
)

// Target is one as the installer sees it, without its secrets.
type Target struct {
	ID string `json:"id"`
	container.Settings
	Active bool `json:"active"`
	// Flags says that it has no row.
	Flags   bool   `json:"flags"`
	Checked *Check `json:"checked"`

	sealed string
}

// Check is what an engine last answered.
type Check struct {
	OK      bool      `json:"ok"`
	Message string    `json:"message"`
	At      time.Time `json:"at"`
}

// Targets are all of them.
type Targets struct {
	*bench.Bench
	vault *vault.Vault
	flags settings.Containers
	// mu keeps a target from being changed as something is placed on it.
	mu sync.Mutex
}

// New needs only the bench's DB and DataDir.
func New(b *bench.Bench, v *vault.Vault, flags settings.Containers) *Targets {
	return &Targets{Bench: b, vault: v, flags: flags}
}

// All gives the stored ones, or if there is none, the one that the flags ask for.
func (t *Targets) All(ctx context.Context) ([]Target, error) {
	all, err := store.Collect(ctx, t.DB, func(rows *sql.Rows, target *Target) error {
		var described, checked []byte
		err := rows.Scan(&target.ID, &target.Active, &described, &target.sealed, &checked)
		return errors.Join(err, json.Unmarshal(described, &target.Settings), json.Unmarshal(checked, &target.Checked))
	}, "SELECT id, active, settings, secrets, checked FROM targets ORDER BY rowid")
	if f := t.flags; err == nil && len(all) == 0 && f.Enabled {
		all = append(all, Target{ID: FromFlags, Active: true, Flags: true, Settings: container.Settings{
			Name: FromFlags, Engine: f.Engine, Image: f.Image, CPUs: f.CPUs, Memory: f.Memory, IdleMinutes: f.IdleMinutes, Setup: f.Setup,
		}})
	}
	return all, err
}

// Get fails with [ErrUnknown].
func (t *Targets) Get(ctx context.Context, id string) (Target, error) {
	all, err := t.All(ctx)
	if err != nil {
		return Target{}, err
	}
	if i := slices.IndexFunc(all, func(target Target) bool { return target.ID == id }); i >= 0 {
		return all[i], nil
	}
	return Target{}, ErrUnknown
}

// WithActive lets record note that something is on the active target, which stays as it is meanwhile.
func (t *Targets) WithActive(ctx context.Context, record func(Target) error) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	all, err := t.All(ctx)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(all, func(target Target) bool { return target.Active }); i >= 0 {
		return record(all[i])
	}
	return ErrNoneActive
}

// Engine is a target's.
func (t *Targets) Engine(ctx context.Context, id string) (*container.Engine, error) {
	target, err := t.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	secrets, err := t.secrets(ctx, target)
	if err != nil {
		return nil, err
	}
	return container.Open(t.DataDir, id, target.Settings, secrets)
}

func (t *Targets) secrets(ctx context.Context, target Target) (secrets container.Secrets, err error) {
	if target.sealed == "" {
		return secrets, nil
	}
	plain, err := t.vault.Open(ctx, "target "+target.ID, target.sealed)
	if err != nil {
		return secrets, err
	}
	return secrets, json.Unmarshal(plain, &secrets)
}

func (t *Targets) seal(ctx context.Context, target *Target, secrets container.Secrets) error {
	if target.sealed = ""; secrets == (container.Secrets{}) {
		return nil
	}
	plain, err := json.Marshal(secrets)
	if err == nil {
		target.sealed, err = t.vault.Seal(ctx, "target "+target.ID, plain)
	}
	return err
}

// save stores targets, of which the last active one becomes the only one.
func (t *Targets) save(ctx context.Context, targets ...Target) error {
	tx, err := t.DB.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // It fails once committed.
	for _, target := range targets {
		described, _ := json.Marshal(target.Settings) // They are plain values.
		checked, _ := json.Marshal(target.Checked)
		if _, err := tx.ExecContext(ctx, `UPDATE targets SET active = 0 WHERE ?2;
			INSERT INTO targets (id, active, settings, secrets, checked) VALUES (?1, ?2, ?3, ?4, ?5)
			ON CONFLICT (id) DO UPDATE SET active = ?2, settings = ?3, secrets = ?4, checked = ?5`,
			target.ID, target.Active, string(described), target.sealed, string(checked)); err != nil {
			return err
		}
	}
	return tx.Commit()
}

// checkUnused asks the engine only if something was placed on it, so that a mistyped address can be mended.
func (t *Targets) checkUnused(ctx context.Context, id string) error {
	inUse := func(format string, args ...any) error {
		return bench.Refuse(http.StatusConflict, "target_in_use", format, args...)
	}
	var projects, environments int
	err := t.DB.QueryRowContext(ctx, "SELECT (SELECT count(*) FROM projects WHERE target = ?1), (SELECT count(*) FROM environments WHERE target = ?1)", id).
		Scan(&projects, &environments)
	if err != nil || projects+environments == 0 {
		return err
	} else if projects > 0 {
		return inUse("projects are on this target (%d); their owners must delete them first", projects)
	}
	var found map[string]bool
	engine, err := t.Engine(ctx, id)
	if err == nil {
		found, err = engine.List(ctx)
	}
	if err != nil {
		return inUse("environments may be on this target, and it can't be asked: %v", err)
	} else if len(found) > 0 {
		return inUse("environments are on this target (%d); `host workbench env rm` removes them", len(found))
	}
	return nil
}
