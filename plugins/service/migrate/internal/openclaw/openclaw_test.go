package openclaw

import (
	"database/sql"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"pgregory.net/rapid"

	"github.com/reef/reef/plugins/service/migrate/internal/plan/plantest"
	"github.com/reef/reef/plugins/service/migrate/internal/source"
)

const configFile = "-- .openclaw/openclaw.json --\n"

func readArchive(t *testing.T, archive string) string {
	t.Helper()
	return plantest.Read(t, Product(), plantest.Folder(t, archive), ".openclaw")
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestAHomeOfFiles(t *testing.T) {
	t.Setenv("GROQ_API_KEY", "")
	t.Setenv("TG", "")
	plantest.Expect(t, readArchive(t, string(must(os.ReadFile("testdata/files.txtar")))), `
		default_provider = "lab"
		model_providers.lab.api_key = "sk-lab"
		model_providers.lab.wire_api = "responses"
		model_providers.op.name = "anthropic-custom"
		left the key of op: it comes from a program
		model_providers.groq.api_key = "gsk-groq"
		model_routes = [{"hint":"fallback-1","model":"llama/70b","provider":"groq"}]
		key openai:work sk-two
		key openai:default sk-one
		user_timezone = "Europe/Lisbon"
		envs.EDITOR = "vi"
		envs.KETTLE = "on"
		!envs.TG
		!hidden
		!sk-ant-oat
		left the key profile openai-codex:default
		channels_config.telegram.bot_token = "1:t$x"
		channels_config.telegram.allowed_users = ["101","102"]
		channels_config.discord.bot_token = "comes from REEF_TEST_UNSET, which isn't set"
		owner = ["telegram:101"]
		left the owner *
		left the account third of telegram
		left the channel msteams
		left channels.telegram.historyLimit, novelty (in openclaw.json)
		autonomy.always_ask = ["shell"]
		mcp.servers = [{"args":["notes"],"command":"npx","name":"notes","network":true},{"name":"web","transport":"sse","url":"https://mcp.example"}]
		left home's MCP server mail
		heartbeat.every = "45m"
		heartbeat.to = "-5/7"
		file SOUL.md
		!file .openclaw
		memory "The boiler code is 4417"
		skill /.openclaw/workspace/skills/brew
		skills.disabled = ["quiet"]
		job [Channel:telegram Cron:0 9 * * 1-5 ID:1 Model:m2 Prompt:News Recipient:101 Zone:UTC]
		left payload.thinking (in the job 1)
		job [Every:1e+06 ID:3 Paused:true Prompt:Look Silent:true]
		left the job 4
		conversation a : [">Hello" "<Hi"] <nil>
		conversation b telegram:-5
		conversation d
		!conversation c
		!conversation e
		work/default_provider = "openai"
		work/model_providers.openai.api_key = "sk-work"
		work/model_routes = []
		work/channels_config.telegram.bot_token = "2:t"
		work/channels_config.telegram.allowed_users = ["101"]
		work/mcp.servers = []
		!work/heartbeat
		work/file AGENTS.md
		work/skill /.openclaw/skills/brew
		work/job [At:2031-01-01T09:00:00Z ID:2 Paused:true Prompt:Call]`)
}

func database(t *testing.T, path, statements string, args ...any) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	db := must(sql.Open("sqlite", path))
	t.Cleanup(func() { _ = db.Close() }) // Until then the rows are in the log, as under a running gateway.
	must(db.ExecContext(t.Context(), "PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL;"+statements, args...))
}

