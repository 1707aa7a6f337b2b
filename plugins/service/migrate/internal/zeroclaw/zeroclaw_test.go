package zeroclaw

import (
	"bytes"
	"database/sql"
	"encoding/hex"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/crypto/chacha20poly1305"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/service/migrate/internal/plan/plantest"
)

var testKey = bytes.Repeat([]byte{1}, chacha20poly1305.KeySize)

func seal(secret string) string {
	aead, _ := chacha20poly1305.New(testKey)
	nonce := make([]byte, aead.NonceSize())
	return "enc2:" + hex.EncodeToString(aead.Seal(nonce, nonce, []byte(secret), nil))
}

// inUse leaves a database open, with all that it holds still in its log.
func inUse(t *testing.T, path, script string) {
	t.Helper()
	testkit.Must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	db, err := sql.Open("sqlite", path)
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, db.Close()) })
	_, err = db.Exec("PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL;" + script)
	testkit.Must(t, err)
}

func TestTheFirstLayout(t *testing.T) {
	root := plantest.Folder(t, `
-- .secret_key --
`+hex.EncodeToString(testKey)+`
-- config.toml --
`+"\uFEFF"+`model = "m"`+"\r"+`
api_key = "`+seal("sk-${new}")+`"
[web_search]
brave_api_key = "enc:6e6d65"
[composio]
api_key = "enc2:00"
[gateway]
require_pairing = false
[skills]
open_skills_dir = "/home/ann/.zeroclaw/open-skills"
[channels_config.telegram]
allowed_users = [101]
[channels_config.discord]
allowed_users = ["ann", "7", "*"]
[channels_config.whatsapp]
session_path = "wa.db"
allowed_groups = []
-- auth-profiles.json --
{"active_profiles": {"groq": "groq:work"}, "profiles": {
 "groq:home": {"provider": "groq", "profile_name": "home", "token": "g-home"},
 "groq:work": {"provider": "groq", "profile_name": "work", "token": "`+seal("g-work")+`"},
 "gemini:default": {"provider": "gemini", "access_token": "t"}}}
-- workspace/SOUL.md --
-- workspace/MEMORY_SNAPSHOT.md --
-- workspace/sessions/telegram_-5_ann.jsonl --
{"role": "user", "content": "all"}
`)
	workspace := filepath.Join(root, "workspace")
	testkit.Must(t, os.Symlink("../.secret_key", filepath.Join(workspace, "USER.md")))
	testkit.Must(t, os.Symlink("../../auth-profiles.json", filepath.Join(workspace, "sessions", "stolen.jsonl")))
	inUse(t, filepath.Join(workspace, "memory", "brain.db"), `CREATE TABLE memories (key, content, superseded_by);
		INSERT INTO memories VALUES ('dog', 'Rex', NULL), ('pet', 'None', 'dog')`)
	inUse(t, filepath.Join(workspace, "cron", "jobs.db"), `CREATE TABLE cron_jobs (id, expression, command, schedule, enabled, next_run);
		INSERT INTO cron_jobs VALUES ('utc', '0 9 * * *', 'ls', NULL, 1, '2026-03-01T09:00:00+00:00'),
			('local', '', 'ls', '{"kind":"cron","expr":"0 9 * * *","tz":null}', 0, '2026-03-01T08:00:00+00:00'), ('torn', '', 'ls', '{', 1, '')`)
	inUse(t, filepath.Join(workspace, "sessions", "sessions.db"), `CREATE TABLE session_metadata (session_key, last_activity);
		CREATE TABLE sessions (id INTEGER PRIMARY KEY, session_key, role, content, created_at);
		INSERT INTO session_metadata VALUES ('telegram_101_ann', '');
		INSERT INTO sessions (session_key, role, content) SELECT 'telegram_101_ann', * FROM
			(VALUES ('user', 'hi'), ('user', '[Tool results] a page'), ('assistant', 'hello'))`)

	plantest.Expect(t, plantest.Read(t, Product(), root, ""), `
		default_model = "m"
		api_key = "sk-$${new}"
		web_search = {"brave_api_key":"old"}
		composio = {"api_key":"is damaged
		gateway = {}
		skills = {}
		channels_config = {"discord":{"allowed_users":["7","*"]},"telegram":{"allowed_users":[101]},"whatsapp":{}}
		owner = ["telegram:101"]
		left discord user ann
		key groq:work g-work
		key groq:home g-home
		left sign-in gemini:default
		file SOUL.md
		file memory/MEMORY_SNAPSHOT.md
		!file USER.md
		!file memory/brain
		left sessions/stolen.jsonl
		!conversation stolen
		memory "Rex"
		!None
		job [Command:ls Cron:0 9 * * * ID:utc Silent:true Zone:UTC]
		job [Command:ls Cron:0 9 * * * ID:local Paused:true Silent:true]
		left job "torn"
		conversation telegram_101_ann telegram:101 [">hi" "<hello"]
		conversation telegram_-5_ann : [">all"]`)
}

func TestTheSecondLayout(t *testing.T) {
	root := plantest.Folder(t, `
-- config.toml --
schema_version = 2
[providers]
fallback = "custom:http://lab.example"
[providers.models."custom:http://lab.example"]
api_key = "sk-lab"
model = "tiny"
[providers.models.groq]
api_key = "g"
model = "x"
[channels.signal]
enabled = false
dm_only = true
`)
	plantest.Expect(t, plantest.Read(t, Product(), root, ""), `
		default_provider = "custom:http://lab.example"
		default_model = "tiny"
		api_key = "sk-lab"
		model_providers = {"groq":{"api_key":"g"}}
		channels_config = {"signal":{"allowed_groups":[],"enabled":false}}`)
}

