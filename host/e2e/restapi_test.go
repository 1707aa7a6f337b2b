package e2e

import (
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/reef/reef/sdk/plugintest/modelserver"
)

// The parts share a daemon, so that the test can tell that they leave out no operation.
func TestTheHTTPAPIIsAsItsDocumentSays(t *testing.T) {
	f := newFixture(t, "[gateway]\nwebhook_rate_limit_per_minute = 0\n[observability]\nbackend = 'prometheus'\nruntime_trace_mode = 'rolling'\n")
	f.model.Respond(func(modelserver.Request) modelserver.Reply { return says("Hello there") })
	client := newRestClient(f.daemon())
	part := func(name string, run func(restClient)) {
		t.Run(name, func(t *testing.T) {
			c := client
			c.T = t
			run(c)
		})
	}
	part("gateway", restGateway)
	part("turns", restTurns)
	part("lasting", restLasting)
	for _, root := range []string{"/api", ""} {
		for name, run := range map[string]func(restClient, string){"chats": restChats, "envs": restEnvs, "skills": restSkills, "jobs": restJobs} {
			part(name+root, func(c restClient) { run(c, root) })
		}
	}
	part("deliveries", restDeliveries)
	part("agents", restAgents)
	part("settings", restSettings)
	part("zeroclaw", restZeroClaw)
	part("providers", restProviders)
	part("bridge", restBridge)
	for path, item := range client.document.Paths.PathItems.FromOldest() {
		for method := range item.GetOperations().KeysFromOldest() {
			if line := strings.ToUpper(method) + " " + path; !client.called[line] {
				t.Errorf("nothing called %s", line)
			}
		}
	}
}

func TestWithoutPairingTheHTTPAPIChatsButDoesNotManage(t *testing.T) {
	c := newRestClient(newFixture(t, "[gateway]\nrequire_pairing = false\n", says("One"), says("Two")).daemon())
	for line, want := range map[string]int{
		"POST /agent/process": 200, "POST /api/console/chat": 200, "GET /api/envs": 200, "POST /api/control/StopTurn": 400,
		"PUT /envs": 401, "PUT /api/models/active": 401, "POST /cron/jobs": 401, "POST /api/control/SetConfig": 401, "POST /api/control/Answer": 401,
	} {
		req := c.request(line, restSay("Hello"))
		req.Header.Del("Authorization")
		if resp, body := c.exchange(req); resp.StatusCode != want { //nolint:bodyclose // exchange has.
			t.Errorf("%s: got %d %s, want %d", line, resp.StatusCode, body, want)
		}
	}
}

func (c restClient) configFile() string {
	text, err := os.ReadFile(filepath.Join(c.daemon.home, ".reef", "config.toml"))
	if err != nil {
		c.Fatal(err)
	}
	return string(text)
}

func restGateway(c restClient) {
	c.has(c.ok("GET /api/openapi.json", ""), "openapi", `"3.1.0"`)
	c.has(c.ok("GET /health", ""), "paired", "true")
	c.has(c.ok("POST /pair", "", "X-Pairing-Code", strings.TrimSpace(c.daemon.host("gateway", "get-paircode"))[:6]), "paired", "true")
	c.refused(403, "wrong", "POST /pair", "", "X-Pairing-Code", "0")
	c.refused(401, "", "GET /api/status", "", "Authorization", "Bearer wrong")
	c.refused(401, "", "GET /v1/models", "", "Authorization", "Bearer wrong")
	c.ok("GET /metrics", "")

	c.has(c.ok("POST /webhook", `{"message": "Hi"}`, "X-Idempotency-Key", "one"), "response", `"Hello there"`)
	c.has(c.ok("POST /webhook", `{"message": "Hi"}`, "X-Idempotency-Key", "one"), "idempotent", "true")
	c.daemon.model.Add(calls("get_current_time"))
	c.has(c.ok("POST /webhook", `{"message": "Hi"}`, "Accept", "text/event-stream"), `#(type=="tool_result").failed`, "false")
	c.refused(400, "empty", "POST /webhook", `{}`)

	c.ok("GET /v1/models", "")
	c.ok("GET /v1/models/reef", "")
	const messages = `"messages": [{"role": "user", "content": "Hi"}]`
	c.has(c.ok("POST /v1/chat/completions", "{"+messages+"}"), "choices.0.message.content", `"Hello there"`)
	c.has(c.ok("POST /v1/chat/completions", "{"+messages+`, "stream": true, "stream_options": {"include_usage": true}}`), "@reverse.0", `"[DONE]"`)
	c.refused(400, "", "POST /v1/chat/completions", "{"+messages+`, "n": 2}`)

	c.operation(c.request("GET /ws/chat", ""))
	socket, message := c.daemon.gatewayChat(c.token), map[string]any{"type": "message", "content": "Hi"}
	socket.send(message)
	for schema, frame := range map[string]map[string]any{"ClientFrame": message, "GatewayFrame": socket.await("done")} {
		encoded, _ := json.Marshal(frame)
		c.fits("a frame", c.document.Components.Schemas.GetOrZero(schema), encoded)
	}
}

