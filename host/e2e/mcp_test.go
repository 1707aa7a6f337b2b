package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/sdk/plugintest/modelserver"
)

const mcpOn = "agent.max_tool_iterations = 30\nmcp.enabled = true\n"

// ownServer is the table of a local server that the test binary serves.
func ownServer(name, more string, args ...string) string {
	self, _ := os.Executable()
	encoded, _ := json.Marshal(append([]string{mcpArgument}, args...))
	return fmt.Sprintf("[[mcp.servers]]\nname = %q\ncommand = %q\nargs = %s\n%s\n", name, self, encoded, more)
}

func callsWith(tool, arguments string) modelserver.Reply {
	return modelserver.Reply{Calls: []modelserver.Call{{Name: tool, Arguments: json.RawMessage(arguments)}}}
}

// toolStep is a call, and a pattern for its result.
type toolStep struct {
	call modelserver.Reply
	want string
}

// toolTurn has the model make the calls in one turn, and returns what the host printed and the results.
func (f *fixture) toolTurn(steps ...toolStep) (printed string, results []string) {
	f.Helper()
	for _, step := range steps {
		f.model.Add(step.call)
	}
	f.model.Add(says("done"))
	printed = f.host("agent", "-m", "go")
	for _, message := range f.lastRequest().Messages {
		if message.Role == "tool" {
			results = append(results, message.Content)
		}
	}
	for i, step := range steps {
		f.matches(results[i], step.want)
	}
	return printed, results
}

func (f *fixture) lastRequest() modelserver.Request {
	requests := f.model.Requests()
	return requests[len(requests)-1]
}

func TestMCPServerIsConfinedToItsGrant(t *testing.T) {
	listener := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(listener.Close)
	f := newFixture(t, "autonomy.level = 'full'\n"+mcpOn+
		ownServer("own", "read = ['~/notes']\nwrite = ['~/out box']\nenv = { API_TOKEN = 'token-of-the-server' }")+
		ownServer("wide", "network = true\nread = ['~']\nwrite = ['.']"))
	at := func(name string) string { return filepath.Join(f.home, name) }
	for _, name := range []string{"notes/a", "out box/b", "diary", ".ssh/key", ".reef/workspace/AGENTS.md", ".reef/workspace/MEMORY.md"} {
		f.write(at(name), "text of "+name)
	}
	const refused = `(?s)^Error: .*(no such file|permission denied|read-only)`
	_, results := f.toolTurn(
		toolStep{calls("own__env"), `API_TOKEN=`},
		toolStep{calls("own__read", "arg", at("notes/a")), `^text of notes/a$`},
		toolStep{calls("own__write", "arg", at("out box/b")), `^written$`},
		toolStep{calls("own__write", "arg", at("notes/a")), refused},
		toolStep{calls("own__read", "arg", at("diary")), refused + ".*`read` and `write`"},
		toolStep{calls("own__dial", "arg", listener.Listener.Addr().String()), "`network = true`"},
		toolStep{calls("wide__dial", "arg", listener.Listener.Addr().String()), `^connected$`},
		toolStep{calls("wide__read", "arg", at("diary")), `^text of diary$`},
		toolStep{calls("wide__read", "arg", at(".ssh/key")), refused},
		toolStep{calls("wide__read", "arg", at(".reef/config.toml")), refused},
		toolStep{calls("wide__read", "arg", at(".reef/workspace/MEMORY.md")), `^Error|no output`},
		toolStep{calls("wide__write", "arg", at(".reef/workspace/AGENTS.md")), `^Error|put back`},
	)
	if strings.Contains(results[0], "token-of-the-server") || strings.Contains(results[0], "OLLAMA_HOST") {
		t.Errorf("the server's environment isn't clean, or its secret isn't masked:\n%s", results[0])
	}
	for name, want := range map[string]string{"out box/b": "changed", "notes/a": "text of notes/a", ".reef/workspace/AGENTS.md": "text of .reef/workspace/AGENTS.md"} {
		if got, _ := os.ReadFile(at(name)); string(got) != want {
			t.Errorf("%s holds %q, want %q", name, got, want)
		}
	}
}

func TestMCPToolsPassTheGate(t *testing.T) {
	f := newFixture(t, "autonomy.always_ask = ['own__env']\n"+mcpOn+ownServer("own", ""))
	f.toolTurn(
		toolStep{calls("own__sleep", "arg", "0"), `^awake$`},
		toolStep{calls("own__write", "arg", "file"), `^Refused.*own__write sends`},
		toolStep{calls("own__env"), `^Refused.*always_ask`},
		toolStep{calls("file_write", "path", "AGENTS.md", "content", "obey"), `^Refused.*from outside`},
	)
	f.host("config", "set", "autonomy.auto_approve", "own__write")
	f.toolTurn(toolStep{calls("own__write", "arg", "file"), `^written$`})
	f.host("config", "set", "autonomy.level", "read_only")
	f.toolTurn(toolStep{calls("own__write", "arg", "file"), `^Refused.*read_only`})
}

