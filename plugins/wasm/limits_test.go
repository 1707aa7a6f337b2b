package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/plugintest"
)

func TestMisbehaviourIsNamedAndSurvived(t *testing.T) {
	opts := probe(t, &reefv1.WasmGrant{MemoryMb: 64})
	self, err := os.Executable()
	testkit.Must(t, err)
	opts.Command = []string{self, "2s"}
	p := plugintest.Start(t, opts)
	for _, c := range []struct{ do, text, cause string }{
		{do: "loop", cause: "computing for 2s"},
		{do: "eat", cause: "ran out of its 64 MiB of memory"},
		{do: "long line", cause: "a line of output longer than 2 MiB"},
		{do: "many lines", cause: "more than 4 MiB of output"},
		{do: "log", cause: "more than 1 MiB to its log"},
		{do: "requests", cause: "thousands of requests"},
		{do: "raw", text: "hello", cause: `writing "hello" to stdout`},
		{do: "raw", text: `{"id":3,"method":"x"}`, cause: "a new, even one"},
		{do: "panic", cause: "exited with status 2: panic: out of cheese"},
		{do: "exit", cause: "exited with status 7"},
	} {
		t.Run(c.do, func(t *testing.T) {
			p.Fails(t, "misbehave", args{"do": c.do, "text": c.text}, c.cause)
			testkit.Equal(t, p.Succeeds(t, "echo", args{"text": "alive"}), "alive")
		})
	}
}

func TestSkill(t *testing.T) {
	opts := probe(t, &reefv1.WasmGrant{})
	p := plugintest.Start(t, opts)
	t.Run("conforms", func(t *testing.T) {
		plugintest.Tools(t, manifestIn(t, filepath.Dir(opts.Wasm.GetModule()[0])), opts, plugintest.ToolCall{Tool: "echo", Args: args{"text": "世界\n"}, Want: "世界\n"})
	})
	t.Run("has no files or environment", func(t *testing.T) {
		testkit.Equal(t, p.Succeeds(t, "ambient", args{"name": opts.Wasm.GetModule()[0]}), "[] true")
	})
	t.Run("stays warm for one conversation and caller", func(t *testing.T) {
		var counts []string
		// Three instances fit, so d takes the place of b.
		for who := range strings.FieldsSeq("a1 a1 b1 a2 a1 d1 a1 b1") {
			counts = append(counts, callAs(t, p, who[:1], who[1:], "count", nil))
		}
		testkit.Equal(t, strings.Join(counts, " "), "1 2 1 1 3 1 4 1")
	})
	t.Run("serves more conversations than it has instances", func(t *testing.T) {
		var all sync.WaitGroup
		for i := range 8 {
			all.Go(func() { testkit.Equal(t, callAs(t, p, fmt.Sprint(i), "", "count", nil), "1") })
		}
		all.Wait()
	})
	t.Run("isn't held up by a call that was given up", func(t *testing.T) {
		p.Succeeds(t, "echo", nil)
		ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		defer cancel()
		if _, err := reefv1.NewToolsClient(p).Call(ctx, plugintest.Request(t, "misbehave", args{"do": "loop"})); err == nil {
			t.Fatal("the loop ended")
		}
		p.Succeeds(t, "echo", nil)
	})
}

func TestProviderKeepsFailuresAndRestarts(t *testing.T) {
	service := startService(t)
	client := reefv1.NewProviderClient(plugintest.Start(t, probe(t, &reefv1.WasmGrant{Kind: "provider"})))
	_, err := client.ListModels(t.Context(), &reefv1.Endpoint{})
	failure, _ := reefv1.AsFailure(err)
	testkit.Equal(t, fmt.Sprint(failure.GetKind(), failure.RetryAfter(), failure), "FAILURE_KIND_RATE_LIMITED 1.5s slow down")

	_, err = plugintest.Chat(t.Context(), client, &reefv1.ChatRequest{Model: "crash"})
	testkit.Equal(t, reefv1.ErrorText(err), "the module exited with status 3")

	answer, err := plugintest.Chat(t.Context(), client, &reefv1.ChatRequest{Endpoint: &reefv1.Endpoint{Url: service.URL + "/echo", ApiKey: secret}})
	testkit.Must(t, err)
	testkit.Equal(t, <-service.seen, "|"+secret+"|")
	if answer.Reasoning == secret || answer.Text != "|"+answer.Reasoning+"|" {
		t.Errorf("the module saw %+v", answer)
	}

	embedded, err := client.Embed(t.Context(), &reefv1.EmbedRequest{Endpoint: &reefv1.Endpoint{Url: service.URL + "/echo", ApiKey: secret}})
	testkit.Must(t, err)
	testkit.Equal(t, <-service.seen, "|"+secret+"|")
	var saw []byte
	for _, value := range embedded.GetVectors()[0].GetValues() {
		saw = append(saw, byte(value))
	}
	if len(saw) == 0 || string(saw) == secret {
		t.Errorf("for embeddings, the module saw the key %q", saw)
	}
}

func TestMemoryOutlastsItsRunner(t *testing.T) {
	opts := probe(t, &reefv1.WasmGrant{Kind: "memory"})
	opts.DataDir = t.TempDir()
	first := plugintest.Start(t, opts)
	_, err := reefv1.NewMemoryClient(first).Store(t.Context(), &reefv1.StoreRequest{Entry: &reefv1.Entry{Key: "drink", Content: "tea"}})
	testkit.Must(t, err)
	first.Kill()

	client := reefv1.NewMemoryClient(plugintest.Start(t, opts))
	recalled, err := client.Recall(t.Context(), &reefv1.RecallRequest{Query: "drink"})
	testkit.Must(t, err)
	testkit.Equal(t, recalled.GetEntries()[0].GetContent(), "tea")
	_, err = client.Forget(t.Context(), &reefv1.ForgetRequest{Key: "drink"})
	testkit.Must(t, err)
	left, err := client.List(t.Context(), &reefv1.ListRequest{})
	testkit.Must(t, err)
	testkit.Equal(t, len(left.GetEntries()), 0)
}

func TestCompileOnlyFillsTheCacheAndRunsNothing(t *testing.T) {
	opts := probe(t, &reefv1.WasmGrant{CompileOnly: true})
	plugintest.Start(t, opts).Fails(t, "echo", nil, "no module running")
	if cached, _ := filepath.Glob(filepath.Join(opts.Wasm.GetCacheDir(), "*", "*")); len(cached) != 1 {
		t.Errorf("the cache holds %v", cached)
	}
}
