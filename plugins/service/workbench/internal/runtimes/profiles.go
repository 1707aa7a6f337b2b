package runtimes

import (
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/reef/reef/plugins/service/workbench/internal/bench"
	"github.com/reef/reef/plugins/service/workbench/internal/store"
)

const (
	maxProfiles = 50
	// maxEntries is of arguments, and of variables.
	maxEntries = 32
	// barred variables would change which code runs, as do all that begin with LD_ or DYLD_.
	barred = "NODE_OPTIONS BASH_ENV ENV IFS PATH SHELL PYTHONSTARTUP PERL5OPT"
)

// profile is what the installer adds to every start of a runtime, while it is that runtime's active one.
type profile struct {
	ID      string   `json:"id"`
	Name    string   `json:"name"`
	Runtime string   `json:"runtime"`
	Active  bool     `json:"active"`
	Model   string   `json:"model"`
	Args    []string `json:"args"`
	// Env has NAME=value pairs.
	Env []string `json:"env"`
}

func invalid(format string, args ...any) error {
	return bench.Refuse(http.StatusBadRequest, "validation", format, args...)
}

func fits(text string, most int) bool {
	return utf8.RuneCountInString(text) <= most && !strings.ContainsFunc(text, unicode.IsControl)
}

func (p *profile) check() error {
	p.Name, p.Model = strings.TrimSpace(p.Name), strings.TrimSpace(p.Model)
	switch _, ok := lookUp(p.Runtime); {
	case !ok || p.Runtime == shell:
		return invalid("there is no runtime %q that takes a profile", p.Runtime)
	case p.Name == "" || !fits(p.Name, 60):
		return invalid("a name is one line of 1 to 60 characters")
	case !fits(p.Model, 200):
		return invalid("a model is one line of up to 200 characters")
	case len(p.Args) > maxEntries || len(p.Env) > maxEntries:
		return invalid("a profile has up to %d arguments, and as many variables", maxEntries)
	case slices.ContainsFunc(p.Args, func(arg string) bool { return !fits(arg, 400) }):
		return invalid("an argument is one line of up to 400 characters")
	}
	for i, pair := range p.Env {
		name, value, found := strings.Cut(pair, "=")
		switch upper := strings.ToUpper(name); {
		case !found || !isVariable(name): // The text may be a secret, so the error doesn't quote it.
			return invalid("variable %d isn't NAME=value, with a name of letters, digits and _", i+1)
		case slices.Contains(strings.Fields(barred), upper) || strings.HasPrefix(upper, "LD_") || strings.HasPrefix(upper, "DYLD_"):
			return invalid("%s can't be set, since it changes which code runs", name)
		case !fits(value, 2000):
			return invalid("the value of %s is one line of up to 2,000 characters", name)
		}
	}
	return nil
}

func isVariable(name string) bool {
	const letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_"
	return name != "" && len(name) <= 100 && strings.Contains(letters, name[:1]) && strings.Trim(name, letters+"0123456789") == ""
}

func (r *Runtimes) profiles(ctx context.Context, where string, args ...any) ([]profile, error) {
	return store.Collect(ctx, r.DB, func(rows *sql.Rows, p *profile) error {
		var args, env []byte
		err := rows.Scan(&p.ID, &p.Name, &p.Runtime, &p.Active, &p.Model, &args, &env)
		return errors.Join(err, json.Unmarshal(args, &p.Args), json.Unmarshal(env, &p.Env))
	}, "SELECT id, name, runtime, active, model, args, env FROM profiles WHERE "+where+" ORDER BY runtime, name", args...)
}

// active is empty for a runtime that has none.
func (r *Runtimes) active(ctx context.Context, runtime string) (profile, error) {
	found, err := r.profiles(ctx, "runtime = ? AND active", runtime)
	if len(found) == 0 {
		return profile{}, err
	}
	return found[0], nil
}

// listProfiles shows others no argument and no variable's value, since either may hold a key.
func (r *Runtimes) listProfiles(c *bench.Call) error {
	all, err := r.profiles(c.Request.Context(), "true")
	if err != nil {
		return err
	}
	for i := 0; i < len(all) && !c.User.Installer; i++ {
		all[i].Args = []string{}
		for j, pair := range all[i].Env {
			all[i].Env[j], _, _ = strings.Cut(pair, "=")
		}
	}
	names := map[string]string{}
	for _, one := range known() {
		names[one.id] = r.Name(one.id)
	}
	delete(names, shell)
	return c.Reply(map[string]any{"profiles": all, "runtimes": names})
}

func (r *Runtimes) saveProfile(c *bench.Call) error {
	var p profile
	if err := c.Decode(&p); err != nil {
		return err
	}
	if err := p.check(); err != nil {
		return err
	}
	ctx := c.Request.Context()
	tx, err := r.DB.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // It fails after a commit.
	p.ID = c.Request.PathValue("id")
	var count, same int
	switch err := tx.QueryRowContext(ctx, "SELECT count(*), count(*) FILTER (WHERE id = ?) FROM profiles", p.ID).Scan(&count, &same); {
	case err != nil:
		return err
	case p.ID == "" && count >= maxProfiles:
		return invalid("there are %d profiles, which is the most; delete one", maxProfiles)
	case p.ID == "":
		p.ID = strings.ToLower(rand.Text())
	case same == 0:
		return bench.ErrNotFound
	}
	if _, err := tx.ExecContext(ctx, "UPDATE profiles SET active = false WHERE runtime = ? AND ?", p.Runtime, p.Active); err != nil {
		return err
	}
	if _, err := tx.ExecContext(ctx, "REPLACE INTO profiles (id, name, runtime, active, model, args, env) VALUES (?, ?, ?, ?, ?, ?, ?)",
		p.ID, p.Name, p.Runtime, p.Active, p.Model, list(p.Args), list(p.Env)); err != nil {
		return err
	}
	if err := tx.Commit(); err != nil {
		return err
	}
	return c.Reply(p)
}

func list(words []string) string {
	encoded, _ := json.Marshal(append([]string{}, words...)) // Strings always encode.
	return string(encoded)
}

func (r *Runtimes) deleteProfile(c *bench.Call) error {
	if _, err := r.DB.ExecContext(c.Request.Context(), "DELETE FROM profiles WHERE id = ?", c.Request.PathValue("id")); err != nil {
		return err
	}
	return c.Reply(struct{}{})
}
