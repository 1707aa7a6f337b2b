package main

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pelletier/go-toml/v2"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/wasm/internal/runner"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/plugintest"
)

type args = map[string]any

// scratch holds what the tests build and compile.
var scratch string

// TestMain makes the test binary the runner, with limits that are quick to reach.
func TestMain(m *testing.M) {
	if os.Getenv(reefv1.Handshake.MagicCookieKey) != "" {
		limits := runner.DefaultLimits()
		limits.Line, limits.Stdout, limits.Instances = 2<<20, 4<<20, 3
		if len(os.Args) > 1 {
			limits.Compute, _ = time.ParseDuration(os.Args[1])
		}
		runner.Serve(limits, loopback{})
		return
	}
	var err error
	if scratch, err = os.MkdirTemp("", "reef-wasm"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(scratch)
	m.Run()
}

// loopback resolves every name to the tests' own servers.
type loopback struct{}

func (loopback) LookupNetIP(context.Context, string, string) ([]netip.Addr, error) {
	return []netip.Addr{netip.MustParseAddr("127.0.0.1")}, nil
}

func run(name string, argv ...string) ([]byte, error) {
	out, err := exec.Command(name, argv...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%s %v: %s", name, argv, exit.Stderr)
	}
	return out, err
}

// buildProbe leaves probe, plugin.wasm and plugin.toml in a folder.
var buildProbe = sync.OnceValues(func() (string, error) {
	dir := filepath.Join(scratch, "probe")
	_, native := run("env", "CGO_ENABLED=0", "go", "build", "-tags=grpcnotrace", "-ldflags=-s -w", "-o", dir+"/probe", "./testdata/probe")
	_, wasm := run("env", "GOOS=wasip1", "GOARCH=wasm", "go", "build", "-ldflags=-s -w", "-o", dir+"/plugin.wasm", "./testdata/probe")
	declared, err := run(dir+"/probe", "manifest", "--wasm", "plugin.wasm")
	return dir, errors.Join(native, wasm, err, os.WriteFile(filepath.Join(dir, manifest.FileName), declared, 0o600))
})

// probe launches the probe as a module, and as a skill unless the grant has another kind.
func probe(tb testing.TB, grant *reefv1.WasmGrant) plugintest.Options {
	tb.Helper()
	dir, err := buildProbe()
	testkit.Must(tb, err)
	if grant.GetKind() == "" {
		grant.Kind = string(manifest.Skill)
	}
	grant.Module, grant.CacheDir = []string{filepath.Join(dir, "plugin.wasm")}, filepath.Join(scratch, "cache")
	return plugintest.Options{Wasm: grant}
}

func probeProcess(tb testing.TB, config any) plugintest.Options {
	tb.Helper()
	dir, err := buildProbe()
	testkit.Must(tb, err)
	return plugintest.Options{Command: []string{filepath.Join(dir, "probe")}, Config: config}
}

func manifestIn(tb testing.TB, dir string) (m manifest.Manifest) {
	tb.Helper()
	data, err := os.ReadFile(filepath.Join(dir, manifest.FileName))
	testkit.Must(tb, err)
	testkit.Must(tb, toml.Unmarshal(data, &m))
	return m
}

// callAs runs a tool for a conversation and a caller.
func callAs(tb testing.TB, p *plugintest.Process, conversation, caller, tool string, a args) string {
	tb.Helper()
	req := plugintest.Request(tb, tool, a)
	req.Conversation, req.Caller = conversation, caller
	response, err := reefv1.NewToolsClient(p).Call(tb.Context(), req)
	if err != nil || response.GetFailed() {
		tb.Errorf("%s: got %v, %v", tool, response, err)
	}
	return response.GetOutput()
}

func TestModuleLinksNoGRPC(t *testing.T) {
	deps, err := run("env", "GOOS=wasip1", "GOARCH=wasm", "go", "list", "-deps", "./testdata/probe")
	testkit.Must(t, err)
	for _, banned := range []string{"google.golang.org/grpc", "hashicorp/go-plugin"} {
		if strings.Contains(string(deps), banned) {
			t.Errorf("a module links %s", banned)
		}
	}
}

func TestManifestFollowsTheRuntime(t *testing.T) {
	command := probeProcess(t, nil).Command[0]
	module := manifestIn(t, filepath.Dir(command))
	testkit.Equal(t, fmt.Sprint(module.Runtime, module.Exec, module.Permissions.Hosts, module.Permissions.Network), "wasm[plugin.wasm] [*] false")
	printed, err := run(command, "manifest")
	testkit.Must(t, err)
	var process manifest.Manifest
	testkit.Must(t, toml.Unmarshal(printed, &process))
	testkit.Equal(t, fmt.Sprint(process.Runtime, process.Exec, process.Permissions.Hosts, process.Permissions.Network), "process[probe] [] true")
}

func BenchmarkWarmCall(b *testing.B) {
	for name, opts := range map[string]plugintest.Options{"process": probeProcess(b, nil), "wasm": probe(b, &reefv1.WasmGrant{})} {
		b.Run(name, func(b *testing.B) {
			p, text := plugintest.Start(b, opts), args{"text": "What is the weather like in Oslo today?"}
			for p.Succeeds(b, "echo", text); b.Loop(); {
				p.Succeeds(b, "echo", text)
			}
		})
	}
}
