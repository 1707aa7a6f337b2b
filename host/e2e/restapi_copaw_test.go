package e2e

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/sdk/plugintest/modelserver"
)

// restSay is the body of a turn, with further fields such as `"session_id": "s"`.
func restSay(text string, fields ...string) string {
	input := fmt.Sprintf(`"input": [{"role": "user", "type": "message", "content": [{"type": "text", "text": %q}]}]`, text)
	return "{" + strings.Join(append(fields, input), ", ") + "}"
}

func restTurns(c restClient) {
	model, ann := c.daemon.model, `"session_id": "s/1", "user_id": "ann"`
	model.Add(calls("get_current_time"), modelserver.Reply{Reasoning: "Hm", Text: "It is late"})
	events := c.ok("POST /agent/process", restSay("Time?", ann))
	c.has(events, "0.status", `"created"`, "1.status", `"in_progress"`, "@reverse.0.status", `"completed"`, "@reverse.0.session_id", `"s/1"`,
		"@reverse.0.output.#.type", `["plugin_call","plugin_call_output","reasoning","message"]`,
		"@reverse.0.output.0.content.0.data.name", `"get_current_time"`, "@reverse.0.output.3.content.0.text", `"It is late"`)
	var pieces strings.Builder
	for i, event := range events.Array() {
		if c.has(event, "sequence_number", fmt.Sprint(i)); event.Get("delta").Bool() {
			pieces.WriteString(event.Get("text").String())
		}
	}
	if pieces.String() != "HmIt is late" {
		c.Errorf("the pieces make %q", pieces.String())
	}

	c.ok("POST /api/agent/process", restSay("Mine", `"session_id": "s/1", "user_id": "bob"`))
	id := c.ok("GET /api/chats?user_id=ann", "").Get("0.id").String()
	c.has(c.ok("GET /api/chats/"+id, ""), "messages.#.role", `["user","assistant","tool","assistant"]`,
		"messages.0.content.0.text", `"Time?"`, "messages.2.content.0.data.name", `"get_current_time"`, "status", `"idle"`)
	c.has(c.ok("POST /api/console/chat", restSay("/compact", ann)), "@reverse.0.status", `"completed"`, "@reverse.0.output.#", "1")

	model.Add(modelserver.Reply{Text: "Half a", Cut: true})
	c.has(c.ok("POST /agent/process", restSay("Again")), "@reverse.0.output.#.content.0.text", `["Hello there"]`)
	model.Add(modelserver.Reply{Status: 401, Text: "bad key"})
	c.has(c.ok("POST /agent/process", restSay("Fail")), "@reverse.0.status", `"failed"`, "@reverse.0.error.code", `"UNKNOWN"`)

	file := func(part string) string { return `{"input": [{"content": [` + part + `]}]}` }
	const pixel = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
	c.ok("POST /agent/process", file(`{"type": "image", "image_url": "data:image/png;base64,`+pixel+`"}`))
	asked := len(model.Requests())
	if sent := model.Requests()[asked-1].Messages; len(sent[len(sent)-1].Images) != 1 {
		c.Errorf("the model saw no image in %+v", sent[len(sent)-1])
	}
	c.refused(400, "fetches no URL", "POST /agent/process", file(`{"type": "image", "image_url": "`+model.URL+`/chat/completions"}`))
	c.refused(400, "reads no path", "POST /agent/process", file(`{"type": "file", "file_url": "`+c.daemon.workspace+`/SOUL.md"}`))
	c.refused(400, "no message", "POST /agent/process", `{}`)
	c.refused(422, "body.input", "POST /agent/process", `{"input": "Hello"}`)
	c.refused(400, "send it alone", "POST /agent/process", restSay("/compact is a word"))
	c.refused(400, "send it alone", "POST /agent/process", file(`{"type": "text", "text": "/compact\nplease"}`))
	c.refused(501, "/clear", "POST /agent/process", restSay("/clear"))
	c.refused(404, "absent", "POST /agent/process", restSay("Hi"), "X-Agent-Id", "absent")
	c.refused(501, "data: URL", "POST /api/console/upload", "")
	if len(model.Requests()) != asked {
		c.Error("a refused request reached the model")
	}
}

