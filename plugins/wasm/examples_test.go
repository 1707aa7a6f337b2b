package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/plugintest"
)

// example builds one with its Makefile, and grants it the server, if any, and its secrets for that.
func example(t *testing.T, name string, server *httptest.Server, config args) *plugintest.Process {
	dist := t.TempDir()
	_, err := run("make", "-C", filepath.Join("..", "..", "examples", name), "DIST="+dist)
	testkit.Must(t, err)
	m := manifestIn(t, dist)
	grant := &reefv1.WasmGrant{Module: []string{filepath.Join(dist, m.Exec[0])}, Kind: string(m.Kind)}
	if server != nil {
		t.Cleanup(server.Close)
		config["api_url"], grant.Hosts = server.URL, []string{server.Listener.Addr().String()}
	}
	for _, use := range m.Permissions.Secrets {
		grant.Secrets = append(grant.Secrets, &reefv1.WasmSecret{Name: use.Name, Value: secret, Hosts: grant.GetHosts()})
	}
	return plugintest.Start(t, plugintest.Options{Wasm: grant, Config: config})
}

func TestChannelExampleSendsWhileItPolls(t *testing.T) {
	t.Parallel()
	polls, posted, hungUp := make(chan string), make(chan []byte, 1), make(chan struct{})
	client := reefv1.NewChannelClient(example(t, "pollchannel", httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		testkit.Equal(t, r.Header.Get("Authorization"), "Bearer "+secret)
		if r.URL.Path == "/me" {
			_, _ = io.WriteString(w, `{"name":"bot"}`)
			return
		}
		if r.Method == http.MethodPost {
			body, _ := io.ReadAll(r.Body)
			posted <- body
			_, _ = io.WriteString(w, `{"id":"8"}`)
			return
		}
		polls <- r.FormValue("after")
		select {
		case body := <-posted:
			_, _ = fmt.Fprintf(w, `[{"id":"9",%s]`, body[1:])
		case <-r.Context().Done():
			close(hungUp)
		}
	})), args{}))

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	stream, err := client.Listen(ctx)
	testkit.Must(t, err)
	testkit.Must(t, stream.Send(&reefv1.Receipt{Cursor: "7"}))
	connected, err := stream.Recv()
	testkit.Must(t, err)
	testkit.Equal(t, len(connected.GetMessages()), 0)
	testkit.Must(t, stream.Send(&reefv1.Receipt{}))
	testkit.Equal(t, <-polls, "7")
	delivered, err := client.Deliver(ctx, &reefv1.Outbound{Address: &reefv1.Address{Chat: "c"}, Text: "hello"})
	testkit.Must(t, err)
	testkit.Equal(t, delivered.GetId(), "8")
	batch, err := stream.Recv()
	testkit.Must(t, err)
	testkit.Equal(t, batch.GetMessages()[0].GetText(), "hello")
	testkit.Must(t, stream.Send(&reefv1.Receipt{Cursor: batch.GetCursor()}))
	testkit.Equal(t, <-polls, "9")
	cancel()
	<-hungUp
}

func TestProviderExampleStreams(t *testing.T) {
	t.Parallel()
	client := reefv1.NewProviderClient(example(t, "echoprovider", nil, args{"delay_ms": 1}))
	stream, err := client.Chat(t.Context(), &reefv1.ChatRequest{Messages: []*reefv1.Message{{Role: reefv1.Role_ROLE_USER, Text: "to the sea"}}})
	testkit.Must(t, err)
	var pieces []string
	for event, err := stream.Recv(); err == nil; event, err = stream.Recv() {
		pieces = append(pieces, event.GetText()+event.GetCompletion().GetMessage().GetText())
	}
	testkit.Equal(t, fmt.Sprintf("%q", pieces), `["to " "the " "sea" "to the sea"]`)
}