// controlLine is the request that calls a method by the verb that the document gives it.
func (c restClient) controlLine(method, request string) (line, body string) {
	path := "/api/control/" + method
	if c.document.Paths.PathItems.GetOrZero(path).Get != nil {
		return "GET " + path + "?q=" + url.QueryEscape(request), ""
	}
	return "POST " + path, request
}

func (c restClient) control(method, request string) gjson.Result {
	c.Helper()
	return c.ok(c.controlLine(method, request))
}

func restBridge(c restClient) {
	refused := func(status int, says, method, request string) {
		line, body := c.controlLine(method, request)
		c.refused(status, says, line, body)
	}
	c.has(c.control("Send", `{"text": "Hi", "session": "bridge"}`), "@reverse.0", `{"end":true}`, "@reverse.1.done.reply", `"Hello there"`)
	c.has(c.control("Send", `{"text": " "}`), "#", "1", "0.code", `"UNKNOWN"`)
	c.has(c.control("Follow", `{"name": "bridge"}`), "@this", `[{"end":true}]`)
	c.has(c.control("ReadSession", `{"name": "bridge"}`), "lines.0.said", `"Hi"`, "lines.0.message.failed", "false")
	refused(400, "nonsense", "GetConfig", `{"nonsense": 1}`)
	refused(403, "folder", "AuditSkill", fmt.Sprintf(`{"name": %q}`, c.daemon.workspace))
	refused(404, "absent", "DeleteMemory", `{"key": "absent"}`)
	refused(409, "", "SavePromptFile", `{"name": "SOUL.md", "content": "x", "version": "stale"}`)
	refused(403, "over HTTP", "Send", `{"text": "hi", "servers": [{"name": "a", "argv": ["true"]}]}`)
	refused(403, "terminal", "SetConfig", `{"key": "secrets.encrypt", "value": "false"}`)
	refused(403, "terminal", "SetConfig", `{"key": "workbench.allow_any_github_user", "value": "true"}`)
	c.refused(405, "takes POST", "GET /api/control/SetConfig", "")
	c.refused(404, "no method", "GET /api/control/GetRich", "")
	c.refused(403, "isn't offered", "POST /api/control/InstallSkill", "{}")

	c.ok("POST /api/skills", restSkill("spare"))
	job := c.control("AddJob", `{"schedule": {"every": "1h"}, "prompt": "Hi", "delivery": {"mode": "none"}}`).Get("id").Raw
	other := c.ok("POST /pair", "", "X-Pairing-Code", strings.TrimSpace(c.daemon.host("gateway", "get-paircode"))[:6]).Get("id").Raw
	setup := fmt.Sprintf(`{"provider": "custom:%s", "model": "scripted"}`, c.daemon.model.URL)
	for _, call := range [][2]string{
		{"StopTurn", `{"name": "bridge"}`},
		{"SaveSession", `{"name": "bridge", "title": "Bridge"}`},
		{"DeleteSession", `{"name": "bridge"}`},
		{"ManagePlugin", `{"name": "openaiapi", "action": "enable"}`},
		{"GetPluginLog", `{"name": "restapi"}`},
		{"AuditSkill", `{"name": "spare"}`},
		{"RemoveSkill", `{"name": "spare"}`},
		{"ProbeProvider", setup},
		{"Onboard", `{"force": true, "setup": ` + setup + `}`},
		{"SaveKeyProfile", `{"name": {}, "credential": {"secret": "key-of-a-profile", "expires_at": "0"}}`},
		{"UseKeyProfile", `{"profile": "default"}`},
		{"ListKeyProfiles", `{}`},
		{"RemoveKeyProfile", `{"profile": "default"}`},
		{"SetConfig", `{"key": "language", "value": "zh"}`},
		{"UnsetConfig", `{"key": "language"}`},
		{"ChangeConfig", `{"changes": [{"key": ["language"], "json": "\"en\""}]}`},
		{"CheckPolicy", `{"command": "ls"}`},
		{"ConfigureChannel", fmt.Sprintf(`{"name": "telegram", "values": {"bot_token": "1:token-of-a-test", "api_url": %q}}`, noModels.URL)},
		{"AllowSender", `{"channel": "telegram", "sender": "101"}`},
		{"PairChannel", `{"channel": "telegram"}`},
		{"DiagnoseChannels", `{}`},
		{"LinkChannel", `{"name": "telegram"}`},
		{"RemoveChannel", `{"name": "telegram"}`},
		{"RevokeGatewayClient", `{"id": ` + other + `}`},
		{"AddAgent", `{"id": "spare"}`},
		{"RemoveAgent", `{"id": "spare"}`},
		{"GetPromptFile", `{"name": "SOUL.md"}`},
		{"SavePromptFile", `{"name": "SOUL.md", "content": "Be kind."}`},
		{"ImportMemories", `{"records": [{"key": "tea", "content": "Likes tea"}]}`},
		{"GetMemory", `{"key": "tea"}`},
		{"SearchMemories", `{"text": "tea"}`},
		{"ListMemories", `{}`},
		{"DeleteMemory", `{"key": "tea"}`},
		{"UpdateJob", `{"id": ` + job + `, "patch": {"name": "Greet"}}`},
		{"RunJob", `{"id": ` + job + `}`},
		{"ListJobRuns", `{}`},
		{"RemoveJob", `{"id": ` + job + `}`},
		{"EngageStop", `{"frozen_tools": ["shell"]}`},
	} {
		c.ok(c.controlLine(call[0], call[1]))
	}
	// These lack what they would need to succeed.
	for _, call := range [][2]string{
		{"Answer", `{"id": "absent", "verdict": "VERDICT_DENY"}`},
		{"RevokeGrant", `{"id": "absent"}`},
		{"RenewKeyProfile", `{}`},
		{"SendToChannel", `{"channel": "absent", "text": "Hi"}`},
		{"IndexMemories", `{}`},
		{"ResumeStop", `{"lift": {"frozen_tools": ["shell"]}}`},
	} {
		refused(400, " ", call[0], call[1])
	}
	// The rest need no arguments.
	for path, item := range c.document.Paths.PathItems.FromOldest() {
		method, bridged := strings.CutPrefix(path, "/api/control/")
		if bridged && !c.called[strings.ToUpper(item.GetOperations().First().Key())+" "+path] {
			c.control(method, "{}")
		}
	}
}

