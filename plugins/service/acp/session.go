package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/coder/acp-go-sdk"

	"github.com/reef/reef/proto/reefv1"
)

// session is a conversation that a client has opened. Its id is the conversation's name.
type session struct {
	*agent
	id string

	mu     sync.Mutex
	folder string
	// servers are the MCP servers that the client named as it opened the session.
	servers []*reefv1.Server
	// release, if set, lets the host end them.
	release context.CancelFunc
	// turns are those that are being shown, or wait to be, in order.
	turns []*turn
}

func (s *session) query() *reefv1.SessionQuery { return &reefv1.SessionQuery{Name: s.id} }

func (s *session) update(u acp.SessionUpdate) {
	_ = s.client.SessionUpdate(context.Background(), acp.SessionNotification{SessionId: acp.SessionId(s.id), Update: u}) // A failure hangs up.
}

// nextMessage completes a message for the host.
func (s *session) nextMessage(send *reefv1.SendRequest) {
	s.mu.Lock()
	defer s.mu.Unlock()
	send.Session, send.Folder, send.CanAnswer, send.Lasting = s.id, s.folder, true, s.lasting()
	send.Servers = s.servers
}

// opened is the session of that id, if the client has opened it.
func (a *agent) opened(id acp.SessionId) *session {
	found, _ := a.sessions.Load(string(id))
	s, _ := found.(*session)
	return s
}

// stored is the conversation of that name, or nil.
func (a *agent) stored(ctx context.Context, name string) (*reefv1.Session, error) {
	list, err := a.control.ListSessions(ctx, &reefv1.SessionQuery{Name: name})
	if i := slices.IndexFunc(list.GetSessions(), func(s *reefv1.Session) bool { return s.GetName() == name }); i >= 0 {
		return list.GetSessions()[i], nil
	}
	return nil, failure(err)
}

func folderOf(cwd string) (string, error) {
	if cwd == noFolder {
		return "", nil
	} else if !filepath.IsAbs(cwd) {
		return "", invalid("cwd must be an absolute path, which %q is not", cwd)
	}
	return filepath.Clean(cwd), nil
}

func (a *agent) attach(id, folder string) *session {
	found, _ := a.sessions.LoadOrStore(id, &session{agent: a, id: id})
	s := found.(*session)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.folder = folder
	return s
}

// open attaches a conversation that exists. A cwd replaces its folder.
func (a *agent) open(ctx context.Context, id acp.SessionId, cwd string) (*session, error) {
	if err := a.admit(ctx); err != nil {
		return nil, failure(err)
	}
	folder, err := folderOf(cwd)
	if err != nil {
		return nil, err
	}
	stored, err := a.stored(ctx, string(id))
	if err != nil {
		return nil, err
	} else if stored == nil {
		return nil, acp.NewRequestError(codeNotFound, fmt.Sprintf("session %q not found", id), nil)
	}
	if folder = cmp.Or(folder, stored.GetFolder()); folder != stored.GetFolder() {
		if _, err := a.control.SaveSession(ctx, &reefv1.Session{Name: string(id), Folder: folder}); err != nil {
			return nil, failure(err)
		}
	}
	return a.attach(string(id), folder), nil
}

// afterAnswer runs f once a request has been answered, which is when the library ends its context.
func afterAnswer(request context.Context, f func()) { context.AfterFunc(request, f) }

func (a *agent) NewSession(ctx context.Context, req acp.NewSessionRequest) (none acp.NewSessionResponse, _ error) {
	if err := a.admit(ctx); err != nil {
		return none, failure(err)
	}
	folder, err := folderOf(req.Cwd)
	if err != nil {
		return none, err
	}
	servers, err := serversOf(req.McpServers)
	if err != nil {
		return none, err
	}
	id := "acp-" + strings.ToLower(rand.Text()[:12])
	if _, err := a.control.SaveSession(ctx, &reefv1.Session{Name: id, Folder: folder}); err != nil {
		return none, failure(err)
	}
	afterAnswer(ctx, a.attach(id, folder).use(servers).offerCommands)
	return acp.NewSessionResponse{SessionId: acp.SessionId(id)}, nil
}

func (a *agent) LoadSession(ctx context.Context, req acp.LoadSessionRequest) (acp.LoadSessionResponse, error) {
	return acp.LoadSessionResponse{}, a.reopen(ctx, req.SessionId, req.Cwd, req.McpServers, true)
}

func (a *agent) ResumeSession(ctx context.Context, req acp.ResumeSessionRequest) (acp.ResumeSessionResponse, error) {
	return acp.ResumeSessionResponse{}, a.reopen(ctx, req.SessionId, req.Cwd, req.McpServers, false)
}

func (a *agent) reopen(ctx context.Context, id acp.SessionId, cwd string, named []acp.McpServer, replay bool) error {
	servers, err := serversOf(named)
	if err != nil {
		return err
	}
	s, err := a.open(ctx, id, cwd)
	if err != nil {
		return err
	}
	return s.use(servers).rejoin(ctx, replay)
}

func (a *agent) CloseSession(ctx context.Context, req acp.CloseSessionRequest) (acp.CloseSessionResponse, error) {
	err := a.admit(ctx)
	if err == nil {
		err = a.close(ctx, req.SessionId)
	}
	return acp.CloseSessionResponse{}, failure(err)
}

// close stops a session's turn, and forgets that the client had it open.
func (a *agent) close(ctx context.Context, id acp.SessionId) error {
	if a.lasting() {
		if _, err := a.control.StopTurn(ctx, &reefv1.SessionQuery{Name: string(id)}); err != nil {
			return err
		}
	}
	if s := a.opened(id); s != nil {
		if t := s.current(); t != nil {
			go t.stop()
			<-t.ended
		}
		a.sessions.Delete(s.use(nil).id)
	}
	return nil
}

// DeleteSession succeeds for a session that isn't there, as ACP asks.
func (a *agent) DeleteSession(ctx context.Context, req acp.DeleteSessionRequest) (none acp.DeleteSessionResponse, _ error) {
	if err := a.admit(ctx); err != nil {
		return none, failure(err)
	}
	stored, err := a.stored(ctx, string(req.SessionId))
	if stored == nil {
		return none, err
	}
	if err = a.close(ctx, req.SessionId); err == nil {
		_, err = a.control.DeleteSession(ctx, &reefv1.SessionQuery{Name: stored.GetName()})
	}
	return none, failure(err)
}

// describe gives the client the session's title and time.
func (s *session) describe() {
	if stored, _ := s.stored(s.life, s.id); stored.GetTitle() != "" { // The client can do without.
		s.update(acp.SessionUpdate{SessionInfoUpdate: &acp.SessionSessionInfoUpdate{
			Title: acp.PatchSet(stored.GetTitle()), UpdatedAt: acp.PatchSet(stored.GetUpdated()),
		}})
	}
}
