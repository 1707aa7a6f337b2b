package app_test

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/service/workbench/internal/app"
	"github.com/reef/reef/plugins/service/workbench/internal/bench"
	"github.com/reef/reef/plugins/service/workbench/internal/benchtest"
	"github.com/reef/reef/plugins/service/workbench/internal/settings"
	"github.com/reef/reef/plugins/service/workbench/internal/signin"
	"github.com/reef/reef/sdk/plugintest"
)

// given changes a test server's settings as flags and variables do.
func given(t *testing.T, variables map[string]string, args ...string) func(*app.Options) {
	return func(o *app.Options) {
		s := o.Settings
		args = append([]string{
			"--port=0", "--bind", s.Bind, "--data-dir", s.DataDir, "--working-dir", s.WorkingDir, "--npm-registry", s.NPMRegistry,
			"--github-url", s.GitHubURL, "--github-client-id", s.GitHubClientID, "--github-client-secret", s.GitHubClientSecret, "--allow-any-github-user",
		}, args...)
		var err error
		if o.Settings, _, err = settings.Resolve(settings.Sources{Args: args, Variables: variables}); err != nil {
			t.Fatal(err)
		}
	}
}

func TestEachRuntimeCanBeRenamed(t *testing.T) {
	t.Parallel()
	usual := map[string]string{
		"claude": "Claude", "codex": "Codex", "agent": "Cursor", "pi": "Pi", "grok": "Grok", "qwen": "Qwen", "kimi": "Kimi", "omp": "Oh My Pi", "antigravity": "Antigravity",
	}
	variables, flags := map[string]string{}, []string{}
	for id, name := range usual {
		variables[strings.ToUpper(id)+"_ALIAS"], flags = "variable "+name, append(flags, "--"+id+"-alias=flag "+name)
	}
	for prefix, change := range map[string]func(*app.Options){"": given(t, nil), "variable ": given(t, variables), "flag ": given(t, variables, flags...)} {
		list := benchtest.Start(t, change).Ann.Do(http.MethodGet, "/api/runtimes", nil).Body
		for id, name := range usual {
			if want := fmt.Sprintf(`"id":%q,"name":%q`, id, prefix+name); !strings.Contains(list, want) {
				t.Errorf("the list lacks %s", want)
			}
		}
	}
}

func TestThePortTheAddressAndTheCertificateAreAsGiven(t *testing.T) {
	t.Parallel()
	lender := benchtest.Start(t)
	options, tls, port := lender.Options, filepath.Join(lender.Bench.DataDir, "tls"), fmt.Sprint(plugintest.SpareAddress().Port)
	given(t, nil, "-p", port, "--data-dir", t.TempDir(), "--cert", tls+"/server.crt", "--key", tls+"/server.key", "--public-base-url", "https://agents.example")(&options)
	ctx, stop := context.WithCancel(t.Context())
	a, err := app.New(ctx, options)
	if err != nil {
		t.Fatal(err)
	}
	ended := make(chan error)
	go func() { ended <- a.Run() }()
	defer func() { stop(); <-ended }()

	visitor := benchtest.Visit(t, "https://localhost:"+port, benchtest.Trusting(t, lender.Bench.DataDir))
	visitor.Client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	if sent := visitor.Do(http.MethodGet, "/auth/github/login", nil).Header.Get("Location"); !strings.Contains(sent, "agents.example") {
		t.Errorf("a sign-in goes to %q", sent)
	}
	if answer := visitor.Do(http.MethodGet, "/ca.crt", nil); answer.Status != http.StatusNotFound {
		t.Errorf("there is an authority: %+v", answer)
	}
}

func TestALookUpCarriesTheAppToken(t *testing.T) {
	t.Parallel()
	github := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"id": 7, "login": "cy", "name": %q}`, r.Header.Get("Authorization"))
	}))
	defer github.Close()
	for token, want := range map[string]string{"": "", "abc": "Bearer abc"} {
		o := app.Options{Settings: settings.Defaults()}
		given(t, nil, "--github-url", github.URL, "--github-app-token", token)(&o)
		if user, err := signin.LookUp(t.Context(), o.Settings, "cy"); err != nil || user.Name != want {
			t.Errorf("GitHub got %q: %v", user.Name, err)
		}
	}
}

func TestATerminalFollowsTheServersVariables(t *testing.T) {
	shell := filepath.Join(t.TempDir(), "shell")
	if err := os.WriteFile(shell, []byte("#!/bin/sh\necho own-shell-with-$CLAUDE_CONFIG_DIR\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("SHELL", shell)
	t.Setenv("CLAUDE_CONFIG_DIR", "/elsewhere")
	for debug, logs := range map[string]bool{"": false, "1": true} {
		var log bytes.Buffer
		s := benchtest.Start(t, given(t, map[string]string{"DEBUG": debug}), func(o *app.Options) { o.Log = slog.New(slog.NewTextHandler(&log, nil)) })
		session := s.Ann.Create(bench.Session{Kind: bench.Terminal, Runtime: "shell"})
		testkit.Await(t, "the shell has ended", func() bool { return s.Ann.State(session.ID) == bench.Ended })
		if s.Stop(); strings.Contains(log.String(), "own-shell-with-/elsewhere") != logs {
			t.Errorf("with DEBUG=%s, the log is:\n%s", debug, &log)
		}
	}
}