func restLasting(c restClient) {
	c.daemon.model.Add(modelserver.Reply{Text: "Working", Hang: true})
	const session = `"session_id": "long"`
	awaitText := func(body string) (*bufio.Reader, func() error) {
		resp := c.open(c.request("POST /api/console/chat", body)) //nolint:bodyclose // The caller does.
		for stream := bufio.NewReader(resp.Body); ; {
			if line, err := stream.ReadString('\n'); err != nil {
				c.Fatalf("the stream of %s ended with %q: %v", body, line, err)
			} else if strings.Contains(line, `"delta":true`) {
				return stream, resp.Body.Close
			}
		}
	}
	_, leave := awaitText(restSay("Work", session))
	_ = leave()
	stream, leave := awaitText(`{"reconnect": true, ` + session + `}`)
	defer leave() //nolint:errcheck // All was read.

	id := c.ok("GET /api/chats", "").Get(`#(session_id=="long").id`).String()
	c.has(c.ok("GET /api/chats/"+id, ""), "status", `"running"`)
	c.has(c.ok("POST /api/console/chat/stop?chat_id="+id, ""), "stopped", "true")
	c.has(gjson.ParseBytes(eventArray(stream)), "@reverse.0.status", `"canceled"`, "@reverse.1.status", `"incomplete"`)
	testkit.Eventually(func() bool { return c.ok("GET /api/chats/"+id, "").Get("status").String() == "idle" })
	c.has(c.ok("POST /api/console/chat/stop?chat_id=long", ""), "stopped", "false")
	c.refused(404, "no turn", "POST /api/console/chat", `{"reconnect": true, `+session+`}`)
}

func restChats(c restClient, root string) {
	made := c.ok("POST "+root+"/chats", `{"id": "", "name": "Plans", "session_id": "qq:7", "user_id": "a/b", "channel": "qq", "meta": {}}`)
	one := root + "/chats/" + made.Get("id").String()
	c.has(c.ok("GET "+one, ""), "messages", "[]")
	c.ok("PUT "+one, strings.Replace(made.Raw, "Plans", "Trips", 1))
	c.refused(409, "has that session_id", "POST "+root+"/chats", made.Raw)
	c.has(c.ok("GET "+root+"/chats?channel=qq", ""), "#.name", `["Trips"]`, "0.user_id", `"a/b"`, "0.session_id", `"qq:7"`)
	c.refused(501, "only a chat's name", "PUT "+one, strings.Replace(made.Raw, "qq:7", "qq:8", 1))
	c.ok("DELETE "+one, "")
	c.refused(404, "no chat", "GET "+one, "")

	ids := "[" + c.ok("POST "+root+"/chats", `{"session_id": "spare"}`).Get("id").Raw + `, "absent"]`
	c.has(c.ok("POST "+root+"/chats/batch-delete", ids), "deleted", "true")
	c.has(c.ok("POST "+root+"/chats/batch-delete", ids), "deleted", "false")
}

func restEnvs(c restClient, root string) {
	envs := root + "/envs"
	c.has(c.ok("PUT "+envs, `{"KEPT": "a ${NOT_SET} b${ $${C}", "GONE": "secret-value-2"}`), "#.value", `["******","******"]`)
	c.has(c.ok("PUT "+envs, `{"KEPT": "******", "NEW": "secret-value-3"}`), "#.key", `["KEPT","NEW"]`)
	c.refused(400, "send its value", "PUT "+envs, `{"RENAMED": "******"}`)
	c.refused(400, "", "PUT "+envs, `{"FINE": "secret-value-4", "NOT=FINE": "secret-value-5"}`)
	c.has(c.ok("GET "+envs, ""), "#.key", `["KEPT","NEW"]`)
	if strings.Contains(c.configFile(), "secret-value") {
		c.Errorf("a value isn't encrypted:\n%s", c.configFile())
	}

	c.daemon.host("config", "set", "autonomy.level", "full")
	c.daemon.model.Add(calls("shell", "command", `echo "$KEPT" > kept.txt`))
	c.ok("POST /agent/process", restSay("Write it down"))
	if kept, _ := os.ReadFile(filepath.Join(c.daemon.workspace, "kept.txt")); string(kept) != "a ${NOT_SET} b${ $${C}\n" {
		c.Errorf("a command got %q: %s", kept, c.daemon.lastMessage())
	}
	c.has(c.ok("DELETE "+envs+"/NEW", ""), "#.key", `["KEPT"]`)
	c.refused(404, "NEW", "DELETE "+envs+"/NEW", "")
	c.has(c.ok("PUT "+envs, `{}`), "@this", "[]")
}

