package copaw_test

import (
	"path/filepath"
	"testing"

	"github.com/reef/reef/plugins/service/migrate/internal/copaw"
	"github.com/reef/reef/plugins/service/migrate/internal/plan/plantest"
)

func TestVariablesNameTheFiles(t *testing.T) {
	t.Setenv("COPAW_JOBS_FILE", "cron.json")
	t.Setenv("COPAW_CHATS_FILE", "index.json")
	t.Setenv("COPAW_HEARTBEAT_FILE", "BEAT.md")
	found, err := copaw.Product().Read(t.Context(), plantest.Folder(t, `
-- config.json --
{}
-- cron.json --
{"jobs": [{"id": "a", "name": "tea", "task_type": "text", "text": "Tea", "schedule": {"cron": "0 9 * * *"}}]}
-- index.json --
{"chats": [{"name": "Tides", "session_id": "s"}]}
-- sessions/s.json --
{}
-- BEAT.md --
Look around
`))
	if err != nil {
		t.Fatal(err)
	}
	agent, checklist := found.Agents[0], ""
	for _, file := range agent.Files {
		if file.Path == "HEARTBEAT.md" {
			checklist = filepath.Base(file.Source)
		}
	}
	if len(agent.Jobs) != 1 || len(agent.Conversations) != 1 || agent.Conversations[0].Title != "Tides" || checklist != "BEAT.md" {
		t.Errorf("got %+v", agent)
	}
}
