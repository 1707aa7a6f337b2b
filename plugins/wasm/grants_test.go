package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/plugintest"
)

const secret = "open-sesame-0123456789"

// service echoes what it is sent, and reports it on seen.
type service struct {
	*httptest.Server
	seen chan string
}

func startService(t *testing.T) *service {
	s, mux, released := &service{seen: make(chan string, 100)}, http.NewServeMux(), make(chan struct{})
	mux.HandleFunc("/echo", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		got := r.URL.RawQuery + "|" + r.Header.Get("X-Key") + "|" + string(body)
		s.seen <- got
		_, _ = io.WriteString(w, got)
	})
	mux.HandleFunc("/redirect", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, r.URL.Query().Get("to"), http.StatusTemporaryRedirect)
	})
	mux.HandleFunc("/release", func(http.ResponseWriter, *http.Request) { released <- struct{}{} })
	mux.HandleFunc("/hold", func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-released:
			_, _ = io.WriteString(w, "released")
		case <-r.Context().Done():
		}
	})
	mux.HandleFunc("/socket", func(w http.ResponseWriter, r *http.Request) {
		conn, err := websocket.Accept(w, r, nil)
		if err != nil {
			return
		}
		if kind, message, err := conn.Read(r.Context()); err == nil {
			s.seen <- string(message)
			_ = conn.Write(r.Context(), kind, message)
		}
		_ = conn.Close(websocket.StatusNormalClosure, "")
	})
	s.Server = httptest.NewServer(mux)
	t.Cleanup(s.Close)
	return s
}

func (s *service) address() string { return s.Listener.Addr().String() }

// named is its URL under a name that the tests' resolver leads back to it.
func (s *service) named(host string) string { return strings.Replace(s.URL, "127.0.0.1", host, 1) }

type recallingHost struct{ reefv1.UnimplementedHostServer }

func (recallingHost) RecallMemory(ctx context.Context, req *reefv1.RecallRequest) (*reefv1.EntryList, error) {
	return &reefv1.EntryList{Entries: []*reefv1.Entry{{Content: req.GetQuery() + " for " + reefv1.Metadata(ctx, reefv1.CallKey)}}}, nil
}

func TestOneSourceOnBothRuntimes(t *testing.T) {
	s, notes := startService(t), t.TempDir()
	for name, opts := range map[string]plugintest.Options{
		"process": probeProcess(t, args{"key": secret, "notes": notes}),
		"wasm": probe(t, &reefv1.WasmGrant{
			Hosts: []string{s.address()}, Roots: "write", HostMethods: []string{"RecallMemory"},
			Secrets: []*reefv1.WasmSecret{{Name: "key", Value: secret, Hosts: []string{s.address()}}, {Name: "unset"}},
			Folders: []*reefv1.WasmFolder{{Name: "{notes}", Path: notes, Write: true}},
		}),
	} {
		t.Run(name, func(t *testing.T) {
			opts.Host = recallingHost{}
			p := plugintest.Start(t, opts)
			p.Succeeds(t, "fetch", args{"url": s.URL + "/echo?k=KEY", "name": "Bearer KEY", "text": `{"k":"KEY"}`, "secret": "key"})
			testkit.Equal(t, <-s.seen, strings.ReplaceAll(`k=KEY|Bearer KEY|{"k":"KEY"}`, "KEY", secret))
			p.Fails(t, "fetch", args{"secret": "unset"}, "unset isn't set: add it to [plugins.probe]")
			p.Fails(t, "fetch", args{"secret": "other"}, "the secret other isn't granted")
			testkit.Equal(t, p.Succeeds(t, "overlap", args{"url": s.URL}), "released")
			testkit.Equal(t, p.Succeeds(t, "socket", args{"url": s.URL + "/socket", "text": "ping"}), "ping true EOF")
			testkit.Equal(t, <-s.seen, "ping")
			testkit.Equal(t, p.Succeeds(t, "host", args{"text": "tea"}), "tea for test")
			usesFiles(t, p, args{"folder": "{notes}"})
			usesFiles(t, p, args{"path": plugintest.Path(t.TempDir(), "new")})
			usesStore(t, p)
		})
	}
}

func usesFiles(t *testing.T, p *plugintest.Process, place args) {
	do := func(what, name, text string) string {
		place["do"], place["name"], place["text"] = what, name, text
		return p.Succeeds(t, "file", place)
	}
	long := strings.Repeat("päiväkirja\n", 30_000)
	do("write", "my notes/a.txt", long)
	testkit.Equal(t, do("read", "my notes/a.txt", ""), long)
	testkit.Equal(t, do("list", "my notes", ""), fmt.Sprintf("[{a.txt false %d}]", len(long)))
	do("remove", "my notes/a.txt", "")
	testkit.Equal(t, do("read", "my notes/a.txt", ""), "absent")
}

func usesStore(t *testing.T, p *plugintest.Process) {
	callAs(t, p, "monday", "1", "store", args{"do": "set", "name": "../a", "text": "tea"})
	testkit.Equal(t, callAs(t, p, "tuesday", "1", "store", args{"name": "../a"}), "tea true")
	testkit.Equal(t, callAs(t, p, "tuesday", "1", "store", args{"do": "keys"}), "[../a]")
	testkit.Equal(t, callAs(t, p, "monday", "2", "store", args{"name": "../a"}), " false")
	callAs(t, p, "monday", "1", "store", args{"do": "delete", "name": "../a"})
	testkit.Equal(t, callAs(t, p, "monday", "1", "store", args{"do": "keys"}), "[]")
}

