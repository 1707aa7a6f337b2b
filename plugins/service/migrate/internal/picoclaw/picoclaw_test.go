package picoclaw

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/service/migrate/internal/plan"
	"github.com/reef/reef/plugins/service/migrate/internal/plan/plantest"
)

func readHome(t *testing.T, passphrase string) string {
	t.Helper()
	archive, err := os.ReadFile("testdata/home.txtar")
	testkit.Must(t, err)
	root := plantest.Folder(t, string(archive))
	t.Setenv("PICOCLAW_SSH_KEY_PATH", filepath.Join(root, "key"))
	t.Setenv("PICOCLAW_KEY_PASSPHRASE", passphrase)
	return plantest.Read(t, Product(), root, homeName)
}

func TestAHomeWithSeveralAgents(t *testing.T) {
	plantest.Expect(t, readHome(t, "sesame"), `
		main/default_provider = "custom:http://box.example/v1"
		main/default_model = "tiny"
		main/api_key = "sk-sealed-key"
		main/reliability.api_keys = ["sk-second"]
		main/reliability.fallback_providers = ["hint:spare"]
		main/model_providers.picoclaw-spare.name = "glm-cn"
		main/model_providers.picoclaw-spare.api_key = "sk-spare"
		main/model_providers.picoclaw-stray.api_key = "is in ../outside.key, which is missing or outside
		!sk-outside
		!unused
		left model cli
		key anthropic: sk-ant-1
		left sign-in openai
		main/channels_config.telegram.bot_token = "1:t"
		main/owner = ["telegram:101"]
		main/channels_config.discord.bot_token = "d-$${TOKEN}"
		main/channels_config.discord.allowed_users = []
		The empty allow_from of discord let everyone in
		main/channels_config.matrix.enabled = false
		work/channels_config.slack.enabled = false
		work/channels_config.slack.allowed_users = ["U01"]
		left slack user bo
		left channel line
		!qq
		main/autonomy.denied_tools = ["file_write"]
		main/autonomy.non_cli_excluded_tools = ["shell"]
		work/only [content_search file_read glob_search memory_recall skill_read]
		!main/only
		shared true
		main/web_search.brave_api_key = "b-key"
		main/mcp.servers = [{"args":[],"command":"notes","name":"notes","network":true}]
		work/mcp.servers = []
		work/default_provider = "picoclaw-spare"
		left agents.defaults.steering_mode
		main/file AGENTS.md
		main/file MEMORY.md
		main/file memory/2026-03-01.md
		!file HEARTBEAT
		left /.picoclaw/workspace/HEARTBEAT.md
		!heartbeat
		!file sessions
		main/skill /.picoclaw/skills/other
		work/skill /.picoclaw/skills/shared
		!work/skill /.picoclaw/skills/other
		main/job [Channel:telegram Cron:0 9 * * 1-5 ID:a Prompt:Water Recipient:101]
		main/job [Command:ls Cron:0 1 * * * ID:b Paused:true]
		main/conversation sk_1 telegram:101 [">hi" "<hello"]
		main/conversation old telegram:-5 [">all"]
		main/memory "Bought seeds"
		main/memory "Has a dog" of "telegram:101"`)
}

func TestAKeyThatCannotBeDecrypted(t *testing.T) {
	plantest.Expect(t, readHome(t, ""), `main/api_key = "is encrypted; set PICOCLAW_KEY_PASSPHRASE`)
	plantest.Expect(t, readHome(t, "wrong"), `main/api_key = "is damaged, or was encrypted with another passphrase`)
}

func TestAHomeOfVersionZero(t *testing.T) {
	root := plantest.Folder(t, `
-- config.json --
{"agents": {"defaults": {"provider": "openrouter", "model": "anthropic/claude-4"}},
 "providers": {"anthropic": {"api_key": "sk-a"}, "groq": {"api_key": ""}, "openrouter": {"api_key": "sk-or"}},
 "channels": {"telegram": {"enabled": true, "token": "1:t", "allow_from": [101, "@bo"]}}}
-- workspace/HEARTBEAT.md --
- Check the mail
`)
	plantest.Expect(t, plantest.Read(t, Product(), root, ""), `
		main/default_provider = "openrouter"
		main/default_model = "anthropic/claude-4"
		main/api_key = "sk-or"
		main/model_providers.picoclaw-anthropic.api_key = "sk-a"
		main/channels_config.telegram.allowed_users = ["101","@bo"]
		!telegram:101
		main/heartbeat = {"enabled":true,"interval_minutes":30,"target":"last"}
		!left`)
}

func TestAnAgentGetsOnlyTheToolsThatItHad(t *testing.T) {
	const none, all = "main/only []\n!mcp.enabled", "!main/only\nmain/mcp.enabled"
	for definition, want := range map[string]string{
		"Be kind.":                        all,
		"---\n---\n":                      all,
		"---\nname: a\n---\n":             all,
		"---\ntools: []\n---\n":           none,
		"---\r\ntools:\r\n---\r\n":        none,
		"---\ntools: [exec\n---\n":        none,
		"---\ntools: exec\n---\n":         none,
		"---\ntools: [List_Dir]\n---\n":   "main/only [glob_search]\n!mcp.enabled",
		"---\nmcpServers:\n---\n":         "!main/only\n!mcp.enabled",
		"---\nmcpServers: [Notes]\n---\n": all,
	} {
		root := plantest.Folder(t, `
-- config.json --
{"tools": {"exec": {"custom_deny_patterns": ["git"]}, "mcp": {"enabled": true, "servers": {"notes": {"enabled": true, "command": "notes"}}}}}
-- workspace/AGENT.md --
`+definition)
		plantest.Expect(t, plantest.Read(t, Product(), root, ""), want+"\n"+`main/autonomy.always_ask = ["shell"]`)
	}
}

func TestNothingGoesToTheWrongPlace(t *testing.T) {
	root := plantest.Folder(t, `
-- config.json --
{"agents": {"list": [{"id": "main"}, {"id": "kid", "workspace": "/nowhere/workspace"}]}}
-- workspace/memory/2026-03-01.md --
-- workspace/memory/202603/20260301.md --
-- workspace/sessions/a.json --
{"key": "agent:main:slack:direct:u7", "summary": "Is ill"}
`)
	plantest.Expect(t, plantest.Read(t, Product(), root, ""), `
		!kid/file
		left the workspace /nowhere/workspace
		main/file memory/2026-03-01.md.old
		main/memory "Is ill" of "" unplaced`)
}

func FuzzSenders(f *testing.F) {
	for _, entry := range []string{"", "*", "telegram:101", "101|ann", "@ann", "|", "telegram:"} {
		f.Add(entry)
	}
	f.Fuzz(func(t *testing.T, entry string) {
		r := &reader{Plan: &plan.Plan{}}
		for _, sender := range r.senders("telegram", []string{entry}) {
			if sender == "" || !strings.Contains(entry, sender) {
				t.Errorf("%q admits %q", entry, sender)
			}
		}
	})
}
