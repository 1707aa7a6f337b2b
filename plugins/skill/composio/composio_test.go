package composio

import (
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/reef/reef/plugins/skill/composio/composiotest"
	"github.com/reef/reef/plugins/skill/internal/webtest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk"
	"github.com/reef/reef/sdk/plugintest"
)

func TestMain(m *testing.M) { plugintest.Main(m, Plugin) }

type object = map[string]any

func options(t *testing.T, server *composiotest.Server, key string) plugintest.Options {
	return webtest.Options(t, server, object{"api_url": "https://site.test", "api_key": key, "entity_id": "home"})
}

func TestConformance(t *testing.T) {
	t.Parallel()
	plugintest.Tools(t, plugintest.Manifest(t, Plugin()), options(t, &composiotest.Server{}, composiotest.Key),
		plugintest.ToolCall{Tool: "composio", Args: object{"action": "list", "app": "Notion"}, Want: "NOTION_ECHO: Does it\nNOTION_FAIL"})
	plugintest.Start(t, options(t, &composiotest.Server{}, "wrong")).Fails(t, "composio", object{"action": "list"}, "Invalid API key; Try again")
}

func TestEachPersonUsesTheirOwnAccounts(t *testing.T) {
	t.Parallel()
	server := &composiotest.Server{}
	tools := reefv1.NewToolsClient(plugintest.Start(t, options(t, server, composiotest.Key)))
	expect := func(caller, args, want string) {
		t.Helper()
		response, err := tools.Call(t.Context(), &reefv1.CallRequest{Tool: "composio", Arguments: "{" + args + "}", MaxOutput: 4096, Caller: caller, Owner: caller == "owner"})
		if webtest.Holds(t, response.GetOutput(), want); err != nil || strings.Contains(response.GetOutput(), composiotest.Token) {
			t.Errorf("%s: %v, %v", args, response, err)
		}
	}
	const connect, send = `"action":"connect","app":"gmail"`, `"action":"execute","tool_slug":"GMAIL_ECHO"`
	expect("owner", `"action":"list","tool_slug":"GMAIL_ECHO"`, `params: {"required":["to"]}`)
	expect("owner", connect, "https://connect.test/ca_1")
	expect("owner", send, "no active gmail account")
	server.SignIn()
	expect("owner", `"action":"list_accounts"`, "ca_1 gmail ACTIVE")
	expect("owner", send+`,"params":{"id":9007199254740993}`, `{"id":9007199254740993},"connected_account_id":"ca_1","user_id":"home"`)
	expect("owner", `"action":"execute","action_name":"gmail-echo","text":"hi"`, `"text":"hi"`)
	expect("owner", send+`,"text":"hi","params":{"a":1}`, "not both")
	expect("owner", `"action":"execute","tool_slug":"GMAIL_FAIL"`, "GMAIL_FAIL failed: The app said no")
	expect("owner", `"action":"execute","tool_slug":"../auth_configs"`, "give a tool_slug")

	expect("ann", `"action":"connected_accounts"`, "No account is connected")
	expect("ann", `"action":"list_accounts","entity_id":"home"`, "only the owner")
	expect("ann", send, "no active gmail account")
	expect("ann", send+`,"connected_account_id":"ca_1"`, "not an active gmail account of this person")
	expect("ann", `"action":"execute","tool_slug":"HACKERNEWS_ECHO","connected_account_id":"ca_1"`, `{"arguments":{},"user_id":"reef-ann"`)
	expect("ann", connect, "ca_2")
	expect("owner", connect, "ca_3")
	server.SignIn()
	expect("ann", send, `"ca_2","user_id":"reef-ann"`)
	expect("owner", send, "several gmail accounts")
	expect("owner", send+`,"connected_account_id":"ca_3"`, `"ca_3","user_id":"home"`)

	expect("owner", `"action":"connect","app":"notion"`, "ca_4")
	expect("owner", `"action":"connect","app":"slack"`, "is disabled")
}

func BenchmarkExecute(b *testing.B) {
	for _, size := range []int{50_000, 5_000_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			server := httptest.NewServer(&composiotest.Server{})
			defer server.Close()
			s := &skill{settings: settings{APIURL: server.URL, APIKey: composiotest.Key}}
			_ = s.start(b.Context(), sdk.Env{})
			rows := json.RawMessage("[" + strings.Repeat(`{"a":123},`, size/10) + "0]")
			args := arguments{Action: "execute", ToolSlug: "HACKERNEWS_ECHO", Params: map[string]json.RawMessage{"rows": rows}}
			webtest.Measure(b, func() (string, error) { return s.run(b.Context(), webtest.Call(), args) })
		})
	}
}
