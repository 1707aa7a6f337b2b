package supervisor

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/proto/system"
	"github.com/reef/reef/registry"
)

// Access lets one process of a plugin call the host's methods that its manifest names.
type Access struct {
	Token  string
	Revoke func()
	runDir string
	// Socket is where the host listens, or "" for a plugin that may call nothing.
	Socket string
}

// caller is the holder of a token.
type caller struct {
	*registry.Plugin
	terminal bool
}

// AdmitCommand issues the token for a process that has the owner's terminal.
func (s *Supervisor) AdmitCommand(p *registry.Plugin) (*Access, error) {
	return s.admit(&caller{Plugin: p, terminal: true})
}

// admit issues the token for one launch of a plugin.
func (s *Supervisor) admit(p *caller) (*Access, error) {
	dir, err := s.runDir.path()
	if err != nil {
		return nil, err
	}
	access := &Access{Token: rand.Text(), Revoke: func() {}, runDir: dir}
	if len(p.Permissions.Host)+len(p.Permissions.Control) == 0 {
		return access, nil
	}
	access.Socket = filepath.Join(dir, "host")
	if err := s.callbacks.serve(access.Socket); err != nil {
		return nil, err
	}
	key := sha256.Sum256([]byte(access.Token)) // So that a lookup's timing says nothing of a token.
	s.callbacks.callers.Store(key, p)
	access.Revoke = func() { s.callbacks.callers.Delete(key) }
	return access, nil
}

// AtTerminal reports whether a call is from a command, or from this process itself.
func (s *Supervisor) AtTerminal(ctx context.Context) bool {
	token := reefv1.Metadata(ctx, reefv1.TokenKey)
	holder := s.callbacks.holder(token)
	return token == "" || holder != nil && holder.terminal
}

// Caller is the plugin that has made a call, or nil.
func (s *Supervisor) Caller(ctx context.Context) *registry.Plugin {
	if holder := s.callbacks.holder(reefv1.Metadata(ctx, reefv1.TokenKey)); holder != nil {
		return holder.Plugin
	}
	return nil
}

// Bundled reports whether a call is from a bundled plugin.
func (s *Supervisor) Bundled(ctx context.Context) bool {
	p := s.Caller(ctx)
	return p != nil && p.Bundled
}

// Commander is the plugin whose command has made a call, or nil for any other caller.
func (s *Supervisor) Commander(ctx context.Context) *registry.Plugin {
	if holder := s.callbacks.holder(reefv1.Metadata(ctx, reefv1.TokenKey)); holder != nil && holder.terminal {
		return holder.Plugin
	}
	return nil
}

// callbacks is the server that plugins call. It listens from the launch of the first plugin that may.
type callbacks struct {
	register func(*grpc.Server)
	callers  sync.Map // A token's hash to its *caller.

	mu     sync.Mutex
	server *grpc.Server
	closed bool
}

func (c *callbacks) serve(socket string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return errClosed
	}
	if c.server != nil {
		return nil
	}
	listener, err := system.Listen(socket)
	if err != nil {
		return err
	}
	server := reefv1.NewServer(c.admit)
	c.register(server)
	go func() { _ = server.Serve(listener) }() // It returns when close stops it.
	c.server = server
	return nil
}

func (c *callbacks) holder(token string) *caller {
	found, _ := c.callers.Load(sha256.Sum256([]byte(token)))
	p, _ := found.(*caller)
	return p
}

func (c *callbacks) admit(token, method string) error {
	p := c.holder(token)
	if p == nil {
		return status.Error(codes.Unauthenticated, "the call lacks a running plugin's token")
	}
	granted := p.Permissions.Control
	if path.Dir(method) == "/"+reefv1.Host_ServiceDesc.ServiceName {
		granted = p.Permissions.Host
	}
	if !slices.Contains(granted, path.Base(method)) {
		return status.Errorf(codes.PermissionDenied, "the manifest of plugin %s doesn't ask for %s", p.Name, method)
	}
	return nil
}

// close waits for running handlers, so that a turn or a command can clean up after itself.
func (c *callbacks) close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
	if c.server != nil {
		c.server.Stop()
	}
}
