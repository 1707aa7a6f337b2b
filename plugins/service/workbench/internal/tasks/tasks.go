// Package tasks lets the owner's Reef agent start chats, as the installer, and tells the owner how they go.
package tasks

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/reef/reef/plugins/internal/codinglink"
	"github.com/reef/reef/plugins/service/workbench/internal/bench"
)

// Options are what tasks need of the rest of Reef.
type Options struct {
	// Home is Reef's, and URL the workbench's.
	Home, URL string
	// Installer gives the account's id, or 0.
	Installer func(context.Context) (int64, error)
	// Tell sends Markdown to the owner's chat app.
	Tell func(context.Context, string) error
}

// Tasks serves the coding skill.
type Tasks struct {
	*bench.Bench
	Options
	reports reports
	token   string
	server  *http.Server
	socket  string
}

// New opens the socket. If it can't, the workbench goes on without tasks.
func New(b *bench.Bench, o Options) (*Tasks, error) {
	t := &Tasks{Bench: b, Options: o, token: rand.Text()}
	b.Chats.Listen(t.hear)
	if err := t.settleDebts(); err != nil {
		return nil, err
	}
	listener, err := t.listen(filepath.Join(o.Home, "data", codinglink.Plugin))
	if err != nil {
		b.Log.Warn("Reef can't start coding tasks here", "error", err)
		return t, nil
	}
	t.server = &http.Server{Handler: t, ReadHeaderTimeout: time.Minute, BaseContext: func(net.Listener) context.Context { return b.Life }}
	go func() { _ = t.server.Serve(listener) }() // It ends with Close.
	return t, nil
}

func (t *Tasks) listen(dir string) (net.Listener, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	t.socket = filepath.Join(dir, codinglink.Socket)
	address := t.socket
	if runtime.GOOS == "linux" { // The whole path may be longer than the kernel takes.
		folder, err := os.Open(dir)
		if err != nil {
			return nil, err
		}
		defer folder.Close()
		address = fmt.Sprintf("/proc/self/fd/%d/%s", folder.Fd(), codinglink.Socket)
	}
	if other, err := new(net.Dialer).DialContext(t.Life, "unix", address); err == nil {
		return nil, errors.Join(errors.New("another workbench of this home takes them"), other.Close())
	}
	_ = os.Remove(t.socket) // One that a crash has left.
	if err := os.WriteFile(filepath.Join(dir, codinglink.Token), []byte(t.token), 0o600); err != nil {
		return nil, err
	}
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: address})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false)
	return listener, nil
}

// Routes are none: no browser reaches this.
func (t *Tasks) Routes() []bench.Route { return nil }

// Close waits for what is under way, which ends with the server's life.
func (t *Tasks) Close() (err error) {
	if t.server != nil {
		ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
		defer cancel()
		err = t.server.Shutdown(ctx)
		_ = os.Remove(t.socket) // The next start would.
	}
	t.reports.sending.Wait()
	return err
}

func (t *Tasks) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+t.token)) != 1 {
		http.Error(w, "that isn't the workbench's token", http.StatusUnauthorized)
		return
	}
	var asked codinglink.Request
	var text string
	err := json.NewDecoder(http.MaxBytesReader(w, r.Body, 1<<20)).Decode(&asked)
	if err == nil {
		text, err = t.serve(r.Context(), filepath.Base(r.URL.Path), asked)
	}
	if refusal, ok := errors.AsType[*bench.Refusal](err); ok {
		err = errors.New(refusal.Message)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusConflict)
		return
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	fmt.Fprint(w, text)
}

func (t *Tasks) serve(ctx context.Context, action string, asked codinglink.Request) (string, error) {
	user, err := t.installer(ctx)
	if err != nil {
		return "", err
	}
	var p plan
	switch action {
	case codinglink.Status:
		return t.status(ctx, user)
	case codinglink.Start:
		p, err = t.planStart(ctx, user, asked)
	case codinglink.Say:
		p, err = t.planSay(ctx, user, asked)
	case codinglink.Answer:
		p, err = t.planAnswer(ctx, user, asked)
	default:
		err = fmt.Errorf("there is no action %q", action)
	}
	switch {
	case err != nil || asked.Approved == "":
		return p.description, err
	case asked.Approved != p.description:
		return "", errors.New("nothing was done, since it has changed after the owner was asked; call it again")
	}
	return p.do()
}

func (t *Tasks) installer(ctx context.Context) (bench.User, error) {
	id, err := t.Installer(ctx)
	user := bench.User{ID: id, Installer: true}
	if err != nil {
		return user, err
	} else if id == 0 {
		return user, fmt.Errorf("a task runs as the workbench's installer, and nobody has signed in yet; the owner can do that at %s", t.URL)
	}
	return user, t.DB.QueryRowContext(ctx, "SELECT login, name, email FROM users WHERE id = ?", id).Scan(&user.Login, &user.Name, &user.Email)
}
