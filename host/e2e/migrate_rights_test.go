package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// migrate writes files, given as names and texts in turn, to a product's home, and moves in from there.
func (f *fixture) migrate(product string, files ...string) (report string) {
	f.Helper()
	for i := 0; i < len(files); i += 2 {
		f.write(filepath.Join(f.home, "."+product, files[i]), files[i+1])
	}
	return f.host("migrate", product)
}

// written is the text of Reef's config file.
func (f *fixture) written() string {
	text, err := os.ReadFile(filepath.Join(f.home, ".reef", "config.toml"))
	f.must(err)
	return string(text)
}

func TestMigrateGivesNobodyTheOwnersJobsOrMemories(t *testing.T) {
	for name, c := range map[string]struct {
		reef, allowed string
		alone         bool
	}{
		"the owner alone":        {allowed: `["101"]`, alone: true},
		"a member":               {allowed: `["101", "102"]`},
		"anyone":                 {allowed: `[]`},
		"Reef has another owner": {reef: "owner = ['console:me']", allowed: `["101"]`},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, c.reef)
			report := f.migrate("picoclaw",
				"config.json", `{"channels": {"telegram": {"enabled": true, "token": "1:t", "allow_from": `+c.allowed+`}}}`,
				"workspace/HEARTBEAT.md", "- Check the mail",
				"workspace/sessions/a.json", `{"key": "agent:main:telegram:direct:101", "summary": "Has a dog"}`,
				"workspace/sessions/b.json", `{"key": "agent:main:main", "summary": "Is ill"}`,
				"workspace/cron/jobs.json", `{"jobs": [
					{"id": "sent", "enabled": true, "schedule": {"expr": "0 9 * * *"}, "payload": {"message": "News", "channel": "telegram", "to": "101"}},
					{"id": "unsent", "enabled": true, "schedule": {"expr": "0 9 * * *"}, "payload": {"message": "Tidy"}}]}`)
			jobs, memories, beats := f.host("cron", "list", "--json"), f.host("memory", "list", "--json"), f.host("config", "get", "heartbeat.enabled")
			if c.alone {
				f.matches(jobs, `(?s)("enabled": *true.*){2}`)
				f.matches(beats, "true")
				f.matches(memories, "Has a dog")
				f.matches(memories, "Is ill")
				return
			}
			f.matches(jobs, `(?s)("enabled": *false.*){2}`)
			f.matches(beats, "false")
			f.lacks(memories, "Has a dog", "Is ill")
			f.matches(report, `(?s)entries from chats \(1\).*job "unsent" is paused, since someone who isn't the owner`)
		})
	}
}

func TestMigrateMakesOpenClawsOnlyPairedPersonTheOwner(t *testing.T) {
	for name, c := range map[string]struct {
		config, telegram, paired string
		owner                    bool
	}{
		"alone":            {paired: `"101"`, owner: true},
		"one of two":       {paired: `"101", "102"`},
		"only listed":      {telegram: `allowFrom: ["101"]`},
		"others in groups": {telegram: `groupPolicy: "open"`, paired: `"101"`},
		"no owner wanted":  {config: `commands: {ownerAllowFrom: []},`, paired: `"101"`},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, "")
			f.migrate("openclaw",
				"openclaw.json", `{`+c.config+` channels: {telegram: {botToken: "1:t", `+c.telegram+`}}}`,
				"credentials/telegram-default-allowFrom.json", `{"allowFrom": [`+c.paired+`]}`,
				"cron/jobs.json", `{"jobs": [{"id": "1", "schedule": {"kind": "cron", "expr": "0 9 * * *"}, "payload": {"kind": "agentTurn", "message": "News"}}]}`)
			f.matches(f.host("cron", "list", "--json"), fmt.Sprintf(`"enabled": *%t`, c.owner))
			if strings.Contains(f.written(), "telegram:101") != c.owner {
				t.Errorf("the config is:\n%s", f.written())
			}
		})
	}
}

func TestMigrateLetsPeopleInOnlyWithTheirLimits(t *testing.T) {
	for name, c := range map[string]struct{ reef, source, unmet string }{
		"brought":            {source: "autonomy.denied_tools = ['shell']"},
		"Reef is stricter":   {reef: "autonomy.denied_tools = ['shell', 'file_write']", source: "autonomy.denied_tools = ['shell']"},
		"Reef has its own":   {"autonomy.denied_tools = ['file_write']", "autonomy.denied_tools = ['shell']", "autonomy.denied_tools"},
		"a higher level":     {"autonomy.level = 'full'", "autonomy.level = 'supervised'", "autonomy.level"},
		"refused":            {"", "autonomy.always_ask = ['shell', 'file_writ']", "autonomy.always_ask"},
		"of the wrong type":  {"", "autonomy.level = 'timid'", "autonomy.level"},
		"Reef has no key":    {"", "autonomy.blocked_commands = ['git']", "autonomy.blocked_commands"},
		"a proxy's password": {"", "proxy = { enabled = true, all_proxy = 'http://ann:hunter2@proxy.test' }", "proxy.enabled"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, c.reef)
			report := f.migrate("zeroclaw", "config.toml", c.source+`
				channels_config.telegram = { bot_token = '1:t', allowed_users = ['101'], proxy_url = 'http://ann:hunter2@proxy.test:8080' }
				gateway.paired_tokens = ['a-clients-token']
				cron.jobs = [{ id = 'news', job_type = 'agent', prompt = 'News', schedule = { expr = '0 9 * * *' } }]`)
			config, enabled := f.written(), f.host("config", "get", "channels_config.telegram.enabled")
			f.lacks(report+config, "hunter2")
			f.matches(config, `(?s)http_proxy = 'http://proxy.test:8080'.*http_proxy_auth = 'enc2:`)
			if c.unmet == "" {
				f.matches(enabled, "true")
				f.matches(config, `(?s)telegram:101.*paired_tokens`)
				f.lacks(report, "less strict", "paused")
				return
			}
			f.matches(enabled, "false")
			f.lacks(config, "telegram:101", "paired_tokens")
			f.matches(report, `(?s)less strict than the source in `+c.unmet+`\..*job "news" is paused`)
		})
	}
}