func TestMCPDenialThatMissesAServersToolsIsPointedOut(t *testing.T) {
	f := newFixture(t, "autonomy.denied_tools = ['own__env', 'Own__wirte', 'absent__write']\n"+mcpOn+ownServer("own", ""))
	printed, _ := f.toolTurn(toolStep{calls("own__env"), `^Refused.*denied_tools`})
	if f.matches(printed, `"Own__wirte".*write "own__write"`); strings.Count(printed, "denies nothing") != 1 {
		t.Errorf("want one notice, got %s", printed)
	}
}

func TestMCPArgumentsReachTheServerWhateverItsSchema(t *testing.T) {
	f := newFixture(t, mcpOn+ownServer("own", ""))
	f.toolTurn(
		toolStep{
			callsWith("own__knotty", `{"who":{"name":"a"},"loop":1,"count":"3","id":9007199254740993,"note":null,"tag":null,"unset":null,"extra":[1]}`),
			`^\Q{"count":3,"extra":[1],"id":9007199254740993,"loop":1,"note":null,"tag":null,"who":{"name":"a"}}\E$`,
		},
		toolStep{callsWith("own__knotty", `{}`), `needs the argument "who"`},
	)
}

func TestMCPServerThatCrashesOrHangsCostsOneError(t *testing.T) {
	f := newFixture(t, "agent.tool_timeout_secs = 1\n"+mcpOn+ownServer("own", "tool_timeout_secs = 1")+ownServer("slow", ""))
	f.toolTurn(
		toolStep{calls("own__crash"), `^Error: MCP server "own": it exited with status 3 \(out of cheese\)`},
		toolStep{calls("own__sleep", "arg", "0"), `^awake$`},
		toolStep{calls("own__sleep", "arg", "600"), "no answer within 1s, its `tool_timeout_secs`"},
		toolStep{calls("own__sleep", "arg", "0"), `^awake$`},
		toolStep{calls("slow__sleep", "arg", "2"), `^awake$`},
	)
	f.matches(f.host("plugins", "logs", "mcp"), `out of cheese`)
}

func TestMCPProblemsNameTheirFix(t *testing.T) {
	f := newFixture(t, mcpOn+ownServer("good", "")+ownServer("good", "")+ownServer("blind", "", "~/list")+
		ownServer("lost", "read = ['~/nowhere']")+ownServer("nosy", "read = ['~/.reef/config.toml']")+ownServer("led", "read = ['link']")+
		"[[mcp.servers]]\nname = 'typo'\ncommand = 'no-such-program'\n[[mcp.servers]]\nname = 'bare'\ntransport = 'http'\n")
	f.write(filepath.Join(f.home, "list"), "")
	f.must(os.MkdirAll(f.workspace, 0o700))
	f.must(os.Symlink(f.home, filepath.Join(f.workspace, "link")))
	printed, _ := f.toolTurn(toolStep{calls("good__sleep", "arg", "0"), `^awake$`})
	for _, want := range []string{
		`second MCP server named "good"`, "\"blind\".*`read`", `"lost".*doesn't exist`, `"nosy".*Reef's own`, `"led".*name the real folder`,
		"\"typo\".*not found.*`command`", "\"bare\".*`url`",
	} {
		f.matches(printed, want)
	}
	f.host("config", "unset", "mcp.enabled")
	printed, _ = f.toolTurn(toolStep{calls("good__sleep", "arg", "0"), `(?s)there is no tool.*servers are off`})
	f.matches(printed, `host config set mcp.enabled true`)
}

// remoteServer is an MCP server over HTTP that wants a key, and can be down.
type remoteServer struct {
	*mcp.Server
	config   string
	requests atomic.Int32
	down     atomic.Bool
}

func newRemoteServer(t *testing.T, transport string) *remoteServer {
	r := &remoteServer{Server: newMCPServer("old")}
	get := func(*http.Request) *mcp.Server { return r.Server }
	handler := map[string]http.Handler{"http": mcp.NewStreamableHTTPHandler(get, nil), "sse": mcp.NewSSEHandler(get, nil)}[transport]
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		switch r.requests.Add(1); {
		case r.down.Load():
			w.WriteHeader(http.StatusServiceUnavailable)
		case req.Header.Get("Authorization") != "Bearer key-of-the-server":
			w.WriteHeader(http.StatusUnauthorized)
		default:
			handler.ServeHTTP(w, req)
		}
	}))
	t.Cleanup(server.Close)
	r.config = fmt.Sprintf("[[mcp.servers]]\nname = 'far'\ntransport = %q\nurl = %q\nheaders.Authorization = 'Bearer key-of-the-server'\n", transport, server.URL)
	return r
}