func restZeroClaw(c restClient) {
	c.has(c.ok("GET /api/status", ""), "model", `"scripted"`, "paired", "true", "channels.telegram", "false")
	c.has(c.ok("GET /api/health", ""), "health.components.gateway.status", `"ok"`)
	c.has(c.ok("GET /api/tools", ""), `tools.#(name=="shell").name`, `"shell"`)
	c.has(c.ok("GET /api/doctor", ""), `results.#(category=="config").severity`, `"ok"`)
	c.ok("POST /api/doctor", "")
	c.has(c.ok("GET /api/cost", ""), "cost.request_count", c.ok("GET /api/token-usage", "").Get("total_calls").Raw)

	job := c.ok("POST /api/cron", `{"schedule": "0 9 1 1 *", "command": "date"}`).Get("job.id").String()
	c.has(c.ok("GET /api/cron", ""), "jobs.#.command", `["date"]`)
	c.has(c.ok("GET /api/cron/jobs/"+job, ""), "spec.task_type", `"shell"`)
	c.ok("DELETE /api/cron/"+job, "")
	c.refused(404, "no job", "GET /api/cron/"+job+"/runs", "")

	c.ok("POST /api/memory", `{"key": "drink/hot", "content": "Likes oolong"}`)
	c.has(c.ok("GET /api/memory?category=core", ""), "entries.#.key", `["drink/hot"]`)
	c.has(c.ok("GET /api/memory?query=oolong", ""), "entries.0.content", `"Likes oolong"`)
	c.has(c.ok("DELETE /api/memory/drink%2Fhot", ""), "deleted", "true")
	c.has(c.ok("DELETE /api/memory/drink%2Fhot", ""), "deleted", "false")
	c.refused(501, "GetConfig", "GET /api/config", "")
	c.refused(404, "openapi.json", "GET /api/absent", "")
}
