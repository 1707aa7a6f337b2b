package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/sdk/plugintest/modelserver"
)

func TestASavedKeyGoesOnlyToItsOwnAddress(t *testing.T) {
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		modelserver.Send(w, http.StatusOK, fmt.Sprintf(`{"data": [{"id": "key of %d"}]}`, len(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))))
	}))
	t.Cleanup(echo.Close)
	c := newRestClient(newFixture(t, "[gateway]\nwebhook_rate_limit_per_minute = 4\n[model_providers.mine]\napi_key = 'saved-key'\nbase_url = '"+echo.URL+"/own'").daemon())
	for _, probe := range [][3]string{{"", "", "9"}, {echo.URL + "/own", "", "9"}, {echo.URL + "/other", "", "0"}, {echo.URL + "/other", "typed", "5"}} {
		c.has(c.change("ProbeProvider", map[string]string{"provider": "mine", "api_url": probe[0], "api_key": probe[1]}), "models.0.id", `"key of `+probe[2]+`"`)
	}
	c.ok("GET /api/control/ListModels?q="+url.QueryEscape(`{"provider": "mine"}`), "")
	c.refused(400, "no provider at that address", "GET /api/control/ListModels?q="+url.QueryEscape(`{"provider": "custom:`+echo.URL+`"}`), "")
	c.refused(429, "in a minute", "GET /api/control/SearchMemories", "")
}

func TestOrdinaryVariablesLockNothing(t *testing.T) {
	f := newFixture(t, "user_timezone = 'Europe/Berlin'\n[envs]\nTZ = 'Europe/Berlin'\nLANG = 'de_DE.UTF-8'\nMAIL = 'ann@example.com'")
	c := newRestClient(f.daemon())
	c.ok("GET /api/token-usage", "")
	c.has(c.ok("GET /api/config/user-timezone", ""), "timezone", `"Europe/Berlin"`)

	soul := filepath.Join(f.workspace, "SOUL.md")
	f.write(soul, "\uFEFFOld\r\n")
	const save = `{"name": "SOUL.md", "content": "Europe/Berlin, de_DE.UTF-8\nann@example.com\n"}`
	c.refused(400, "envs.MAIL", "POST /api/control/SavePromptFile", save)
	c.ok("DELETE /envs/MAIL", "")
	c.ok("POST /api/control/SavePromptFile", save)
	if saved, err := os.ReadFile(soul); err != nil || string(saved) != "\uFEFFEurope/Berlin, de_DE.UTF-8\r\nann@example.com\r\n" {
		t.Errorf("the file has %q, %v", saved, err)
	}
}

func TestDeletingAChatEndsTheTurnsThatRunAndWait(t *testing.T) {
	f := newFixture(t, "")
	f.model.Respond(func(modelserver.Request) modelserver.Reply {
		<-t.Context().Done()
		return says("Too late.")
	})
	c := newRestClient(f.daemon())
	c.has(c.change("Send", map[string]any{"text": "Hi", "override": true}), "0.code", `"PERMISSION_DENIED"`)
	f.matches(c.change("Send", map[string]any{"files": []any{map[string]string{"name": "a.txt"}}}).Raw, "file is empty")

	running := c.open(c.request("POST /api/control/Send", `{"session": "s", "text": "first", "lasting": true}`))
	defer running.Body.Close()
	testkit.Eventually(func() bool { return len(f.model.Requests()) == 1 })
	waiting := c.open(c.request("POST /api/control/Send", `{"session": "s", "text": "second"}`))
	defer waiting.Body.Close()
	for seen, piece := "", make([]byte, 1024); !strings.Contains(seen, "Waiting for the turn"); {
		n, err := waiting.Body.Read(piece)
		f.must(err)
		seen += string(piece[:n])
	}
	c.ok("DELETE /api/chats/s", "")
	rest, err := io.ReadAll(waiting.Body)
	f.must(err)
	f.matches(string(rest), "ABORTED")
	c.has(c.ok("GET /api/chats", ""), "#", "0")
	if n := len(f.model.Requests()); n != 1 {
		t.Errorf("the model was asked %d times", n)
	}
}
