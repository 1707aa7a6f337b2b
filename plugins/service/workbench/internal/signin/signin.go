// Package signin says who a request is from: it signs accounts in with GitHub, and holds them to the allow-list.
package signin

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/reef/reef/plugins/service/workbench/internal/bench"
	"github.com/reef/reef/plugins/service/workbench/internal/settings"
	"github.com/reef/reef/plugins/service/workbench/internal/store"
)

const (
	// The prefix keeps other hosts of the same domain from setting it.
	cookieName = "__Host-workbench"
	// lifetime counts from the last use.
	lifetime = 30 * 24 * time.Hour
)

// SignIn knows the accounts.
type SignIn struct {
	*bench.Bench
	// base is the URL that GitHub sends browsers back to.
	base     string
	settings atomic.Pointer[settings.Settings]
	// calls has each *call that is being served.
	calls sync.Map
}

type call struct {
	user int64
	hash string
	end  context.CancelFunc
}

// New ends the sign-ins of accounts that have left the allow-list since the last run.
func New(b *bench.Bench, s *settings.Settings, base string) (*SignIn, error) {
	in := &SignIn{Bench: b, base: base}
	return in, in.Apply(s)
}

// Apply puts an OAuth app and an allow-list in force. Whoever isn't on it loses their sign-ins, and their calls, sessions and containers end.
func (in *SignIn) Apply(s *settings.Settings) error {
	in.settings.Store(s)
	in.endCalls(func(c *call) bool { return !s.Allows(c.user) })
	users, err := store.Column[int64](in.Life, in.DB, "SELECT DISTINCT owner FROM sign_ins")
	for _, id := range slices.DeleteFunc(users, s.Allows) {
		in.Log.Info("an account has left the allow-list, and is signed out", "id", id)
		_, failure := in.DB.ExecContext(in.Life, "DELETE FROM sign_ins WHERE owner = ?", id)
		err = errors.Join(err, failure)
	}
	return errors.Join(err, in.Sessions.Admit(in.Life, s.Allows), in.stopPlaces(s))
}

func (in *SignIn) stopPlaces(s *settings.Settings) error {
	places, ok := in.Places.(bench.Dismisser)
	if !ok {
		return nil
	}
	users, err := store.Column[int64](in.Life, in.DB, "SELECT id FROM users")
	for _, id := range slices.DeleteFunc(users, s.Allows) {
		err = errors.Join(err, places.Dismiss(in.Life, id))
	}
	return err
}

func (in *SignIn) endCalls(which func(*call) bool) {
	for key := range in.calls.Range {
		if c, ok := key.(*call); ok && which(c) {
			c.end()
		}
	}
}

func hashOf(token string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(token))) }

func setCookie(w http.ResponseWriter, name, value string, age time.Duration) {
	http.SetCookie(w, &http.Cookie{Name: name, Value: value, Path: "/", MaxAge: int(age.Seconds()), Secure: true, HttpOnly: true, SameSite: http.SameSiteLaxMode})
}

// Identify says who has sent a request. Until the request's context ends, it calls end if that sign-in does.
func (in *SignIn) Identify(w http.ResponseWriter, r *http.Request, end context.CancelFunc) (user bench.User, err error) {
	cookie, err := r.Cookie(cookieName)
	if err != nil {
		return user, in.signedOut()
	}
	ctx, hash := r.Context(), hashOf(cookie.Value)
	var expires int64
	err = in.DB.QueryRowContext(ctx, "SELECT owner, expires_at FROM sign_ins WHERE hash = ? AND expires_at > ?", hash, time.Now().UnixMilli()).Scan(&user.ID, &expires)
	if err == nil {
		// The call is listed before the checks, so that a change is seen by the one or the other.
		c := &call{user.ID, hash, end}
		in.calls.Store(c, nil)
		context.AfterFunc(ctx, func() { in.calls.Delete(c) })
		err = in.DB.QueryRowContext(ctx, "SELECT login, name, email FROM users JOIN sign_ins ON owner = id WHERE hash = ?", hash).Scan(&user.Login, &user.Name, &user.Email)
	}
	if errors.Is(err, sql.ErrNoRows) || err == nil && !in.settings.Load().Allows(user.ID) {
		return bench.User{}, in.signedOut()
	} else if err != nil {
		return bench.User{}, err
	}
	if time.Until(time.UnixMilli(expires)) < lifetime-24*time.Hour {
		// If that fails, as on a full disk, the sign-in is still good.
		_, _ = in.DB.ExecContext(ctx, "UPDATE sign_ins SET expires_at = ? WHERE hash = ?", time.Now().Add(lifetime).UnixMilli(), hash)
		setCookie(w, cookieName, cookie.Value, lifetime)
	}
	installer, err := in.Installer(ctx)
	user.Installer = installer == user.ID
	return user, err
}

func (in *SignIn) signedOut() error {
	refusal := bench.Refuse(http.StatusUnauthorized, "authentication_required", "sign in first")
	refusal.Detail = map[string]bool{"configured": in.settings.Load().SignInConfigured()}
	return refusal
}

// Installer is the id of the first account to have signed in, among those that still may. It is 0 if there is none.
func (in *SignIn) Installer(ctx context.Context) (int64, error) {
	users, err := store.Column[int64](ctx, in.DB, "SELECT id FROM users ORDER BY arrival")
	if i := slices.IndexFunc(users, in.settings.Load().Allows); i >= 0 {
		return users[i], err
	}
	return 0, err
}

// admit gives a browser a new sign-in.
func (in *SignIn) admit(ctx context.Context, w http.ResponseWriter, user bench.User) error {
	if _, err := in.DB.ExecContext(ctx, `INSERT INTO users (id, login, name, email, arrival) VALUES (?1, ?2, ?3, ?4, (SELECT coalesce(max(arrival), 0) + 1 FROM users))
		ON CONFLICT (id) DO UPDATE SET login = ?2, name = ?3, email = ?4`, user.ID, user.Login, user.Name, user.Email); err != nil {
		return err
	}
	if _, err := in.DB.ExecContext(ctx, "DELETE FROM sign_ins WHERE expires_at <= ?", time.Now().UnixMilli()); err != nil {
		return err
	}
	token := rand.Text() + rand.Text()
	if _, err := in.DB.ExecContext(ctx, "INSERT INTO sign_ins (hash, owner, expires_at) VALUES (?, ?, ?)", hashOf(token), user.ID, time.Now().Add(lifetime).UnixMilli()); err != nil {
		return err
	}
	setCookie(w, cookieName, token, lifetime)
	return nil
}

func (in *SignIn) logout(c *bench.Call) error {
	if cookie, err := c.Request.Cookie(cookieName); err == nil {
		hash := hashOf(cookie.Value)
		if _, err := in.DB.ExecContext(c.Request.Context(), "DELETE FROM sign_ins WHERE hash = ?", hash); err != nil {
			return err
		}
		in.endCalls(func(c *call) bool { return c.hash == hash })
	}
	setCookie(c, cookieName, "", -time.Second)
	return c.Reply(struct{}{})
}
