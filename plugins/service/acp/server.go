package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"path"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/netutil"

	"github.com/reef/reef/proto/reefv1"
)

const (
	// maxSockets is well below maxConnections, so that probes still get through.
	maxSockets     = 128
	maxConnections = 1024
	// patience is how long a client has to take a frame, or to answer a ping.
	patience = 30 * time.Second
)

type settings struct {
	Enabled         bool     `json:"enabled,omitempty" jsonschema:"Have the daemon serve ACP over WebSocket"`
	Host            string   `json:"host,omitempty" default:"127.0.0.1" jsonschema:"The address to listen on"`
	Port            int      `json:"port,omitempty" default:"2529" min:"0" max:"65535" jsonschema:"The port to listen on; 0 picks a free one"`
	Path            string   `json:"path,omitempty" default:"/" jsonschema:"The path of the WebSocket"`
	AllowPublicBind bool     `json:"allow_public_bind,omitempty" jsonschema:"Allow a host other than loopback"`
	TrustedPeers    []string `json:"trusted_peers,omitempty" format:"network" jsonschema:"Addresses or CIDR ranges that act as the owner without a token"`
}

// server is the WebSocket server's plugin.
type server struct {
	settings
	control reefv1.ControlClient
}

// site is one run of the server.
type site struct {
	control reefv1.ControlClient
	path    string
	trusted peers
	// sockets has an entry for each open one.
	sockets chan struct{}
}

// Run serves until the context ends, and then closes each socket.
func (s *server) Run(ctx context.Context, listening func(url string)) error {
	host := strings.Trim(s.Host, "[]")
	listener, err := s.listen(host)
	if err != nil {
		return err
	}
	site := &site{control: s.control, path: path.Join("/", s.Path), trusted: parsePeers(s.TrustedPeers), sockets: make(chan struct{}, maxSockets)}
	web := &http.Server{
		Handler: site, BaseContext: func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: patience, WriteTimeout: patience, MaxHeaderBytes: 64 << 10,
	}
	defer context.AfterFunc(ctx, func() { _ = web.Close() })()
	listening("ws://" + net.JoinHostPort(host, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)) + site.path)
	if err = web.Serve(netutil.LimitListener(listener, maxConnections)); ctx.Err() == nil {
		return err
	}
	for range maxSockets { // The HTTP server forgets a socket once it is upgraded, so wait for the place of each.
		site.sockets <- struct{}{}
	}
	return nil
}

func (s *server) listen(host string) (net.Listener, error) {
	address, err := net.ResolveTCPAddr("tcp", net.JoinHostPort(host, strconv.Itoa(s.Port)))
	if err != nil {
		return nil, fmt.Errorf("acp.host is no address of this machine: %w", err)
	} else if !address.IP.IsLoopback() && !s.AllowPublicBind {
		return nil, fmt.Errorf("acp.host %q can be reached from other machines; use 127.0.0.1, or set acp.allow_public_bind = true", s.Host)
	}
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; change acp.host or acp.port", err)
	}
	return listener, nil
}

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	full := path.Join("/", r.URL.Path)
	route := withoutInstance(full)
	switch socket := route == s.path || full == s.path; {
	case socket && strings.EqualFold(r.Header.Get("Upgrade"), "websocket"):
		s.upgrade(w, r)
	case route == "/healthz":
		reply(w, http.StatusOK, object{"ok": true})
	case route == "/.well-known/spritz-acp":
		reply(w, http.StatusOK, metadata())
	case socket:
		w.Header().Set("Upgrade", "websocket")
		refuse(w, http.StatusUpgradeRequired, "this is ACP over WebSocket; connect with a WebSocket client")
	default:
		refuse(w, http.StatusNotFound, "there is nothing at this path")
	}
}

// withoutInstance takes off the prefix /i/NAME, under which Spritz serves an agent.
func withoutInstance(route string) string {
	if rest, ok := strings.CutPrefix(route, "/i/"); ok {
		_, rest, _ = strings.Cut(rest, "/")
		return "/" + rest
	}
	return route
}

type object = map[string]any

// metadata is the answer to initialize, in the words of Spritz's operator.
func metadata() object {
	hello := introduction()
	can := hello.AgentCapabilities
	return object{
		"protocolVersion": hello.ProtocolVersion, "agentInfo": hello.AgentInfo, "authMethods": []string{},
		"agentCapabilities": object{
			"loadSession":        can.LoadSession,
			"promptCapabilities": object{"image": can.PromptCapabilities.Image, "audio": can.PromptCapabilities.Audio, "embeddedContext": can.PromptCapabilities.EmbeddedContext},
			"mcp":                object{"http": can.McpCapabilities.Http, "sse": can.McpCapabilities.Sse},
		},
	}
}

func reply(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // It fails only if the client has left.
}

func refuse(w http.ResponseWriter, status int, why string) { reply(w, status, object{"error": why}) }
