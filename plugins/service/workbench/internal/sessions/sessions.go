// Package sessions keeps the records of terminals and chats, binds their roots to their owners, and serves both.
package sessions

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/reef/reef/plugins/service/workbench/internal/archive"
	"github.com/reef/reef/plugins/service/workbench/internal/bench"
)

const (
	maxName    = 200
	maxCommand = 16 << 10
	// maxSessions is for one account.
	maxSessions = 10_000
)

// Sessions is a [bench.Sessions].
type Sessions struct {
	*bench.Bench
	engines  map[bench.Kind]bench.Engine
	watchers watchers
	// turns keeps a session from being started as it is being deleted, or as its owner is shut out.
	turns  bench.Turns
	allows atomic.Pointer[func(owner int64) bool]
}

// New has no engines yet.
func New(b *bench.Bench) *Sessions {
	return &Sessions{Bench: b, engines: map[bench.Kind]bench.Engine{}}
}

// Use names the engine of a kind, before anything is served.
func (s *Sessions) Use(kind bench.Kind, engine bench.Engine) { s.engines[kind] = engine }

// Create checks the folder, binds its root to the user, stores the record, and has its engine start it.
// One that doesn't start leaves nothing behind.
func (s *Sessions) Create(ctx context.Context, user bench.User, session bench.Session) (_ bench.Session, err error) {
	session.ID, session.Owner = strings.ToLower(rand.Text()), user.ID
	session.CreatedAt = time.UnixMilli(time.Now().UnixMilli())
	session.UpdatedAt = session.CreatedAt
	switch {
	case s.engines[session.Kind] == nil:
		return bench.Session{}, bench.Refuse(http.StatusBadRequest, "validation", "a session's kind is terminal or chat")
	case len(session.Command) > maxCommand || len(session.Runtime) > maxName || strings.ContainsRune(session.Command, 0):
		return bench.Session{}, bench.Refuse(http.StatusBadRequest, "validation", "a command is text of at most %d KiB", maxCommand>>10)
	}
	if err := s.settle(ctx, user, &session); err != nil {
		return bench.Session{}, err
	}
	if session.Name, err = tidyName(cmp.Or(strings.TrimSpace(session.Name), clip(path.Base(session.Dir)))); err != nil {
		return bench.Session{}, err
	}
	if err := s.insert(ctx, session); err != nil {
		return bench.Session{}, err
	}
	if err := s.Start(ctx, user, session); err != nil {
		if err := s.delete(context.WithoutCancel(ctx), session); err != nil {
			s.Log.Error("a session that didn't start is left", "session", session.ID, "error", err)
		}
		return bench.Session{}, err
	}
	return session, nil
}

func clip(name string) string {
	return string([]rune(name)[:min(maxName, utf8.RuneCountInString(name))])
}

func tidyName(name string) (string, error) {
	name = strings.Join(strings.FieldsFunc(name, func(r rune) bool { return r == ' ' || unicode.IsControl(r) }), " ")
	if name == "" || name != clip(name) {
		return "", bench.Refuse(http.StatusBadRequest, "invalid_name", "a name has from 1 to %d characters", maxName)
	}
	return name, nil
}

// Suggest names a session after some text, if it is still named after its folder. It asks no engine.
func (s *Sessions) Suggest(session bench.Session, text string) {
	const most = 60
	name, err := tidyName(clip(strings.TrimSpace(text)))
	if err != nil {
		return
	} else if letters := []rune(name); len(letters) > most {
		name = string(letters[:most-1]) + "…"
	}
	if _, err := s.DB.ExecContext(s.Life, "UPDATE sessions SET name = ? WHERE id = ? AND name = ?", name, session.ID, path.Base(session.Dir)); err == nil {
		s.watchers.tell(session.Owner, session.ID)
	}
}