func restSkill(name string, fields ...string) string {
	content := "---\nname: " + name + "\ndescription: Brews tea\n---\nBoil water.\n"
	return "{" + strings.Join(append(fields, fmt.Sprintf(`"name": %q, "content": %q`, name, content)), ", ") + "}"
}

func restSkills(c restClient, root string) {
	skills := root + "/skills"
	inUse := func(want string) {
		c.Helper()
		c.has(c.ok("GET "+skills+"/available", ""), "#.name", want)
	}
	c.ok("POST "+skills, restSkill("tea", `"references": {"kinds": {"green.md": "70 degrees"}}`))
	c.daemon.has("skills/tea/references/kinds/green.md", true)
	c.refused(400, "tea", "POST "+skills, restSkill("tea"))
	c.refused(400, "name of a skill's file", "POST "+skills, restSkill("out", `"scripts": {"../../out.sh": "date"}`))
	c.ok("POST "+skills+"/tea/disable", "")
	c.has(c.ok("GET "+skills, ""), "#.enabled", "[false]", "0.description", `"Brews tea"`)
	c.ok("POST "+skills+"/tea/enable", "")
	c.refused(404, "absent", "POST "+skills+"/batch-disable", `["tea", "absent"]`)
	inUse(`["tea"]`)
	c.ok("POST "+skills+"/batch-disable", `["tea"]`)
	inUse(`[]`)
	c.ok("POST "+skills+"/batch-enable", `["tea"]`)
	inUse(`["tea"]`)
	c.ok("DELETE "+skills+"/tea", "")
	c.daemon.has("skills/tea", false)
	c.refused(501, "host skills install", "POST "+skills+"/hub/install", `{"bundle_url": "`+noModels.URL+`"}`)
}

func restJobs(c restClient, root string) {
	jobs := root + "/cron/jobs"
	spec := `{"id": "", "name": "News", "schedule": {"type": "cron", "cron": "9 1 1 *"}, "task_type": "agent", "request": ` + restSay("News?") + `,
		"dispatch": {"channel": "console", "target": {"user_id": "u", "session_id": "s"}, "mode": "final"}, "runtime": {"timeout_seconds": 120}, "meta": {}}`
	made := c.ok("POST "+jobs, spec)
	c.has(made, "schedule.cron", `"0 9 1 1 *"`, "schedule.timezone", `"UTC"`, "enabled", "true")
	id := made.Get("id").String()
	one := jobs + "/" + id

	c.ok("POST "+one+"/pause", "")
	c.has(c.ok("GET "+one, ""), "spec.enabled", "false", "state.next_run_at", "null")
	c.ok("POST "+one+"/resume", "")
	c.ok("PUT "+one, strings.Replace(made.Raw, "News?", "Weather?", 1))
	c.has(c.ok("GET "+jobs, ""), "#.request.input.0.content.0.text", `["Weather?"]`)
	c.has(c.ok("POST "+one+"/run", ""), "started", "true")
	testkit.Eventually(func() bool { return c.ok("GET "+one+"/state", "").Get("last_status").String() == "success" })
	c.has(c.ok("GET "+one+"/state", ""), "last_status", `"success"`)
	c.has(c.ok("GET /api/cron/"+id+"/runs?limit=5", ""), "runs.#.output", `["Hello there"]`)

	c.refused(400, "in the path", "PUT "+one, strings.Replace(made.Raw, id, "other", 1))
	c.refused(400, "", "POST "+jobs, strings.Replace(spec, "9 1 1 *", "99 9 * * *", 1))
	c.refused(501, "runtime", "POST "+jobs, strings.Replace(spec, "120", "5", 1))
	c.refused(501, "console", "POST "+jobs, strings.Replace(spec, `"agent"`, `"text", "text": "Hi"`, 1))
	c.ok("DELETE "+one, "")
	c.refused(404, "no job", "DELETE "+one, "")
}

