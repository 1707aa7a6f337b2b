package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/sdk/plugintest/modelserver"
)

// memoryFixture has an embedding service apart from the chat model. To it, a puppy is a dog.
type memoryFixture struct {
	*fixture
	embedder *modelserver.Server
}

func newMemoryFixture(t *testing.T, settings string) *memoryFixture {
	m := &memoryFixture{fixture: newFixture(t, ""), embedder: modelserver.New(t)}
	m.model.Respond(func(modelserver.Request) modelserver.Reply { return says("Noted.") })
	m.embedder.Vectors(func(text string, _ int) []float32 {
		return modelserver.Vector(strings.ReplaceAll(text, "puppy", "dog"), 512)
	})
	m.configure(settings)
	return m
}

func (m *memoryFixture) configure(settings string) {
	m.write(filepath.Join(m.home, ".reef", "config.toml"), fmt.Sprintf(`default_provider = 'custom:%s'
default_model = 'scripted'
api_key = 'the-chat-key'
extra_headers = {X-Chat = 'the-chat-header'}
cost.prices = {scripted = {input = 0, output = 0}, text-embedding-3-small = {input = 100, output = 0}, other = {input = 0, output = 0}}
[memory]
embedding_provider = 'custom:%s'
%s
`, m.model.URL, m.embedder.URL, settings))
}

// loadMemories imports contents under the keys k0, k1 and so on.
func (f *fixture) loadMemories(contents ...string) string {
	f.Helper()
	var lines strings.Builder
	for i, content := range contents {
		fmt.Fprintf(&lines, `{"key": "k%d", "content": %q}`+"\n", i, content)
	}
	path := filepath.Join(f.home, "my memories.jsonl")
	f.write(path, lines.String())
	return f.host("memory", "import", path)
}

func (m *memoryFixture) timesEmbedded(text string) (times int) {
	for _, request := range m.embedder.EmbedRequests() {
		if slices.Contains(request.Texts, text) {
			times++
		}
	}
	return times
}

func numberedNotes(count int) (notes []string) {
	for i := range count {
		notes = append(notes, fmt.Sprint("Note number ", i))
	}
	return notes
}

func TestMemoriesAreRecalledByMeaning(t *testing.T) {
	m := newMemoryFixture(t, "embedding_dimensions = 1536")
	m.matches(m.loadMemories("my dog is called Rex", "Drinks green tea"), `embedding_dimensions is 1536, but .* have 512 dimensions`)
	const question = "Remind me what my puppy is named"
	m.matches(m.host("agent", "-m", question), `^Noted.\n$`)
	if sent := m.lastMessage(); !strings.Contains(sent, "Rex") || strings.Contains(sent, "tea") {
		t.Errorf("the model got %q", sent)
	}
	if times := m.timesEmbedded(question); times != 1 {
		t.Errorf("the message was embedded %d times", times)
	}
	m.matches(m.host("memory", "stats"), `Memories +3\nVectors +text-embedding-3-small, all indexed`)
	m.matches(m.host("cost"), `text-embedding-3-small +3 .*\$0\.0*[1-9]`)
	m.matches(m.host("audit"), `text-embedding-3-small`)
}

func TestTheChatKeyStaysWithItsAddress(t *testing.T) {
	m := newMemoryFixture(t, "")
	search := m.command("memory", "search", "dog")
	search.Env = append(search.Env, "API_KEY=the-chat-key", "OPENAI_API_KEY=the-chat-key")
	m.must(search.Run())
	m.host("config", "set", "memory.embedding_provider", "openai:"+m.embedder.URL)
	again := m.command("memory", "search", "dog")
	again.Env = search.Env
	m.must(again.Run())
	m.configure("embedding_api_key = 'its-own-key'")
	m.host("memory", "search", "cat")

	if m.timesEmbedded("dog") != 2 || m.timesEmbedded("cat") != 1 {
		t.Fatalf("the requests were %v", m.embedder.EmbedRequests())
	}
	for _, request := range m.embedder.EmbedRequests() {
		if headers := fmt.Sprint(request.Header); strings.Contains(headers, "the-chat") || strings.Contains(headers, "its-own-key") != (request.Texts[0] == "cat") {
			t.Errorf("%q came with %s", request.Texts, headers)
		}
	}
	m.host("config", "set", "memory.embedding_provider", "custom:"+m.model.URL)
	m.host("config", "unset", "memory.embedding_api_key")
	m.host("memory", "search", "dog")
	m.matches(m.model.EmbedRequests()[0].Header.Get("Authorization"), "the-chat-key")
}

