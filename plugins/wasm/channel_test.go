package main

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/plugintest"
)

func TestModuleGetsAChannelsOptionalCalls(t *testing.T) {
	t.Parallel()
	opts := probe(t, &reefv1.WasmGrant{Kind: string(manifest.Channel)})
	opts.Wasm.Module = append(opts.Wasm.Module, "channel")
	channel := reefv1.NewChannelClient(plugintest.Start(t, opts))

	_, err := channel.ShowTyping(t.Context(), &reefv1.Address{Chat: "7"})
	testkit.Must(t, err)
	_, err = channel.Announce(t.Context(), &reefv1.ChatCommands{Commands: []*reefv1.ChatCommand{{Name: "help"}}})
	testkit.Must(t, err)
	account, err := channel.Check(t.Context(), &reefv1.Empty{})
	testkit.Must(t, err)
	testkit.Equal(t, fmt.Sprint(account.GetName(), account.GetWarnings()), "@probe[typing in 7 /help]")
	file, err := channel.Fetch(t.Context(), &reefv1.Attachment{Name: "a.bin", Ref: "ref"})
	testkit.Must(t, err)
	testkit.Equal(t, file.GetName()+string(file.GetData()), "a.bin\xffref")
	_, err = channel.ShowTyping(t.Context(), &reefv1.Address{})
	testkit.Equal(t, reefv1.ErrorText(err), "no chat")
}

func TestModuleMayLackAChannelsOptionalCalls(t *testing.T) {
	t.Parallel()
	channel := reefv1.NewChannelClient(plugintest.Start(t, probe(t, &reefv1.WasmGrant{Kind: string(manifest.Channel)})))

	_, err := channel.ShowTyping(t.Context(), &reefv1.Address{Chat: "7"})
	testkit.Must(t, err)
	_, err = channel.Announce(t.Context(), &reefv1.ChatCommands{})
	testkit.Must(t, err)
	_, err = channel.Check(t.Context(), &reefv1.Empty{})
	testkit.Must(t, err)
	_, err = channel.Fetch(t.Context(), &reefv1.Attachment{Ref: "ref"})
	failure, _ := reefv1.AsFailure(err)
	testkit.Equal(t, failure.GetKind(), reefv1.FailureKind_FAILURE_KIND_NOT_FOUND)
}

func TestModuleAnswersARoute(t *testing.T) {
	t.Parallel()
	web := reefv1.NewWebClient(plugintest.Start(t, probe(t, &reefv1.WasmGrant{Kind: string(manifest.Channel)})))
	stream, err := web.Serve(t.Context(), &reefv1.WebRequest{
		Method: http.MethodPost, Target: "/hook?a=1", Headers: []*reefv1.WebHeader{{Name: "Signature", Value: "signed"}}, Body: []byte("hello"),
	})
	testkit.Must(t, err)
	head, err := stream.Recv()
	testkit.Must(t, err)
	testkit.Equal(t, head.GetStatus(), http.StatusAccepted)
	var body []byte
	for piece, err := stream.Recv(); err == nil; piece, err = stream.Recv() {
		body = append(body, piece.GetBody()...)
	}
	testkit.Equal(t, string(body), "POST /hook?a=1 signed hello")
}