func TestAHomeOfDatabases(t *testing.T) {
	root := plantest.Folder(t, configFile+`{agents: {ownership: "explicit", entries: {aide: {}, main: {}}},
		channels: {telegram: {botToken: {source: "store", provider: "default", id: "BOT"}}}}
-- .openclaw/credentials/telegram-allowFrom.json --
{"allowFrom": ["666"]}`)
	database(t, filepath.Join(root, ".openclaw/state/openclaw.sqlite"), `
		CREATE TABLE config_machine_state AS SELECT 'authProfiles.store' state_key, '{"profiles": {"google:manual": {"type": "api_key", "provider": "google", "key": "g-key"}}}' value_json;
		CREATE TABLE secret_store_entries (scope_kind, name, value, deleted_at_ms);
		INSERT INTO secret_store_entries VALUES ('team', 'BOT', '1:t', NULL), ('team', 'SPARE', 'hidden', NULL);
		CREATE TABLE channel_pairing_allow_entries (channel_key, account_id, entry);
		INSERT INTO channel_pairing_allow_entries VALUES ('telegram', 'default', '101'), ('telegram', 'other', '102');
		CREATE TABLE exec_approvals_config AS SELECT '{"agents": {"aide": {"security": "deny"}}}' raw_json;
		CREATE TABLE cron_job_scratch AS SELECT 'beat' job_id, 'Check the mail' content;
		CREATE TABLE cron_jobs (job_json);
		INSERT INTO cron_jobs VALUES ('{"id": "beat", "agentId": "main", "payload": {"kind": "heartbeat"}}'),
			('{"id": "own", "declarationKey": "skill-collection-review:main", "schedule": {"kind": "cron", "expr": "@daily"}, "payload": {"kind": "agentTurn", "message": "x"}}'),
			('{"id": "du", "schedule": {"kind": "cron", "expr": "@daily"}, "payload": {"kind": "command", "argv": ["du", "a b; c"]}}')`)
	packed := must(zstd.NewWriter(nil)).EncodeAll([]byte(`{"type": "message", "message": {"role": "assistant", "content": "At length"}}`), nil)
	database(t, filepath.Join(root, ".openclaw/agents/main/agent/openclaw-agent.sqlite"), `
		CREATE TABLE session_nodes AS SELECT 'agent:main:telegram:direct:101' session_key, 'now' current_session_id, '{}' entry_json;
		CREATE TABLE session_windows (session_id, session_key, created_at);
		INSERT INTO session_windows VALUES ('before', 'agent:main:telegram:direct:101', 1), ('now', 'agent:main:telegram:direct:101', 2);
		CREATE TABLE transcript_events (session_id, seq, event_json, event_zstd);
		INSERT INTO transcript_events VALUES ('now', 2, NULL, ?), ('now', 1, '{"type": "message", "message": {"role": "user", "content": "Hello"}}', NULL), ('before', 1, '{', NULL)`, packed)
	plantest.Expect(t, plantest.Read(t, Product(), root, ".openclaw"), `
		key gemini:manual g-key
		channels_config.telegram.bot_token = "1:t"
		channels_config.telegram.enabled = false
		channels_config.telegram.allowed_users = ["101"]
		left the stored secret SPARE
		!hidden
		aide/autonomy.denied_tools = ["shell"]
		heartbeat.message = "Check the mail"
		job [Command:du 'a b; c' Cron:@daily ID:du]
		!ID:own
		conversation now telegram:101 [">Hello" "<At length"] <nil>
		conversation before : [] its event 1 is damaged`)
}

