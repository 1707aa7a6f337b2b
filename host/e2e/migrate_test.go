package e2e

import (
	"crypto/sha256"
	"database/sql"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	_ "modernc.org/sqlite" // The driver.
)

// treeSum covers the names, the modes, the times and the contents.
func (f *fixture) treeSum(dir string) string {
	sum := sha256.New()
	f.must(filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		info, _ := entry.Info()
		content, _ := os.ReadFile(path) // A folder has none.
		fmt.Fprintln(sum, path, info.Mode(), info.ModTime(), string(content))
		return err
	}))
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// chmodTree makes a tree read-only, or writable again.
func (f *fixture) chmodTree(dir string, mode fs.FileMode) {
	f.must(filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		if entry.IsDir() {
			return os.Chmod(path, mode|0o100)
		}
		return os.Chmod(path, mode)
	}))
}

// openWAL leaves a database open, as a running product does.
func (f *fixture) openWAL(path, script string) *sql.DB {
	f.must(os.MkdirAll(filepath.Dir(path), 0o700))
	db, err := sql.Open("sqlite", path)
	f.must(err)
	f.Cleanup(func() { _ = db.Close() })
	_, err = db.Exec("PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL;" + script)
	f.must(err)
	return db
}

func (f *fixture) lacks(text string, unwanted ...string) {
	f.Helper()
	for _, word := range unwanted {
		if strings.Contains(text, word) {
			f.Fatalf("%q is in:\n%s", word, text)
		}
	}
}

func TestMigrateIntoANewHome(t *testing.T) {
	f := newFixture(t, "", says("Rex"))
	home, source := filepath.Join(f.home, ".reef"), filepath.Join(f.home, ".zeroclaw")
	f.must(os.RemoveAll(home))
	old := func(name, content string) { f.write(filepath.Join(source, name), content) }
	old("config.toml", fmt.Sprintf(`default_provider = 'custom:%s'
		default_model = 'scripted'
		api_key = 'sk-the-providers-key'
		novelty = 1
		autonomy = { max_actions_per_hour = 7, always_ask = ['file_edit'] }
		web_search = { enabled = false }
		[channels_config]
		telegram = { bot_token = '1:the-bots-token', allowed_users = ['101'], enabled = false }
		slack = { bot_token = 'xoxb-the-token', allowed_users = ['*'], excluded_tools = ['shell'] }
		discord = { bot_token = 'enc2:00', allowed_users = ['7'] }`, f.model.URL))
	old("auth-profiles.json", `{"profiles": {"groq:work": {"provider": "groq", "profile_name": "work", "token": "gsk-a-stored-key"}}}`)
	old("workspace/SOUL.md", "Speak like a sailor.")
	old("workspace/notes/plan.md", "first")
	old("workspace/skills/neat/SKILL.md", "# Neat\nTidies up.")
	old("workspace/skills/sly/SKILL.md", "# Sly\nRuns a script.")
	old("workspace/skills/sly/run.sh", "#!/bin/sh\n")
	const hello = `{"role": "user", "content": "My dog is Rex"}` + "\n" + `{"role": "assistant", "content": "Noted"}` + "\n"
	old("workspace/sessions/telegram_101_ann.jsonl", hello)
	old("workspace/sessions/growing.jsonl", hello)
	brain := f.openWAL(filepath.Join(source, "workspace", "memory", "brain.db"), `CREATE TABLE memories (key, content);
		INSERT INTO memories VALUES ('city', 'Lisbon'), ('tea', 'Green'), ('long', printf('%.70000c', 'x'))`)
	f.openWAL(filepath.Join(source, "workspace", "cron", "jobs.db"), `CREATE TABLE cron_jobs (id, command, expression DEFAULT '0 9 * * *');
		INSERT INTO cron_jobs (id, command) VALUES ('plain', 'ls'), ('risky', 'git push'), ('harmful', 'sudo reboot')`)
	f.chmodTree(source, 0o400)
	t.Cleanup(func() { f.chmodTree(source, 0o600) })
	untouched := f.treeSum(source)

	f.matches(f.host("migrate", "zeroclaw", "--dry-run"), `memories +4 +0`)
	if _, err := os.Stat(home); err == nil {
		t.Fatal("a dry run has created the home")
	}
	report := f.host("migrate", "zeroclaw")
	for _, line := range []string{
		`memories +4 +0`, `novelty: Reef has no such setting`, `discord.bot_token is encrypted`, `skill sly: the audit needs your word`,
		`job "harmful": the policy refuses`, `job "risky" is paused`, `telegram is disabled`, `slack is disabled`, `max_actions_per_hour \(7\)`,
	} {
		f.matches(report, line)
	}
	config, err := os.ReadFile(filepath.Join(home, "config.toml"))
	f.must(err)
	f.lacks(report+string(config), "the-providers-key", "the-bots-token", "xoxb-the", "a-stored-key")
	f.lacks(string(config), "discord")
	f.matches(string(config), `(?s)owner = \['telegram:101'\].*max_actions_per_hour = 7.*\[web_search\]\senabled = false`)
	f.has("skills/neat/SKILL.md", true)
	f.has("skills/sly", false)
	f.matches(f.host("auth", "list"), `groq +work`)
	f.host("agent", "--session", "telegram:101", "-m", "What is my dog called?")
	f.matches(string(f.model.Requests()[0].Body), `(?s)like a sailor.*My dog is Rex.*Noted.*dog called`)
	if f.treeSum(source) != untouched {
		t.Fatal("the source has changed")
	}

	// Both sides go on, and a crash has torn the record of what was brought.
	f.host("config", "set", "autonomy.max_actions_per_hour", "9")
	f.host("channel", "remove", "slack")
	f.host("memory", "forget", "tea")
	f.write(filepath.Join(f.workspace, "SOUL.md"), "Speak plainly.")
	f.chmodTree(source, 0o600)
	old("workspace/notes/plan.md", "second")
	old("workspace/sessions/growing.jsonl", hello+hello)
	old("workspace/sessions/telegram_101_ann.jsonl", hello+hello)
	_, err = brain.Exec("UPDATE memories SET content = 'Porto' WHERE key = 'city'")
	f.must(err)
	ledgers, _ := filepath.Glob(filepath.Join(home, "data", "migrate", "zeroclaw-*"))
	ledger, err := os.ReadFile(ledgers[0])
	f.must(err)
	f.write(ledgers[0], string(ledger[:len(ledger)-5]))

	report = f.host("migrate", "zeroclaw")
	for _, line := range []string{
		`settings +0 `, `files +1 +0`, `memories +1 +3`, `conversations +1 +0`, `jobs +0 +2`,
		`autonomy.max_actions_per_hour, file SOUL.md: changed in Reef`, `channels_config.slack: removed from Reef`, `telegram_101_ann: it has gone on differently`,
	} {
		f.matches(report, line)
	}
	memories := f.host("memory", "list", "--json")
	f.matches(memories, "Porto")
	f.lacks(memories, "Green")
	f.matches(f.host("sessions", "list"), `zeroclaw-growing +\S+ \S+ +4 `)
}