func TestNetworkStaysWithinTheGrant(t *testing.T) {
	own, granted, other := startService(t), startService(t), startService(t)
	opts := probe(t, &reefv1.WasmGrant{
		Hosts:   []string{own.address(), granted.address(), "*.public.test"},
		Secrets: []*reefv1.WasmSecret{{Name: "key", Value: secret, Hosts: []string{own.address(), "api.public.test"}}},
	})
	opts.Host = recallingHost{}
	p := plugintest.Start(t, opts)
	for _, c := range []struct{ url, header, cause string }{
		{url: other.URL, cause: "the host " + other.address() + " isn't granted"},
		{url: other.named("notpublic.test"), cause: "isn't granted"},
		{url: other.named("api.public.test"), cause: "api.public.test is a private address"},
		{url: own.URL + "/redirect?to=" + other.URL + "/echo", cause: "the host " + other.address() + " isn't granted"},
		{url: own.URL + "/redirect?to=" + other.named("api.public.test") + "/echo", cause: "is a private address"},
		{url: granted.URL + "/echo", header: "KEY", cause: "the secret key isn't granted for the host"},
		{url: own.URL + "/redirect?to=" + granted.URL + "/echo", header: "KEY", cause: "the secret key isn't granted for the host"},
		{url: own.URL + "/redirect?to=" + granted.URL + "/echo?KEY", cause: "the secret key isn't granted for the host"},
		{url: other.named("api.public.test"), header: "KEY", cause: "only over TLS"},
	} {
		p.Fails(t, "fetch", args{"url": c.url, "name": c.header, "secret": "key"}, c.cause)
	}
	p.Fails(t, "socket", args{"url": other.URL + "/socket"}, "isn't granted")
	p.Fails(t, "socket", args{"url": granted.URL + "/socket", "text": "KEY", "secret": "key"}, "the secret key isn't granted for the host")
	p.Fails(t, "host", args{"do": "spawn"}, "Spawn isn't granted")
	testkit.Equal(t, len(granted.seen)+len(other.seen), 0)

	for tool, url := range map[string]string{"fetch": own.URL + "/redirect?to=/echo", "socket": own.URL + "/socket"} {
		echoed := p.Succeeds(t, tool, args{"url": url, "text": "KEY", "secret": "key"})
		if seen := <-own.seen; !strings.Contains(seen, secret) || strings.Contains(echoed, secret) || !strings.Contains(echoed, "reefsecret") {
			t.Errorf("%s: the service saw %q, and the module %q", tool, seen, echoed)
		}
	}
	p.Fails(t, "fetch_many", args{"url": own.URL + "/hold"}, "too many requests open")
	p.Succeeds(t, "echo", nil)
}

func TestFilesStayWithinTheGrant(t *testing.T) {
	root, outside := t.TempDir(), t.TempDir()
	testkit.Must(t, os.MkdirAll(filepath.Join(root, "dir", "home"), 0o700))
	for _, file := range []string{outside + "/key", root + "/beside", root + "/dir/home/key", root + "/dir/open"} {
		testkit.Must(t, os.WriteFile(file, []byte("x"), 0o600))
	}
	testkit.Must(t, os.Symlink(outside, filepath.Join(root, "dir", "link")))
	dir := plugintest.Path(root, "dir", "home")

	p := plugintest.Start(t, probe(t, &reefv1.WasmGrant{Roots: "write", Folders: []*reefv1.WasmFolder{{Name: "{notes}", Path: root}}}))
	testkit.Equal(t, p.Succeeds(t, "file", args{"path": dir, "do": "list"}), "[{open false 1}]")
	p.Fails(t, "file", args{"folder": "kept", "name": "open"}, "is over")
	p.Fails(t, "file", args{"path": dir, "name": "../beside"}, "lies outside")
	p.Fails(t, "file", args{"path": dir, "name": "link/key"}, "link")
	p.Fails(t, "file", args{"path": dir, "name": "HOME/key"}, "out of every tool's reach")
	p.Fails(t, "peek", args{"path": dir, "name": "new", "do": "write"}, "only reads")
	p.Fails(t, "file", args{"folder": "{notes}", "name": "beside", "do": "remove"}, "only for reading")
	p.Fails(t, "file", args{"folder": outside, "name": "key"}, "isn't granted")
	p.Fails(t, "undeclared", args{"Path": args{"root": outside, "relative": "key", "argument": "Path"}}, "isn't a path argument")
	preview, err := reefv1.NewToolsClient(p).Preview(t.Context(), plugintest.Request(t, "file", args{"path": dir, "name": "open", "do": "remove"}))
	testkit.Must(t, err)
	testkit.Equal(t, preview.GetOutput(), "dir/open can't be changed: this call was allowed as one that only reads")

	writer := plugintest.Start(t, probe(t, &reefv1.WasmGrant{Folders: []*reefv1.WasmFolder{{Name: "{notes}", Path: root, Write: true}}}))
	writer.Fails(t, "peek", args{"folder": "{notes}", "name": "beside", "do": "remove"}, "no call that does more than read")
	writer.Succeeds(t, "file", args{"folder": "{notes}", "name": "beside", "do": "remove"})

	reader := plugintest.Start(t, probe(t, &reefv1.WasmGrant{Roots: "read"}))
	testkit.Equal(t, reader.Succeeds(t, "file", args{"path": dir, "name": "open"}), "x")
	reader.Fails(t, "file", args{"path": dir, "name": "open", "do": "write"}, "isn't granted writing")
	plugintest.Start(t, probe(t, &reefv1.WasmGrant{})).Fails(t, "file", args{"path": dir, "name": "open"}, "isn't granted the workspace")
}