func TestNobodyNewIsLetIn(t *testing.T) {
	const open = `allowFrom: [1, 2], groupPolicy: "open"}}, `
	for _, c := range [][4]string{
		{"telegram", `}}`, `[]`, `[]`},
		{"telegram", `dmPolicy: "open", allowFrom: ["*"], groups: {"*": {}}}}`, `["*"]`, `["*"]`},
		{"telegram", `dmPolicy: "open", allowFrom: ["tg:1"]}}`, `["1"]`, `[]`},
		{"telegram", `dmPolicy: "allowlist", allowFrom: ["*", "@ann"]}}`, `[]`, `[]`},
		{"telegram", `dmPolicy: "disabled", allowFrom: [1]}}`, `[]`, `[]`},
		{"telegram", `allowFrom: [1], groupPolicy: "disabled", groups: {"*": {}}}}`, `["1"]`, `[]`},
		{"telegram", `allowFrom: [1, 2], groupAllowFrom: [1], groups: {"-5": {}, "-6": {allowFrom: [1, 2]}}}}`, `["1","2"]`, `["-6"]`},
		{"telegram", `allowFrom: [1], groups: {"*": {}, "-5": {enabled: false}, "-6": {}, "-7": {topics: {"1": {tools: {}}}}}}}`, `["1"]`, `["-6"]`},
		{"telegram", `allowFrom: [1, 2], direct: {"2": {tools: {deny: ["exec"]}}}}}`, `["1"]`, `[]`},
		{"telegram", `allowFrom: ["accessGroup:us"]}}, accessGroups: {us: {type: "message.senders", members: {telegram: [1], discord: [2]}}}`, `["1"]`, `[]`},
		{"telegram", open, `["1","2"]`, `["*"]`},
		{"telegram", open + `agents: {defaults: {sandbox: {mode: "non-main"}}}`, `["1","2"]`, `[]`},
		{"telegram", open + `bindings: [{agentId: "kid", match: {channel: "telegram", peer: {kind: "direct", id: "2"}}}]`, `["1"]`, `["*"]`},
		{"telegram", open + `bindings: [{agentId: "kid", match: {channel: "telegram", peer: {kind: "group", id: "-5"}}}]`, `["1","2"]`, `[]`},
		{"discord", `dm: {allowFrom: ["user:123456789012345678901"]}, guilds: {"9": {}}}}`, `["123456789012345678901"]`, `["*"]`},
		{"discord", `allowFrom: [1], guilds: {"8": {}, "9": {users: [1], channels: {"90": {}, "91": {allow: false}}}}}}`, `["1"]`, `["90"]`},
		{"discord", `allowFrom: [1], dm: {enabled: false}}}`, `[]`, `[]`},
		{"slack", `allowFrom: ["u1"], channels: {C1: {}, C2: {users: ["U2"]}}}}`, `["U1"]`, `["C1"]`},
	} {
		t.Run(c[1], func(t *testing.T) {
			table := "channels_config." + c[0]
			plantest.Expect(t, readArchive(t, configFile+"{channels: {"+c[0]+": {"+c[1]+"}"), table+".allowed_users = "+c[2]+"\n"+table+".allowed_groups = "+c[3])
		})
	}
}

func TestNoToolIsGained(t *testing.T) {
	for policy, want := range map[string]string{
		`tools: {profile: "full"}`:                                                                           "!autonomy.denied_tools =\n!only [\nmcp.enabled",
		`tools: {profile: "coding", alsoAllow: ["message"]}`:                                                 `autonomy.denied_tools = ["browser","browser_open"]`,
		`tools: {deny: ["WEB_*", "bash"]}`:                                                                   `autonomy.denied_tools = ["git_operations","http_request","shell","web_fetch","web_search"]`,
		`tools: {allow: ["group:openclaw", "read", "exec"]}`:                                                 `autonomy.denied_tools = ["file_edit","file_write","memory_forget","memory_store"]` + "\n!mcp.enabled",
		`tools: {allow: ["edit"]}`:                                                                           "only [file_edit]",
		`tools: {profile: "minimal"}`:                                                                        "only [get_current_time]",
		`tools: {deny: ["mail__send"]}`:                                                                      "!mcp.enabled",
		`tools: {toolsBySender: {"*": {deny: ["edit"]}}}`:                                                    `autonomy.denied_tools = ["file_edit"]`,
		`tools: {exec: {security: "full", ask: "always"}}`:                                                   `autonomy.always_ask = ["shell"]`,
		`tools: {exec: {mode: "deny"}, web: {fetch: {enabled: false}}}`:                                      `autonomy.denied_tools = ["shell","web_fetch"]`,
		`tools: {byProvider: {xai: {deny: ["edit"]}}}, agents: {defaults: {model: "xai/m"}}`:                 `autonomy.denied_tools = ["file_edit"]`,
		`tools: {sandbox: {tools: {}}}, agents: {defaults: {sandbox: {mode: "all", workspaceAccess: "ro"}}}`: `autonomy.denied_tools = ["file_edit","file_write","shell"]`,
	} {
		t.Run(policy, func(t *testing.T) {
			plantest.Expect(t, readArchive(t, configFile+`{mcp: {servers: {mail: {command: "x"}}}, `+policy+"}"), want)
		})
	}
}