// Start gives a session a process, unless it has one.
func (s *Sessions) Start(ctx context.Context, user bench.User, session bench.Session) error {
	defer s.turns.Take(session.ID)()
	if _, err := s.Get(ctx, user.ID, session.ID); err != nil {
		return err
	}
	if s.Life.Err() != nil {
		return bench.ErrShuttingDown
	}
	if allows := s.allows.Load(); allows != nil && !(*allows)(user.ID) {
		return bench.Refuse(http.StatusForbidden, "not_allowed", "this account has left the allow-list")
	}
	// The place comes first, since a project's root may not be there before it has started.
	place, err := s.Places.Place(ctx, user, session.Project)
	if err != nil {
		return err
	}
	defer place.Hold()()
	if _, err := place.OnHost(session.Dir); err != nil {
		return archive.Unavailable(errors.New("it is outside " + place.Base()))
	}
	folder, err := s.Archive(session, bench.Records)
	if err != nil {
		return err
	}
	_ = folder.Close()
	defer s.Changed(session)
	return s.engines[session.Kind].Start(ctx, user, session)
}

func (s *Sessions) end(session bench.Session) {
	if s.state(session) != bench.Ended {
		defer s.watchers.tell(session.Owner, session.ID)
	}
	if engine := s.engines[session.Kind]; engine != nil {
		engine.End(session.ID)
	}
}

func (s *Sessions) endAll(all []bench.Session) {
	var ending sync.WaitGroup
	for _, session := range all {
		ending.Go(func() { s.end(session) })
	}
	ending.Wait()
}

func (s *Sessions) state(session bench.Session) bench.State {
	if engine := s.engines[session.Kind]; engine != nil {
		return engine.State(session.ID)
	}
	return bench.Ended
}

// delete removes a session, its files and its children. If the files can't go, the record does, and the root stays its owner's.
func (s *Sessions) delete(ctx context.Context, session bench.Session) error {
	defer s.turns.Take(session.ID)()
	children, err := s.find(ctx, "owner = ? AND parent = ?", session.Owner, session.ID)
	for _, child := range children {
		err = errors.Join(err, s.delete(ctx, child))
	}
	if err != nil {
		return err
	}
	s.end(session)
	left := archive.Forget(session)
	if left != nil {
		s.Log.Warn("a deleted session's files may be left", "session", session.ID, "error", left)
	}
	if _, err := s.DB.ExecContext(ctx, "DELETE FROM sessions WHERE id = ?", session.ID); err != nil {
		return err
	}
	s.watchers.tell(session.Owner, session.ID)
	if left != nil {
		return nil
	}
	return s.release(ctx, session)
}

// EndIn ends the processes of a project's sessions, and with forget also deletes them.
func (s *Sessions) EndIn(ctx context.Context, owner int64, project string, forget bool) error {
	all, err := s.find(ctx, "owner = ? AND project = ?", owner, project)
	s.endAll(all)
	for i := 0; forget && i < len(all); i++ {
		err = errors.Join(err, s.delete(ctx, all[i]))
	}
	return err
}

// Admit says whose sessions may run, and ends all others. Their records stay.
func (s *Sessions) Admit(ctx context.Context, allows func(owner int64) bool) error {
	s.allows.Store(&allows)
	all, err := s.find(ctx, "true")
	var ending sync.WaitGroup
	for _, session := range all {
		if !allows(session.Owner) {
			ending.Go(func() {
				defer s.turns.Take(session.ID)() // It may be starting.
				s.end(session)
			})
		}
	}
	ending.Wait()
	return err
}

// Changed notes the time, and tells the owner's pages. It asks no engine, so an engine may call it under its own lock.
func (s *Sessions) Changed(session bench.Session) {
	if _, err := s.DB.ExecContext(s.Life, "UPDATE sessions SET updated_at = ? WHERE id = ?", time.Now().UnixMilli(), session.ID); err != nil && s.Life.Err() == nil {
		s.Log.Error("a session's time wasn't saved", "session", session.ID, "error", err)
	}
	s.watchers.tell(session.Owner, session.ID)
}

// Close ends all processes.
func (s *Sessions) Close() error {
	all, err := s.find(context.Background(), "true")
	s.endAll(all)
	return err
}
