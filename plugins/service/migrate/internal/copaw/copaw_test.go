package copaw_test

import (
	"os"
	"strings"
	"testing"

	"github.com/reef/reef/plugins/service/migrate/internal/copaw"
	"github.com/reef/reef/plugins/service/migrate/internal/plan/plantest"
)

func read(t *testing.T, archive string) string {
	t.Helper()
	return plantest.Read(t, copaw.Product(), plantest.Folder(t, archive), ".copaw")
}

func TestAHomeWithSeveralAgents(t *testing.T) {
	home, err := os.ReadFile("testdata/home.txtar")
	if err != nil {
		t.Fatal(err)
	}
	plantest.Expect(t, read(t, string(home)), `
		default_provider = "my-lab"
		model_providers.my-lab.api_key = "sk-lab-key"
		model_providers.minimax.name = "anthropic-custom"
		!model_providers.openai
		envs.GITHUB_TOKEN = "ghp_token"
		left the variable LOST: it is encrypted
		user_timezone = "Asia/Shanghai"
		agent.max_tool_iterations = 100
		reliability.llm_backoff_base = 1.5
		heartbeat.active_hours.end = "22:00"
		autonomy.denied_tools = ["browser","browser_open","file_edit"]
		autonomy.always_ask = ["shell"]
		mcp.servers = [{"args":["notes"],"command":"npx","env":{"K":"v"},"name":"notes","network":true},{"name":"web","transport":"sse","url":"https://mcp.example/sse"}]
		channels_config.telegram.bot_token = "1:t"
		owner = ["telegram:101"]
		!stale
		!discord
		!mqtt
		left default's channel wecom
		left channels.telegram.bot_prefix, running.llm_max_qpm (in default's agent.json)
		left novelty (in config.json)
		left generate_kwargs.top_p (in the provider my-lab)
		left STYLE.md in default's prompt
		left the agent gone
		file SOUL.md
		!file BOOTSTRAP.md
		!file diary
		!file agent.json
		!file sessions
		memory "Home: - The boiler code is 4417"
		skill /.copaw/workspaces/default/skills/brew
		!skills/cron
		skills.disabled = ["desk","quiet"]
		job [Channel:telegram Cron:0 9 * * mon-fri ID:1 Recipient:101 Text:Drink Zone:Asia/Shanghai]
		left runtime.timeout_seconds (in default's job 1)
		job [Cron:0 7 * * * ID:2 Paused:true Prompt:News Zone:UTC]
		left default's job 3
		conversation 101_telegram--101 telegram:101 [">Hello\n[image]" "<你好"] <nil>
		conversation 101_telegram---5 : [">[A summary of the conversation so far]\nTea" ">More"]
		conversation torn : [] /.copaw/workspaces/default/sessions/torn.json
		Wk3x/enabled = false
		Wk3x/default_model = "M2"
		Wk3x/channels_config.lark.enabled = false
		Wk3x/mcp.servers = []
		!Wk3x/owner
		Wk3x/autonomy.denied_tools = ["file_edit"]`)
}

func TestTheOlderHomeOfOneAgent(t *testing.T) {
	plantest.Expect(t, read(t, `
-- .copaw/config.json --
`+"\ufeff"+`{"channels": {"qq": {"enabled": true, "app_id": "1", "client_secret": "s"}},
 "agents": {"language": "ru", "running": {"max_iters": 7}, "defaults": {"heartbeat": {"enabled": true, "activeHours": {"start": "09:00"}}}}}
-- .copaw/providers.json --
{"providers": {"dashscope": {"api_key": "sk-dash"}}, "active_llm": {"provider_id": "dashscope", "model": "qwen3-max"}}
-- .copaw/envs.json --
{"A": "b"}
-- .copaw/AGENTS.md --
-- .copaw/active_skills/pdf/SKILL.md --
-- .copaw/active_skills/brew/SKILL.md --
-- .copaw/customized_skills/brew/SKILL.md --
-- .copaw/customized_skills/quiet/SKILL.md --
`), `
		default_provider = "dashscope"
		model_providers.dashscope.name = "qwen"
		model_providers.dashscope.api_key = "sk-dash"
		channels_config.qq.client_secret = "s"
		language = "ru"
		agent.max_tool_iterations = 7
		heartbeat.active_hours.start = "09:00"
		envs.A = "b"
		file AGENTS.md
		!file config.json
		!file providers.json
		!file envs.json
		left active_skills, config.json, customized_skills, envs.json, providers.json (in /.copaw)
		skill /.copaw/customized_skills/brew
		!active_skills/
		skills.disabled = ["quiet"]`)
}

