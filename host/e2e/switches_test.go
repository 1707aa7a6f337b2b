package e2e

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/reef/reef/sdk/plugintest/modelserver"
)

func TestReasoningReachesOllamaOnlyWhenItIsSet(t *testing.T) {
	f := newFixture(t, "")
	f.model = modelserver.StartWire(modelserver.Ollama{}, says("1"), says("2"), says("3"))
	f.Cleanup(f.model.Close)
	for i, want := range []string{"", "false", "true"} {
		config := fmt.Sprintf("default_provider = 'ollama'\napi_url = %q\ndefault_model = 'scripted'\n", f.model.URL)
		if want != "" {
			config += "runtime.reasoning_enabled = " + want
		}
		f.write(filepath.Join(f.home, ".reef", "config.toml"), config)
		f.host("agent", "-m", "hi")
		if got := gjson.GetBytes(f.model.Requests()[i].Body, "think").Raw; got != want {
			t.Errorf("think is %q, want %q", got, want)
		}
	}
}

func TestWeightsChooseBetweenMeaningAndWords(t *testing.T) {
	m := newMemoryFixture(t, "")
	m.embedder.Vectors(func(text string, _ int) []float32 {
		if matched("^puppy$|dog", text) {
			return modelserver.Vector("dog", 512)
		}
		return modelserver.Vector("shoes", 512)
	})
	m.loadMemories("the dog barks", "sells puppy slippers")
	for _, test := range []struct{ settings, first string }{
		{"", "barks"},
		{"vector_weight = 0.01", "slippers"},
		{"keyword_weight = 70", "slippers"},
	} {
		m.configure(test.settings)
		if got := m.matches(m.host("memory", "search", "puppy"), "barks|slippers")[0]; got != test.first {
			t.Errorf("with %q the first is %s", test.settings, got)
		}
	}
}

func TestAnEmbeddingRouteTakesThePlaceOfTheMemoryTable(t *testing.T) {
	m, routed := newMemoryFixture(t, ""), modelserver.New(t)
	m.configure(fmt.Sprintf(`embedding_model = 'hint:faq'
embedding_use_dimensions = true
[[embedding_routes]]
hint = 'faq'
provider = 'custom:%s'
model = 'other'
dimensions = 48
api_key = 'the-routes-key'`, routed.URL))
	m.host("memory", "search", "dog")
	request := routed.EmbedRequests()[0]
	m.matches(fmt.Sprintln(request.Model, request.Dimensions, request.Header.Get("Authorization"), len(m.embedder.EmbedRequests())), `^other 48 Bearer the-routes-key 0\n`)
}
