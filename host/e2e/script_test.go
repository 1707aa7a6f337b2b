package e2e

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/pquerna/otp/totp"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/reef/reef/host/internal/sandbox"
	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/sdk/plugintest/modelserver"
)

// TestScripts runs testdata/*.txtar. $HOME is $WORK, $WS the workspace, $MODEL_URL the scripted
// model, which is also the provider, and $EXTRAS a registry directory with the misfit plugin.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			model := modelserver.Start()
			env.Defer(model.Close)
			env.Values["model"] = model
			env.Vars = append(append(env.Vars, environment(env.WorkDir)...),
				"WS="+filepath.Join(env.WorkDir, ".reef", "workspace"), "MODEL_URL="+model.URL, "EXTRAS="+extras,
				"REEF_PROVIDER=custom:"+model.URL, "REEF_MODEL=scripted")
			return nil
		},
		Condition: func(name string) (bool, error) {
			if name != "landlock" {
				return false, fmt.Errorf("unknown condition %q", name)
			}
			_, missing := sandbox.Mechanism()
			return missing == nil, nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"say": say, "call": call, "reply": reply, "request": request, "results": results, "requests": requests,
			"waited": waited, "limit": limit, "await": await, "deadport": deadPort, "totp": totpCode, "capture": capture,
		},
	})
}

func model(ts *testscript.TestScript) *modelserver.Server {
	return ts.Value("model").(*modelserver.Server)
}

// say TEXT... queues a plain reply for each TEXT.
func say(ts *testscript.TestScript, _ bool, args []string) {
	for _, text := range args {
		model(ts).Add(modelserver.Reply{Text: text})
	}
}

// call NAME JSON [NAME JSON]... queues one reply with those tool calls. They have no ids, which the host must supply.
func call(ts *testscript.TestScript, _ bool, args []string) {
	var r modelserver.Reply
	for i := 0; i < len(args); i += 2 {
		text, _ := json.Marshal(args[i+1])
		r.Calls = append(r.Calls, modelserver.Call{Name: args[i], Arguments: text})
	}
	model(ts).Add(r)
}

// reply JSON... queues replies given in full.
func reply(ts *testscript.TestScript, _ bool, args []string) {
	for _, arg := range args {
		var r modelserver.Reply
		ts.Check(json.Unmarshal([]byte(arg), &r))
		model(ts).Add(r)
	}
}

func lastRequest(ts *testscript.TestScript) modelserver.Request {
	all := model(ts).Requests()
	if len(all) == 0 {
		ts.Fatalf("the model got no request")
	}
	return all[len(all)-1]
}

// request [body | N] prints the model's last request, or the Nth from the end.
func request(ts *testscript.TestScript, _ bool, args []string) {
	r := lastRequest(ts)
	if len(args) > 0 && args[0] == "body" {
		fmt.Fprintf(ts.Stdout(), "%s\n", r.Body)
		return
	} else if all := model(ts).Requests(); len(args) > 0 {
		r = all[len(all)-number(ts, args[0])]
	}
	fmt.Fprintf(ts.Stdout(), "model: %s\nauth: %s\ntools: %s\n", r.Model, r.Header.Get("Authorization"), strings.Join(r.Tools, " "))
	for _, m := range r.Messages {
		fmt.Fprintf(ts.Stdout(), "%s: %s\n", m.Role, m.Content)
	}
}

// results prints the tool results since the user's last message, numbered from 1, each on one line.
func results(ts *testscript.TestScript, _ bool, _ []string) {
	var lines []string
	for _, m := range lastRequest(ts).Messages {
		switch m.Role {
		case "user":
			lines = nil
		case "tool":
			lines = append(lines, fmt.Sprintf("%d: %s\n", len(lines)+1, strings.ReplaceAll(strings.TrimSpace(m.Content), "\n", " | ")))
		}
	}
	fmt.Fprint(ts.Stdout(), strings.Join(lines, ""))
}

func number(ts *testscript.TestScript, text string) int {
	n, err := strconv.Atoi(text)
	ts.Check(err)
	return n
}

// requests N checks how many requests the model has had.
func requests(ts *testscript.TestScript, _ bool, args []string) {
	if got := len(model(ts).Requests()); got != number(ts, args[0]) {
		ts.Fatalf("the model got %d requests", got)
	}
}

// waited MS checks that the last request came at least that long after the one before.
func waited(ts *testscript.TestScript, _ bool, args []string) {
	all := model(ts).Requests()
	if gap := all[len(all)-1].At.Sub(all[len(all)-2].At); gap < time.Duration(number(ts, args[0]))*time.Millisecond {
		ts.Fatalf("the retry came after %s", gap)
	}
}

// limit +N makes the model refuse requests that are N bytes larger than its first one.
func limit(ts *testscript.TestScript, _ bool, args []string) {
	model(ts).Limit(len(model(ts).Requests()[0].Body) + number(ts, args[0]))
}

// await file PATH, or await requests N, waits for a background command to get that far.
func await(ts *testscript.TestScript, _ bool, args []string) {
	if !testkit.Eventually(func() bool {
		if args[0] == "requests" {
			return len(model(ts).Requests()) >= number(ts, args[1])
		}
		_, err := os.Stat(ts.MkAbs(args[1]))
		return err == nil
	}) {
		ts.Fatalf("it never happened")
	}
}

// patience only bounds how long a failure takes to show.
const patience = 30 * time.Second

// deadport sets $DEAD to the address of a server that has just stopped.
func deadPort(ts *testscript.TestScript, _ bool, _ []string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	ts.Check(err)
	ts.Check(listener.Close())
	ts.Setenv("DEAD", "http://"+listener.Addr().String()+"/v1")
}

// totp SECRET sets $CODE as an authenticator app would.
func totpCode(ts *testscript.TestScript, _ bool, args []string) {
	code, err := totp.GenerateCode(args[0], time.Now())
	ts.Check(err)
	ts.Setenv("CODE", code)
}

// capture NAME REGEXP sets a variable to the first group that matches in the last stdout.
func capture(ts *testscript.TestScript, _ bool, args []string) {
	match := regexp.MustCompile(args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
	if match == nil {
		ts.Fatalf("no match")
	}
	ts.Setenv(args[0], match[1])
}