func TestNobodyNewIsLetIn(t *testing.T) {
	for policies, want := range map[string]string{
		`"allow_from": []`:         `allowed_users = ["*"]|allowed_groups = ["*"]`,
		`"dm_policy": "allowlist"`: `allowed_users = []`,
		`"dm_policy": "allowlist", "allow_from": ["*", "ann", "7", 8]`: `allowed_users = ["7","8"]`,
		`"group_policy": "allowlist", "allow_from": ["7"]`:             `allowed_users = ["7","*"]|allowed_groups = []`,
		`"dm_policy": "something new", "require_mention": true`:        `allowed_users = []|mention_only = true`,
	} {
		const table = "channels_config.telegram."
		plan := read(t, "-- .copaw/config.json --\n"+`{"channels": {"telegram": {"bot_token": "t", `+policies+"}}}")
		plantest.Expect(t, plan, "!owner =\n"+table+"enabled = false\n"+table+strings.ReplaceAll(want, "|", "\n"+table))
	}
}

func TestOnlyAPersonWhoWasAloneIsTheOwner(t *testing.T) {
	for policies, want := range map[string]string{
		`"group_policy": "allowlist", "allow_from": ["7"]`:        "owner = [\"telegram:7\"]\nshared false",
		`"group_policy": "open", "allow_from": ["7"]`:             "owner = [\"telegram:7\"]\nshared true",
		`"group_policy": "allowlist", "allow_from": ["7", "ann"]`: "!owner =\nshared true",
	} {
		plantest.Expect(t, read(t, "-- .copaw/config.json --\n"+`{"channels": {"telegram": {"bot_token": "t", "dm_policy": "allowlist", `+policies+"}}}"), want)
	}
}

func TestWhatIsNotCopiedIsListed(t *testing.T) {
	t.Setenv("COPAW_HEARTBEAT_FILE", "beat.md")
	plantest.Expect(t, read(t, `
-- .copaw/config.json --
{"agents": {"profiles": {"default": {}, "kid": {"workspace_dir": "/nowhere/workspaces/default"}}}}
-- .copaw/workspaces/default/agent.json --
{}
-- .copaw/workspaces/default/bin/tidy.sh --
-- .copaw/workspaces/default/skills/README.md --
-- .copaw/workspaces/default/beat.md --
-- .copaw/workspaces/default/HEARTBEAT.md --
`), `
		left agent.json, bin (in /.copaw/workspaces/default)
		left /.copaw/workspaces/default/skills/README.md
		file HEARTBEAT.md.old
		left the agent kid
		!kid/file`)
}

func TestAServerWithARestrictedToolStaysBehind(t *testing.T) {
	plantest.Expect(t, read(t, `
-- .copaw/config.json --
{"mcp": {"clients": {"mail": {"command": "x"}}}, "security": {"tool_guard": {"denied_tools": ["send_mail"]}}}
`), "!mcp.servers\nleft default's MCP servers")
}

func TestVariablesNameTheFolders(t *testing.T) {
	root := plantest.Folder(t, "-- a/own.json --\n{}\n-- b/envs.json --\n"+`{"A": "b"}`)
	t.Setenv("COPAW_WORKING_DIR", root)
	if home, err := copaw.Product().Home(); home != root {
		t.Errorf("got the home %s, %v", home, err)
	}
	if _, err := copaw.Product().Read(t.Context(), root); err == nil || !strings.Contains(err.Error(), "has no config.json") {
		t.Errorf("got %v for a folder that is no home", err)
	}
	t.Setenv("COPAW_SECRET_DIR", root+"/b")
	t.Setenv("COPAW_CONFIG_FILE", "own.json")
	plantest.Expect(t, plantest.Read(t, copaw.Product(), root, "a"), `envs.A = "b"`)
}
