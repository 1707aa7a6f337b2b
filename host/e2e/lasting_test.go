package e2e

import (
	"bufio"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/sdk/plugintest/modelserver"
)

// change calls a method that changes something, and expects it to succeed.
func (c restClient) change(method string, request any) gjson.Result {
	c.Helper()
	body, err := json.Marshal(request)
	c.daemon.must(err)
	return c.ok("POST /api/control/"+method, string(body))
}

// leave sends a lasting message, and hangs up after the turn's first event.
func (c restClient) leave(session, text string) {
	c.Helper()
	events := c.open(c.request("POST /api/control/Send", `{"lasting": true, "session": "`+session+`", "text": "`+text+`", "files": [{"name": "a.txt", "data": "aGk="}]}`))
	defer events.Body.Close()
	_, err := bufio.NewReader(events.Body).ReadString('{')
	c.daemon.must(err)
}

func TestALastingMessageIsAnsweredAfterAKillAndAStoppedOneIsNot(t *testing.T) {
	f := newFixture(t, "")
	released := make(chan struct{})
	release := sync.OnceFunc(func() { close(released) })
	t.Cleanup(release)
	f.model.Respond(func(r modelserver.Request) modelserver.Reply {
		if last := r.Messages[len(r.Messages)-1]; last.Role == "user" {
			return calls("file_write", "path", regexp.MustCompile(`(\w+)\n\[Attached`).FindStringSubmatch(last.Content)[1]+".txt", "content", "x")
		}
		<-released
		return says("Written.")
	})
	first := f.daemon()
	c := newRestClient(first)
	c.leave("kept", "kept")
	c.leave("dropped", "dropped")
	testkit.Eventually(func() bool { return len(f.model.Requests()) == 4 })
	c.change("StopTurn", map[string]string{"name": "dropped"})
	first.kill()
	f.must(os.Remove(filepath.Join(f.workspace, "kept.txt")))

	release()
	second := f.daemon()
	testkit.Eventually(func() bool { return strings.Contains(f.host("sessions", "show", "kept"), "Written.") })
	second.stop()
	f.matches(f.host("sessions", "show", "kept"), `(?s)\[Attached: \S+a.txt .*Written\.`)
	f.has("kept.txt", false) // It would be back if the call had been made again.
	if n := len(f.model.Requests()); n != 5 {
		t.Errorf("the model was asked %d times, want once more after the restart", n)
	}
}

func TestAClientIsNotTheTerminal(t *testing.T) {
	f := newFixture(t, "[envs]\nKEY = 'a-configured-secret'")
	c := newRestClient(f.daemon())
	for method, request := range map[string]string{
		"SetConfig":    `{"key": "security.estop.require_otp_to_resume", "value": "false"}`,
		"ChangeConfig": `{"changes": [{"key": ["default_model"], "json": "\"other\""}, {"key": ["security"], "json": "{\"sandbox\": {\"enabled\": false}}"}]}`,
		"Onboard":      `{"reinit": true}`,
	} {
		c.refused(403, "only at this machine's terminal", "POST /api/control/"+method, request)
	}
	f.matches(f.host("config", "get", "default_model"), "scripted")
	stop := map[string]bool{"kill_all": true}
	c.change("EngageStop", stop)
	c.refused(400, "host estop resume", "POST /api/control/ResumeStop", `{"lift": {"kill_all": true}, "confirmed": true}`)

	soul := c.change("SavePromptFile", map[string]string{"name": "SOUL.md", "content": "Be brief."})
	f.write(filepath.Join(f.workspace, "SOUL.md"), "Edited meanwhile.")
	c.refused(409, "has changed", "POST /api/control/SavePromptFile", `{"name": "SOUL.md", "version": "`+soul.Get("version").String()+`"}`)
	f.must(os.Symlink(filepath.Join(f.home, ".reef", "config.toml"), filepath.Join(f.workspace, "HEARTBEAT.md.new")))
	f.must(os.Rename(filepath.Join(f.workspace, "HEARTBEAT.md.new"), filepath.Join(f.workspace, "HEARTBEAT.md")))
	f.write(filepath.Join(f.workspace, "TOOLS.md"), "The key is a-configured-secret.")
	for name, refusal := range map[string]string{"../config.toml": "no prompt file", "memory/../../x.md": "no prompt file", "HEARTBEAT.md": "outside the allowed roots", "TOOLS.md": "holds a configured secret"} {
		c.refused(400, refusal, "GET /api/control/GetPromptFile?q=%7B%22name%22:%22"+name+"%22%7D", "")
	}
}