func TestTheThirdLayout(t *testing.T) {
	archive, err := os.ReadFile("testdata/agents.txtar")
	testkit.Must(t, err)
	root := plantest.Folder(t, string(archive))
	inUse(t, filepath.Join(root, "data", "memory", "brain.db"), `CREATE TABLE agents (id, alias); INSERT INTO agents VALUES ('u1', 'aide');
		CREATE TABLE memories (key, content, agent_id); INSERT INTO memories VALUES ('stock', 'Low', 'u1')`)
	plantest.Expect(t, plantest.Read(t, Product(), root, ""), `
		default/default_provider = "moonshot"
		default/reliability = {"fallback_providers":["custom-lab"]}
		default/model_providers = {"custom-lab":{"api_key":"is kept in 1Password; put the secret itself in Reef's config","base_url":"http://lab.example/v1","name":"custom"},"moonshot":{"api_key":"sk-moon","name":"moonshot-intl"}}
		default/channels_config = {"discord":{"allowed_groups":["7"],"allowed_users":[],"bot_token":"d","enabled":false},"telegram":{"allowed_users":["101"],"bot_token":"1:home","enabled":true}}
		default/owner = ["telegram:101"]
		default/mcp = {"servers":[{"command":"notes","name":"notes","network":true}]}
		default/file SOUL.md
		default/skill /shared/skills/kit/neat
		!dull
		default/job [ByOwner:true Channel:telegram Cron:0 0 9 * * 1-5/2 ID:news Prompt:News of ${DAY} Recipient:101]
		aide/enabled = false
		aide/autonomy = {"allowed_roots":[],"level":"supervised"}
		aide/channels_config = {"telegram":{"allowed_users":["bo"],"bot_token":"2:shop","enabled":false}}
		aide/mcp = {"servers":[]}
		aide/file USER.md
		aide/memory "Low"
		left channel telegram.idle`)
}

func TestNothingGoesToTheWrongAgentOrPerson(t *testing.T) {
	root := plantest.Folder(t, `
-- config.toml --
schema_version = 3
agents.default = { channels = ["telegram.home"] }
agents.kid = { risk_profile = "tame", workspace = { path = "/nowhere/agents/default/workspace" } }
risk_profiles.tame = { allowed_tools = ["file_read"] }
channels.telegram.home = { bot_token = "1:t" }
peer_groups.all = { channel = "telegram", external_peers = ["*", "101"], ignore = ["7"] }
-- agents/default/workspace/.env --
export PUSHOVER_TOKEN="app"
pushover_user_key=user # mine
`)
	inUse(t, filepath.Join(root, "data", "memory", "brain.db"), `CREATE TABLE agents (id, alias); INSERT INTO agents VALUES ('u1', 'gone');
		CREATE TABLE memories (key, content, category, session_id, agent_id); INSERT INTO memories VALUES
		('telegram_bo_telegram_7_55', 'private', 'conversation', NULL, NULL), ('telegram_bo_telegram_-5_56', 'in a group', 'conversation', NULL, NULL),
		('a', 'of a session', 'core', 'slack_C1_U7', NULL), ('user_msg_1', 'typed', 'conversation', NULL, NULL), ('b', 'of another agent', 'core', NULL, 'u1')`)
	inUse(t, filepath.Join(root, "data", "cron", "jobs.db"), `CREATE TABLE cron_jobs AS SELECT 'a' id, 'agent' job_type, 'Look' prompt, '[]' allowed_tools`)
	plantest.Expect(t, plantest.Read(t, Product(), root, ""), `
		default/memory "private" of "telegram:7"
		default/memory "in a group" of "" unplaced
		default/memory "of a session" of "" unplaced
		default/memory "typed" of ""
		!"typed" of "" unplaced
		!of another agent
		left the memories, jobs and conversations of gone
		default/job [ID:a Paused:true
		!owner =
		shared true
		default/pushover = {"token":"app","user_key":"user"}
		!file .env
		kid/autonomy.denied_tools = ["pushover"]
		kid/only [file_read]
		left the workspace /nowhere`)
}

func TestVariablesNameTheHome(t *testing.T) {
	root := plantest.Folder(t, "-- .zeroclaw/active_workspace.toml --\nconfig_dir = 'chosen'\n-- project/.zeroclaw/config.toml --\n-- project/desk/SOUL.md --\n")
	t.Setenv("HOME", root)
	for _, row := range [][3]string{
		{"ZEROCLAW_DATA_DIR", "", ".zeroclaw/chosen"},
		{"ZEROCLAW_CONFIG_DIR", filepath.Join(root, "named"), "named"},
		{"ZEROCLAW_WORKSPACE", filepath.Join(root, "project", "desk"), "project/.zeroclaw"},
	} {
		t.Setenv("ZEROCLAW_CONFIG_DIR", "")
		t.Setenv(row[0], row[1])
		home, err := findHome()
		testkit.Must(t, err)
		testkit.Equal(t, home, filepath.Join(root, row[2]))
	}
	plantest.Expect(t, plantest.Read(t, Product(), root, "project/.zeroclaw"), "file SOUL.md")
}

func FuzzSecrets(f *testing.F) {
	v := vault(filepath.Join(f.TempDir(), "key"))
	testkit.Must(f, os.WriteFile(string(v), []byte(hex.EncodeToString(testKey)), 0o600))
	for _, stored := range []string{"", "plain", "enc:", "enc:zz", "enc2:00", seal("secret")} {
		f.Add(stored)
	}
	f.Fuzz(func(t *testing.T, stored string) {
		if plain, err := v.open(stored); err == nil && plain != stored && !strings.HasPrefix(stored, "enc") {
			t.Errorf("%q became %q", stored, plain)
		}
	})
}