func restDeliveries(c restClient) {
	const spec = `{"name": "Tea", "schedule": {"cron": "0 9 1 1 *"}, "task_type": "text", "text": "Tea time",
		"dispatch": {"channel": "telegram", "target": {"user_id": "7", "session_id": %q}}}`
	c.refused(400, "telegram", "POST /api/cron/jobs", fmt.Sprintf(spec, "telegram:7"))
	c.control("ConfigureChannel", fmt.Sprintf(`{"name": "telegram", "values": {"bot_token": "1:token-of-a-test", "api_url": %q}}`, noModels.URL))
	for session, to := range map[string]string{"telegram:7": `["user:7"]`, "telegram:-1001": `["-1001"]`} {
		made := c.ok("POST /api/cron/jobs", fmt.Sprintf(spec, session))
		one := "/api/cron/jobs/" + made.Get("id").String()
		c.has(c.ok("PUT "+one, made.Raw), "dispatch.target.session_id", fmt.Sprintf("%q", session))
		c.has(c.control("ListJobs", "{}"), "jobs.#.delivery.to", to, "jobs.0.message", `"Tea time"`)
		c.ok("DELETE "+one, "")
	}
	c.control("RemoveChannel", `{"name": "telegram"}`)
}

func restAgents(c restClient) {
	c.refused(400, "a folder of its own", "POST /api/agents", fmt.Sprintf(`{"name": "Work", "workspace_dir": %q}`, c.daemon.home))
	id := c.ok("POST /api/agents", `{"name": "Work"}`).Get("id").String()
	c.has(c.ok("GET /api/agents", ""), "agents.#.name", `["default","Work"]`)
	c.has(c.ok("GET /api/agents/"+id, ""), "name", `"Work"`)
	testkit.Eventually(func() bool { status, _ := c.call("GET /api/chats", "", "X-Agent-Id", id); return status == 200 })

	c.ok("PUT /api/agent/files/SOUL.md", `{"content": "You like sums."}`, "X-Agent-Id", id)
	c.ok("POST /agent/process", restSay("Hi", `"session_id": "work"`), "X-Agent-Id", id)
	if requests := c.daemon.model.Requests(); !strings.Contains(requests[len(requests)-1].Messages[0].Content, "You like sums.") {
		c.Error("the turn wasn't that agent's")
	}
	_, chats := c.call("GET /api/agents/"+id+"/chats", "")
	c.has(chats, "#.session_id", `["work"]`)
	c.ok("PUT /envs", `{"SHARED": "secret-value"}`)
	c.ok("PUT /envs", `{"SHARED": "******", "OWN": "secret-value"}`, "X-Agent-Id", id)
	c.refused(409, "inherits", "DELETE /envs/SHARED", "", "X-Agent-Id", id)
	c.has(c.ok("GET /envs", ""), "#.key", `["SHARED"]`)
	c.ok("DELETE /api/agents/"+id, "")
	c.refused(400, "can't be removed", "DELETE /api/agents/default", "")
	c.refused(404, "no agent", "GET /api/agents/"+id, "")
}