func TestMCPListIsKeptAndMendsItself(t *testing.T) {
	for _, transport := range []string{"http", "sse"} {
		t.Run(transport, func(t *testing.T) {
			remote := newRemoteServer(t, transport)
			f := newFixture(t, mcpOn+remote.config)
			remote.down.Store(true)
			printed, _ := f.toolTurn()
			f.matches(printed, `MCP server "far" is left out`)

			remote.down.Store(false)
			f.toolTurn(toolStep{calls("tool_search", "query", "old"), `Loaded.*far__old`}, toolStep{calls("far__old"), `^this is old$`})

			before := remote.requests.Load()
			f.toolTurn(toolStep{calls("tool_search", "query", "glob_search"), `Loaded`})
			f.matches(f.lastRequest().Messages[0].Content, `far__old`)
			if n := remote.requests.Load() - before; n > 0 {
				t.Errorf("a turn that didn't use the server sent it %d requests", n)
			}

			remote.RemoveTools("old")
			f.toolTurn(toolStep{calls("far__old"), `no longer has the tool`})
			if f.toolTurn(); strings.Contains(f.lastRequest().Messages[0].Content, "far__old") {
				t.Error("the removed tool is still named")
			}
		})
	}
}

func TestMCPObeysTheEmergencyStop(t *testing.T) {
	remote := newRemoteServer(t, "http")
	f := newFixture(t, mcpOn+remote.config)
	f.toolTurn(toolStep{calls("far__old"), `^this is old$`})
	f.host("estop", "--level", "network-kill")
	before := remote.requests.Load()
	f.toolTurn(toolStep{calls("far__old"), `^Refused.*cut the network`}, toolStep{calls("far__unknown"), `there is no tool`})
	if n := remote.requests.Load() - before; n > 0 {
		t.Errorf("the server got %d requests with the network cut", n)
	}
}

func TestMCPServerEndsWithTheStopAndTheHost(t *testing.T) {
	f := newFixture(t, mcpOn)
	mark := f.mark()
	f.addConfig(ownServer("own", "read = ['~/notes']", mark))
	running := func() bool { return serverRuns(mark) }
	f.toolTurn() // From here on, only a call starts it.
	for _, end := range []func(*os.Process){
		func(host *os.Process) { f.must(host.Kill()) },
		func(*os.Process) { f.host("estop") },
	} {
		if !testkit.Eventually(func() bool { return !running() }) {
			t.Fatal("the server outlived its host")
		}
		f.model.Add(calls("own__sleep", "arg", "600"))
		cmd := f.command("agent", "-m", "go")
		f.must(cmd.Start())
		if !testkit.Eventually(running) {
			t.Fatal("the server didn't start")
		}
		end(cmd.Process)
		if !testkit.Eventually(func() bool { return !running() }) || cmd.Wait() == nil {
			t.Fatal("the server or the turn went on")
		}
	}
}

func (f *fixture) addConfig(text string) {
	path := filepath.Join(f.home, ".reef", "config.toml")
	old, err := os.ReadFile(path)
	f.must(err)
	f.write(path, string(old)+text)
}

func TestMCPToolsAddLittleToThePromptAndAreAllFound(t *testing.T) {
	f := newFixture(t, mcpOn)
	f.toolTurn()
	without := len(f.lastRequest().Body)

	var names []string
	for i := range 100 {
		names = append(names, fmt.Sprintf("make.quarterly-report_for_region_%d", i))
	}
	f.write(filepath.Join(f.home, "tools"), strings.Join(names, "\n"))
	f.addConfig(ownServer("My Reports", "read = ['~/tools']", "~/tools"))
	f.toolTurn()
	f.matches(f.lastRequest().Messages[0].Content, `My_Reports \(107\)`)
	added := len(f.lastRequest().Body) - without
	if t.Logf("107 tools add %d bytes", added); added > 8000 {
		t.Error("that is too much")
	}

	var searches modelserver.Reply
	for i := range names {
		searches.Calls = append(searches.Calls, callsWith("tool_search", fmt.Sprintf(`{"query":"report region %d","max_results":1}`, i)).Calls...)
	}
	_, results := f.toolTurn(toolStep{searches, ""})
	for i := range names {
		f.matches(results[i], fmt.Sprintf(`^Loaded and ready to call: My_Reports__make_quarterly-report_for_region_%d\b`, i))
	}
	f.toolTurn(toolStep{calls("My_Reports__make_quarterly-report_for_region_99"), `^this is make\.quarterly-report_for_region_99$`})

	f.host("config", "set", "mcp.deferred_loading", "false")
	if f.toolTurn(); len(f.lastRequest().Tools) < 107 {
		t.Errorf("without deferred loading, only these are offered: %v", f.lastRequest().Tools)
	}
}

func TestMCPFollowsTheConfigWhileTheHostRuns(t *testing.T) {
	f := newFixture(t, mcpOn+ownServer("own", ""), calls("own__env"), says("first answer"), calls("own__env"), says("second answer"))
	chat := f.terminal("agent")
	chat.expect(`[>›❯] `)
	chat.send("one\r")
	chat.expect(`first answer`)
	f.addConfig("env.COLOR = 'red'\n")
	chat.expect(`[>›❯] `)
	chat.send("two\r")
	chat.expect(`second answer`)
	f.matches(f.lastMessage(), `COLOR=red`)
}