func TestMigrateSendsAKeyOnlyWhereItWent(t *testing.T) {
	const (
		stored  = `{"profiles": {"groq:lab": {"provider": "groq", "profile_name": "lab", "token": "gsk-for-the-lab"}}}`
		atTop   = "default_provider = 'groq'\napi_url = 'https://lab.test/v1'"
		inTable = "model_providers.groq.base_url = 'https://lab.test/v1'\n"
	)
	for name, c := range map[string]struct {
		reef, source string
		brought      bool
	}{
		"the address comes too":     {source: inTable, brought: true},
		"Reef has another provider": {source: atTop},
		"Reef has its own table":    {reef: "model_providers.groq.wire_api = 'responses'", source: inTable},
		"under another name":        {source: "model_providers.lab = { name = 'groq', base_url = 'https://lab.test/v1' }"},
		"Reef has moved it":         {reef: inTable},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, c.reef)
			report := f.migrate("zeroclaw", "config.toml", c.source, "auth-profiles.json", stored)
			if keys := f.host("auth", "list"); c.brought {
				f.matches(keys, `groq +lab .*lab.test`)
			} else {
				f.lacks(keys, "groq")
				f.matches(report, "key groq:lab: groq has another address")
			}
		})
	}
	t.Run("a key in the config", func(t *testing.T) {
		f := newFixture(t, "")
		f.write(filepath.Join(f.home, ".reef", "config.toml"), "model_providers.groq.wire_api = 'responses'")
		f.matches(f.migrate("zeroclaw", "config.toml", inTable+"default_provider = 'groq'\napi_key = 'gsk-for-the-lab'"), "it uses groq, whose address")
		f.lacks(f.written(), "api_key")
	})
}

func TestMigrateGivesAProfileNoToolsOrOwnerThatItLacked(t *testing.T) {
	f := newFixture(t, "", says("Hello"), says("Hello"))
	f.migrate("picoclaw", "config.json", `{"agents": {"list": [{"id": "main"}, {"id": "shop"}, {"id": "free"}], "dispatch": {"rules": [{"agent": "shop", "when": {"channel": "till"}}]}},
		"channel_list": {"telegram": {"token": "1:t", "allow_from": ["101"]}, "till": {"type": "telegram", "token": "2:t", "allow_from": ["101", "102"]}}}`,
		"workspace/AGENT.md", "---\ntools: [list_dir]\n---\n", "workspace-shop/AGENT.md", "---\ntools: []\n---\n")
	f.matches(f.host("config", "get", "owner"), "telegram:101")
	f.lacks(f.host("--agent-id", "shop", "config", "get", "owner"), "101")

	denied := f.host("config", "get", "autonomy.denied_tools")
	f.matches(denied, `(?s)history_search.*memory_store.*shell`)
	f.lacks(denied, "glob_search", "tool_search")
	f.host("agent", "--agent-id", "shop", "-m", "Hello")
	f.lacks(string(f.model.Requests()[0].Body), `"tools"`)
	f.host("agent", "--agent-id", "free", "-m", "Hello")
	f.matches(string(f.model.Requests()[1].Body), `"name":"shell"`)
}

func TestMigrateLendsNoOwnerToReefsProfiles(t *testing.T) {
	f := newFixture(t, "[profiles.shop.channels_config.telegram]\nbot_token = '2:t'\nallowed_users = ['101']")
	f.matches(f.migrate("zeroclaw", "config.toml", "channels_config.telegram = { bot_token = '1:t', allowed_users = ['101'] }"), "owner: Reef's profiles")
	f.lacks(f.written(), "telegram:101")
}

func TestMigrateKnowsASourceThatHasMoved(t *testing.T) {
	f := newFixture(t, "")
	report := f.migrate("zeroclaw", "workspace/plan.md", "first", "config.toml", `
		channels_config.telegram = { bot_token = '1:t', allowed_users = ['101', '102'] }
		channels_config.wecom = { enabled = false, key = 'k' }
		cron.jobs = [{ id = 'list', command = 'ls', schedule = { expr = '0 9 * * *' } }]`)
	f.matches(report, "channels_config.wecom: Reef has no such channel")
	f.host("channel", "remove", "telegram")
	f.host("cron", "remove", f.matches(f.host("cron", "list", "--json"), `"id": *"(.+?)"`)[1])

	moved := filepath.Join(f.home, "moved")
	f.must(os.Rename(filepath.Join(f.home, ".zeroclaw"), moved))
	f.write(filepath.Join(moved, "workspace", "plan.md"), "of another home, perhaps")
	report = f.host("migrate", "zeroclaw", "--source", moved)
	f.matches(report, `channels_config.telegram, job "list": removed from Reef`)
	f.matches(report, `file plan.md: changed in the source`)
	f.lacks(f.written(), "102")
}

func TestMigrateOpensNoServerOfReefsToAnAgentWithFewTools(t *testing.T) {
	f := newFixture(t, "mcp.enabled = true")
	report := f.migrate("picoclaw", "config.json", "{}", "workspace/AGENT.md", "---\ntools: [list_dir]\n---\n")
	f.matches(report, "less strict than the source in mcp.enabled")
}
