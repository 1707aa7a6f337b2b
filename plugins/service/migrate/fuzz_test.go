package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Whatever a product's files hold, reading them gives a plan or an error, and changes none.
func FuzzRead(f *testing.F) {
	configs := []string{"config.toml", "config.json", "openclaw.json", "config.json"} // As products has them.
	f.Add(uint8(0), "default_provider = 'openai'\napi_key = 'enc2:00'\n[channels_config.telegram]\nbot_token = 'a'\nallowed_users = ['1']\n[agents.b]\nmodel = 'c'", "")
	f.Add(uint8(1), `{"channels": {"telegram": {"enabled": true, "bot_token": "ENC:a", "allow_from": ["1"]}}, "agents": {"defaults": {"heartbeat": {"every": "30m"}}}}`,
		`{"jobs": [{"id": "a", "schedule": {"cron": "0 9 * * 1"}, "task_type": "text", "text": "b", "dispatch": {"channel": "telegram"}}]}`)
	f.Add(uint8(2), "{agents: {list: [{id: 'a'}], defaults: {model: 'b'}}, channels: {telegram: {botToken: 'c', dmPolicy: 'allowlist', allowFrom: [1,]}}}",
		`{"jobs": [{"id": "a", "schedule": {"kind": "every", "everyMs": 60000}, "payload": {"kind": "agentTurn", "message": "b"}}]}`)
	f.Add(uint8(3), `{"model_list": [{"model_name": "a", "model": "b", "api_keys": ["c"]}], "channels": {"telegram": {"enabled": true, "token": "d", "allow_from": [1]}}}`,
		`{"jobs": [{"id": "a", "schedule": {"kind": "at", "atMs": 1}, "payload": {"message": "b"}}]}`)
	f.Fuzz(func(t *testing.T, which uint8, config, jobs string) {
		if text := config + jobs; strings.ContainsAny(text, `/\$`) || strings.Contains(text, "..") { // It might name this machine's files.
			return
		}
		home, i := t.TempDir(), int(which)%len(configs)
		t.Setenv("HOME", home)
		files := map[string]string{configs[i]: config, "jobs.json": jobs, "cron/jobs.json": jobs, "workspace/cron/jobs.json": jobs}
		for name, text := range files {
			path := filepath.Join(home, name)
			if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
				t.Fatal(err)
			}
		}
		if found, err := products()[i].Read(t.Context(), home); err == nil && len(found.Agents) == 0 {
			t.Fatalf("the plan has no main agent: %+v", found)
		}
		for name, text := range files {
			if now, _ := os.ReadFile(filepath.Join(home, name)); string(now) != text {
				t.Fatalf("%s became %q", name, now)
			}
		}
	})
}