func restSettings(c restClient) {
	for path, value := range map[string]string{
		"/api/agent/running-config":    `{"max_iters":7,"max_input_length":64000}`,
		"/api/agent/language":          `{"language":"zh"}`,
		"/api/config/user-timezone":    `{"timezone":"Pacific/Kiritimati"}`,
		"/api/config/heartbeat":        `{"enabled":false,"every":"2h","target":"main","activeHours":{"start":"08:00","end":"22:00"}}`,
		"/api/agent/files/AGENTS":      `{"content":"Be brief. 简短"}`,
		"/api/agent/memory/2027-01-01": `{"content":"It snowed."}`,
	} {
		_, before := c.call("GET "+path, "")
		c.ok("PUT "+path, value)
		c.has(c.ok("GET "+path, ""), "@ugly", value)
		if !before.Get("error").Exists() {
			c.ok("PUT "+path, before.Raw)
			c.has(c.ok("GET "+path, ""), "@ugly", before.Get("@ugly").Raw)
		}
	}
	c.refused(400, "Mars", "PUT /api/config/user-timezone", `{"timezone": "Mars"}`)
	c.refused(422, "memory_compact_ratio", "PUT /api/agent/running-config", `{"max_iters": 7, "max_input_length": 64000, "memory_compact_ratio": 0.5}`)
	c.has(c.ok("GET /api/agent/files", ""), `#(filename=="AGENTS.md").path`, `"AGENTS.md"`)
	c.has(c.ok("GET /api/agent/memory", ""), `#(filename=="2027-01-01.md").size`, "10")
	c.refused(404, "1999", "GET /api/agent/memory/1999-01-01.md", "")
	c.refused(400, "", "PUT /api/agent/files/notes%2Fout.md", `{"content": "x"}`)
	c.has(c.ok("GET /api/version", ""), "version", c.control("GetStatus", "{}").Get("version").Raw)

	usage := c.ok("GET /api/token-usage", "")
	if c.has(usage, "by_model.custom:scripted.call_count", usage.Get("total_calls").Raw); usage.Get("total_prompt_tokens").Int() == 0 {
		c.Errorf("no tokens in %s", usage.Raw)
	}
	c.has(c.ok("GET /api/token-usage?start_date=2001-01-01&end_date=2001-02-01", ""), "total_calls", "0", "by_model", "{}")
}

func restProviders(c restClient) {
	other := modelserver.New(c.T, says("From the other"))
	c.has(c.ok("GET /providers/active_llm", ""), "active_llm", `{"provider_id":"custom","model":"scripted"}`)
	c.has(c.ok("PUT /providers/custom", `{"api_key": "key-of-the-first"}`), "api_key", `"******"`, "base_url", fmt.Sprintf("%q", c.daemon.model.URL))
	c.has(c.ok("POST /api/models/custom-providers", `{"id": "other", "name": "Other", "default_base_url": "`+other.URL+`"}`), "api_key", `""`)
	c.ok("PUT /api/models/other/config", `{"api_key": "key-of-the-other", "generate_kwargs": {}}`)
	c.ok("PUT /api/models/other/config", `{"api_key": "sk-******", "base_url": "`+other.URL+`"}`)
	c.has(c.ok("POST /api/models/other/test", ""), "success", "true")
	c.has(c.ok("POST /api/models/other/discover", `{}`), "models.#.id", `["scripted"]`)
	c.refused(400, "calls no address", "POST /api/models/other/test", `{"base_url": "`+noModels.URL+`"}`)
	c.refused(404, "no provider", "PUT /providers/active_llm", `{"provider_id": "absent", "model": "m"}`)

	c.ok("PUT /api/models/active", `{"provider_id": "other", "model": "scripted"}`)
	c.has(c.ok("GET /api/models/active", ""), "active_llm.provider_id", `"other"`)
	c.has(c.ok("POST /agent/process", restSay("Who?")), "@reverse.0.output.0.content.0.text", `"From the other"`)
	if got := other.Requests()[0].Header.Get("Authorization"); got != "Bearer key-of-the-other" {
		c.Errorf("the other provider was sent %q", got)
	}
	if list := c.ok("GET /providers", "").Raw + c.configFile(); strings.Contains(list, "key-of-the") {
		c.Errorf("a key shows in %s", list)
	}
	c.refused(409, "in use", "DELETE /api/models/custom-providers/other", "")
	c.ok("PUT /providers/custom", `{"base_url": "`+c.daemon.model.URL+`"}`)
	c.ok("PUT /providers/active_llm", `{"provider_id": "custom", "model": "scripted"}`)
	c.ok("DELETE /api/models/custom-providers/other", "")
	c.has(c.ok("GET /api/providers", ""), "@this", strings.TrimSpace(c.ok("GET /api/models", "").Raw))
	c.ok("PUT /api/providers/openai", `{"api_key": "key-of-a-third"}`)
	c.has(c.ok("PUT /api/providers/openai", `{"api_key": ""}`), "api_key", `""`)
	c.ok("PUT /api/providers/active_llm", c.ok("GET /api/providers/active_llm", "").Get("active_llm").Raw)
	c.has(c.ok("GET /api/models", ""), "#(is_custom==true)#", "[]")
}