func TestMemoryOutlastsItsEmbeddingService(t *testing.T) {
	const question = "What is my dog called, again?"
	for name, spoil := range map[string]func(*memoryFixture){
		"down":  func(m *memoryFixture) { m.embedder.AddEmbed(modelserver.Reply{Status: 503, Text: "resting"}) },
		"wrong": func(m *memoryFixture) { m.embedder.AddEmbed(modelserver.Reply{Body: `{"data": []}`}) },
		"slow": func(m *memoryFixture) {
			m.embedder.Vectors(func(text string, _ int) []float32 {
				if text == question && m.timesEmbedded(question) == 1 {
					<-m.Context().Done()
				}
				return modelserver.Vector(text, 512)
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMemoryFixture(t, "")
			m.loadMemories("my dog is called Rex")
			spoil(m)
			if out := m.host("agent", "-m", question); strings.Count(out, "by keyword only") != 1 || !strings.Contains(m.lastMessage(), "Rex") {
				t.Errorf("it printed %q, and the model got %q", out, m.lastMessage())
			}
			m.matches(m.host("memory", "stats"), `Memories +2\n.* 1 to index`)
			m.host("agent", "-m", "Hello")
			m.matches(m.host("memory", "stats"), `all indexed`)
		})
	}
}

func TestEmbeddingsObeyTheStopAndTheBudget(t *testing.T) {
	m := newMemoryFixture(t, "")
	m.loadMemories("my dog is called Rex")
	m.host("config", "set", "autonomy.max_cost_per_day_cents", "1")
	m.matches(m.host("memory", "search", "dog"), `(?s)keyword only.*limit of \$0.01.*Rex`)
	m.configure("")
	m.host("estop")
	m.matches(m.host("memory", "search", "dog"), `(?s)keyword only.*stop.*Rex`)
	if m.timesEmbedded("dog") > 0 {
		t.Error("the service was asked")
	}
}

func TestAnotherModelReindexes(t *testing.T) {
	m := newMemoryFixture(t, "")
	m.matches(m.loadMemories(numberedNotes(150)...), `(?s)Indexed 64 of 150.*Indexed 150 memories; 0 left`)
	m.configure("embedding_model = 'other'")
	m.matches(m.host("agent", "-m", "Hello"), "not yet indexed for other: 134.*`host memory reindex`")

	m.embedder.AddEmbed(modelserver.Reply{Status: 401, Text: "who?"})
	out, _ := m.command("memory", "reindex").CombinedOutput()
	m.matches(string(out), `error: the embedding model custom/other failed.*embedding_api_key`)
	m.embedder.AddEmbed(modelserver.Reply{Status: 429, Text: "slow down"}, modelserver.Reply{Status: 400, Text: "too many inputs"})
	m.matches(m.host("memory", "reindex"), `Indexed 134 memories; 0 left`)

	m.daemon()
	m.configure("")
	if !testkit.Eventually(func() bool { return matched(`memory +ok: all indexed for text-embedding-3-small`, m.host("status")) }) {
		t.Fatal(m.host("status"))
	}
	m.matches(m.host("memory", "stats"), `text-embedding-3-small, all indexed`)
}

func TestMemoryCommands(t *testing.T) {
	f := newFixture(t, "")
	f.loadMemories("我周五要去北京出差", "来週は京都で会議があります", `Uses C++ (NOT "rust") on web-01.example.org: don't * panic`, "two\nlines")
	for query, key := range map[string]string{"北京": "k0", "会議": "k1", `"rust" AND (c++* OR -`: "k2", "web-01.example.org?!": "k2"} {
		f.matches(f.host("memory", "search", query), `^SCORE.*\n\S+ +`+key+` .*\n$`)
	}
	f.matches(f.host("memory", "list", "--limit", "1", "--offset", "1", "--json"), `^\[\s+\{[^}]*"key": "k2"[^}]*\}\s+\]`)
	f.matches(f.host("memory", "get", "k3"), `\n\ntwo\nlines\n$`)

	path := filepath.Join(f.home, "export.jsonl")
	const old = `{"scope":"telegram:7","key":"old","content":"Likes <tea>","category":"daily","conversation":"c","updated_at":"2020-02-03T04:05:06Z"}` + "\n"
	f.write(path, old+"{\n")
	out, _ := f.command("memory", "import", path).CombinedOutput()
	f.matches(string(out), `nothing was imported: line 2 `)
	f.matches(f.host("memory", "stats"), `Memories +4\n`)
	f.write(path, old)
	f.host("memory", "import", path)
	before := f.host("memory", "export")
	if !strings.HasSuffix(before, old) {
		t.Errorf("the export is %s", before)
	}

	f.host("memory", "forget", "k0")
	out, _ = f.command("memory", "clear").CombinedOutput()
	f.matches(string(out), `nothing was deleted; to delete 3 memories`)
	out, _ = f.command("memory", "clear", "--yes", "--key", "").CombinedOutput()
	f.matches(string(out), `--key is empty`)
	term := f.terminal("memory", "clear")
	term.answer("y")
	term.succeeds()
	f.matches(f.host("memory", "stats"), `ENTRIES\ntelegram:7 +daily +1\n$`)
	f.write(path, before)
	out, _ = f.command("memory", "import", "--scope", "owner", path).CombinedOutput()
	f.matches(string(out), `would merge`)
	f.host("memory", "import", path)
	if after := f.host("memory", "export"); after != before {
		t.Errorf("%s became %s", before, after)
	}
}

func TestRecalledTextIsNeverSavedAgain(t *testing.T) {
	const turns, mostSent = 20, 4*850 + 200
	m := newMemoryFixture(t, "")
	m.model.Respond(func(modelserver.Request) modelserver.Reply {
		return says("Your parrot is called Zanzibar, as I recall.")
	})
	m.loadMemories("The parrot is called Zanzibar. " + strings.Repeat("It talks. ", 500))
	for turn := range turns {
		m.host("agent", "-m", fmt.Sprint("What is the parrot called? ", turn%2))
		if sent := m.lastMessage(); strings.Count(sent, "Zanzibar") != 1 || len(sent) > mostSent {
			t.Fatalf("in turn %d the model got %q", turn, sent)
		}
		if saved := m.host("memory", "export", "--category", "conversation"); strings.Contains(saved, "Zanzibar") || strings.Count(saved, "\n") != min(turn+1, 2) {
			t.Fatalf("after turn %d the saved messages are %s", turn, saved)
		}
	}
}

func TestScheduledPromptsAreNeverSaved(t *testing.T) {
	f := newFixture(t, "[heartbeat]\nenabled = true\nevery = '1s'\n")
	f.model.Respond(func(modelserver.Request) modelserver.Reply { return says("HEARTBEAT_OK") })
	d := f.daemon()
	f.write(filepath.Join(f.workspace, "HEARTBEAT.md"), "- look whether the disk has become full\n")
	f.host("cron", "once", "1s", "sum up the news of the day for me", "--agent", "--no-delivery")
	f.host("agent", "-m", "I typed this one myself, at length")
	for _, prompt := range []string{"the disk has become", "the news of the day"} {
		asked := func(r modelserver.Request) bool {
			return strings.Contains(r.Messages[len(r.Messages)-1].Content, prompt)
		}
		if !testkit.Eventually(func() bool { return slices.ContainsFunc(f.model.Requests(), asked) }) {
			t.Fatalf("the model was never asked about %s", prompt)
		}
	}
	d.stop()
	f.matches(f.host("memory", "export"), `^.*I typed this one myself.*\n$`)
}