func TestWhoElseCouldWriteIsKnown(t *testing.T) {
	for channels, shared := range map[string]string{
		`telegram: {allowFrom: [1], groups: {"-5": {}}}`:     "false",
		`telegram: {allowFrom: [1, "@bo"]}`:                  "true",
		`telegram: {allowFrom: [1], groupPolicy: "open"}`:    "true",
		`telegram: {allowFrom: [1], groupAllowFrom: [1, 2]}`: "true",
		`msteams: {enabled: true}`:                           "true",
	} {
		plantest.Expect(t, readArchive(t, configFile+"{channels: {"+channels+"}}"), "shared "+shared)
	}
}

func TestAMissingWorkspaceIsNotAnothers(t *testing.T) {
	for _, path := range []string{"/nowhere/workspace", "kid/workspace", "/home/bo/.openclaw/workspace", "/home/bo/.openclaw/kid/workspace"} {
		home := configFile + `{agents: {list: [{id: "main"}, {id: "kid", workspace: "` + path + `"}]}}` + "\n-- .openclaw/workspace/USER.md --\n"
		plantest.Expect(t, readArchive(t, home), "file USER.md\n!kid/file\nleft the workspace")
	}
}

func TestASourceMayBeAWorkspace(t *testing.T) {
	root := plantest.Folder(t, configFile+"{cron: {enabled: false}}\n-- .openclaw/workspace/SOUL.md --\n-- clawd/AGENTS.md --\n")
	plantest.Expect(t, plantest.Read(t, Product(), root, ".openclaw/workspace"), "file SOUL.md\ncron.enabled = false")
	plantest.Expect(t, plantest.Read(t, Product(), root, "clawd"), "file AGENTS.md\n!cron")
}

func TestVariablesNameTheHome(t *testing.T) {
	root := plantest.Folder(t, "-- .clawdbot/clawdbot.json --\n{}")
	for _, step := range [][3]string{{"OPENCLAW_HOME", root, ".clawdbot"}, {"OPENCLAW_PROFILE", "work", ".openclaw-work"}, {"OPENCLAW_STATE_DIR", root + "/state", "state"}} {
		t.Setenv(step[0], step[1])
		if got := must(home()); got != filepath.Join(root, step[2]) {
			t.Errorf("with %s the home is %s", step[0], got)
		}
	}
}

func TestWhatCannotBeReadIsNamed(t *testing.T) {
	for archive, want := range map[string]string{
		"-- .openclaw/notes.txt --\n":                                     "neither OpenClaw's home nor a workspace",
		configFile + "{\n token: sk-secret }":                             "isn't valid JSON5, at line 2",
		configFile + "[]":                                                 "doesn't hold an object",
		configFile + `{$include: "openclaw.json"}`:                        "includes itself",
		configFile + `{$include: "gone.json"}`:                            "doesn't exist",
		configFile + `{$include: "../x.json"}` + "\n-- x.json --\n{}":     "outside its folder",
		configFile + strings.Repeat("[", 200_000):                         "more than 100,000 lists",
		configFile + "{}\n-- .openclaw/exec-approvals.json --\n{":         "exec-approvals.json",
		configFile + "{}\n-- .openclaw/state/openclaw.sqlite --\nrubbish": "openclaw.sqlite can't be read",
	} {
		_, err := read(t.Context(), filepath.Join(plantest.Folder(t, archive), ".openclaw"))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "sk-secret") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTextSurvivesTheConfigAndTheEnvFile(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.String().Draw(t, "text")
		want := map[string]any{text: text}
		if got, err := parse(string(must(json.Marshal(want)))); !reflect.DeepEqual(got, want) {
			t.Fatalf("got %q, %v", got, err)
		}
		text = strings.ReplaceAll(text, "'", "")
		if got := source.Dotenv("A=1\r\nexport KEY = '" + text + "' # note\n")["KEY"]; got != text {
			t.Fatalf("got %q", got)
		}
	})
}

func FuzzConfig(f *testing.F) {
	f.Add("{a: [0x1F, .5, +1, 'b\\\n',], /* c */ channels: {telegram: {groups: {'*': null}}}, agents: {list: [null]}, bindings: [1]} // d")
	f.Add("export A='b'\nC=d # e")
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		for _, name := range []string{"openclaw.json", ".env"} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if p, err := read(t.Context(), dir); err == nil && (len(p.Agents) == 0 || p.Agents[0].ID != "") {
			t.Error("the plan has no main agent")
		}
	})
}