func TestMigrateUnderADaemonKeepsWhatReefHas(t *testing.T) {
	f := newFixture(t, "owner = ['console:me']\n[channels_config.telegram]\nenabled = false\nbot_token = '1:mine'\n[gateway]\nport = 0\n", says("Aye"))
	source := filepath.Join(f.home, "old home")
	f.write(filepath.Join(source, "config.json"), `{"version": 3,
		"agents": {"defaults": {"model_name": "m"}, "list": [{"id": "main"}, {"id": "Work Desk"}]},
		"model_list": [{"model_name": "m", "model": "groq/scripted", "api_keys": ["gsk-another-key"]}],
		"channel_list": {"telegram": {"enabled": true, "allow_from": ["101"], "settings": {"token": "2:theirs"}}}}`)
	f.write(filepath.Join(source, "workspace", "USER.md"), "Theirs")
	f.write(filepath.Join(source, "workspace-work desk", "AGENT.md"), "Speak like a clerk.")
	f.write(filepath.Join(source, "workspace-work desk", "sessions", "a.jsonl"), `{"role": "user", "content": "An invoice"}`)
	f.write(filepath.Join(f.workspace, "USER.md"), "Mine")
	f.daemon()

	report := f.host("migrate", "picoclaw", "--source", source)
	f.matches(report, `the provider with its model and key, channels_config.telegram, file USER.md: Reef has its own`)
	f.lacks(f.host("config", "get"), "101", "groq")
	f.host("agent", "--agent-id", "work-desk", "--session", "picoclaw-a", "-m", "And?")
	f.matches(string(f.model.Requests()[0].Body), `(?s)like a clerk.*An invoice`)

	f.host("agents", "remove", "work-desk")
	f.matches(f.host("migrate", "picoclaw", "--source", source), `agent work-desk: removed from Reef`)
	out, _ := f.command("migrate", "picoclaw", "--source", f.home).CombinedOutput()
	f.matches(string(out), "holds Reef's home")
}
