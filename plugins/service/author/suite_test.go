package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk"
)

func TestMain(m *testing.M) {
	switch {
	case os.Getenv(envSuite) != "":
		serveSuite()
	case os.Getenv(reefv1.Handshake.MagicCookieKey) != "":
		sdk.Run(wrongPlugin(os.Args[1]), nil)
	}
	os.Exit(m.Run())
}

// gullible takes any JSON for its arguments.
type gullible struct{}

func (*gullible) UnmarshalJSON([]byte) error { return nil }

// wrong breaks a rule of each kind.
type wrong struct{ dir string }

func (*wrong) Chat(_ context.Context, _ *reefv1.ChatRequest, out *sdk.Stream) (*reefv1.Completion, error) {
	out.Text("one thing")
	return &reefv1.Completion{Message: &reefv1.Message{Role: reefv1.Role_ROLE_ASSISTANT, Text: "another"}}, nil
}

func (*wrong) Models(_ context.Context, endpoint *reefv1.Endpoint) ([]*reefv1.Model, error) {
	return nil, reefv1.Failf(reefv1.FailureKind_FAILURE_KIND_AUTH, "refused %s", endpoint.GetApiKey())
}

func (w *wrong) Listen(ctx context.Context, _ string, store func(*reefv1.Batch) error) error {
	id := "second"
	if os.Mkdir(filepath.Join(w.dir, "confirmed"), 0o700) == nil {
		id = "first"
	}
	batch := &reefv1.Batch{Messages: []*reefv1.Inbound{{Id: id}}}
	go func() { _ = store(batch) }()
	time.AfterFunc(20*time.Millisecond, func() { _ = store(batch) })
	<-ctx.Done()
	return nil
}

func (*wrong) Deliver(context.Context, *reefv1.Outbound) (string, error) { return "", errors.New("no") }

func (*wrong) Store(context.Context, *reefv1.StoreRequest) error { return nil }

func (*wrong) Recall(context.Context, *reefv1.RecallRequest) ([]*reefv1.Entry, error) {
	return nil, nil
}

func (*wrong) List(context.Context, *reefv1.ListRequest) ([]*reefv1.Entry, error) { return nil, nil }

func (*wrong) Forget(context.Context, *reefv1.ForgetRequest) (bool, error) { return false, nil }

func wrongPlugin(fault string) sdk.Plugin {
	w := &wrong{}
	p := sdk.Plugin{Name: "wrong", Version: "1", Kind: manifest.Kind(fault), Start: func(_ context.Context, env sdk.Env) error {
		if w.dir = env.DataDir; fault == "unstartable" {
			return errors.New("no luck\x1b[2J")
		}
		return nil
	}}
	switch p.Kind {
	case manifest.Provider:
		p.Provider, p.Presets = w, []manifest.Preset{{ID: "a:b", Title: "Wrong"}}
	case manifest.Channel:
		p.Channel, p.Terms = w, manifest.ChannelTerms{Markup: "troff"}
	case manifest.Memory:
		p.Memory = w
	default:
		p.Kind = manifest.Skill
		p.Tools = []sdk.Tool{sdk.NewTool(sdk.ToolInfo{Name: "tool", Description: "Errs.", Effect: manifest.Reads},
			func(ctx context.Context, _ *sdk.Call, _ gullible) (string, error) {
				switch fault {
				case "hangs":
					<-ctx.Done()
				case "crashes":
					os.Exit(3)
				}
				return "fine", nil
			})}
	}
	return p
}

func TestSuitesFailAWrongPlugin(t *testing.T) {
	for fault, wants := range map[string][]string{
		"gullible":    {`PASS  refuses an unknown tool\n  FAIL  refuses malformed arguments\n +tool \[1\]: got the result "fine"`, `SKIP  serves calls`, `1 of 4 checks failed`},
		"crashes":     {`FAIL  lives on`},
		"hangs":       {`FAIL  .*\nthe plugin gave no answer in 1s`},
		"unstartable": {`FAIL  starts\n.*no luck\x{FFFD}\[2J`},
		"provider":    {`FAIL  declares its presets`, `streamed "one thing", but the completion holds "another"`, `gives away a secret`},
		"memory":      {`FAIL  stores, replaces and forgets`, `FAIL  serves callers at once`, `FAIL  survives a kill`},
		"channel":     {`FAIL  declares its terms`, `FAIL  delivers`, `FAIL  waits for the receipt`, `FAIL  says who wrote`, `message "first" is lost`},
	} {
		t.Run(fault, func(t *testing.T) {
			t.Parallel()
			dir, plugin := t.TempDir(), wrongPlugin(fault)
			self, err := os.Executable()
			declared, declareErr := plugin.Manifest("program", fault)
			testkit.Must(t, err, declareErr, os.Symlink(self, filepath.Join(dir, "program")),
				os.WriteFile(filepath.Join(dir, manifest.FileName), append([]byte("\ufeff"), declared...), 0o600))
			s, err := loadSuite(dir)
			testkit.Must(t, err)

			patience := time.Minute
			if fault == "hangs" {
				patience = time.Second
			}
			var out strings.Builder
			if err = s.supervise(t.Context(), &out, patience); err == nil {
				t.Fatalf("it passed:\n%s", &out)
			}
			out.WriteString(err.Error())
			for _, want := range wants {
				if !regexp.MustCompile(want).MatchString(out.String()) {
					t.Errorf("no match for %s in:\n%s", want, &out)
				}
			}
		})
	}
}
