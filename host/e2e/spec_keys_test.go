package e2e

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"
)

func TestCoPawsEmbeddingSettingsReachTheService(t *testing.T) {
	m := newMemoryFixture(t, "")
	path := filepath.Join(m.home, ".reef", "config.toml")
	variables := []string{"EMBEDDING_BASE_URL=" + m.embedder.URL, "EMBEDDING_MODEL_NAME=other", "EMBEDDING_API_KEY=key-of-the-variable"}
	for settings, want := range map[string]int{"": 0, "embedding_use_dimensions = true": 512} {
		m.write(path, "cost.prices.other = {input = 0, output = 0}\n[memory]\nembedding_dimensions = 512\n"+settings)
		search := m.command("memory", "search", "dog")
		search.Env = append(search.Env, variables...)
		m.must(search.Run())
		requests := m.embedder.EmbedRequests()
		if last := requests[len(requests)-1]; last.Model != "other" || last.Dimensions != want || last.Header.Get("Authorization") != "Bearer key-of-the-variable" {
			t.Errorf("with %q, the service got %s", settings, last.Body)
		}
	}
}

func TestACPListensWhereItIsTold(t *testing.T) {
	f := newFixture(t, acpConfig+"host = 'localhost'\npath = '/talk'")
	d := f.daemon()
	f.matches(d.acpURL(), `^ws://localhost:\d+/talk$`)
	d.acpOnSocket(acpToken).newSession()
	response, err := http.Get(strings.TrimSuffix("http"+strings.TrimPrefix(d.acpURL(), "ws"), "talk"))
	f.must(err)
	defer response.Body.Close()
	f.matches(response.Status, "^404")
}
