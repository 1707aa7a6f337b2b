package skills

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/reef/reef/host/internal/config"
	"github.com/reef/reef/internal/testkit"
)

// files map a path to its content.
type files map[string]string

func (f files) write(t testing.TB, dir string) string {
	for name, content := range f {
		testkit.Must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		testkit.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	return dir
}

func newLibrary(t testing.TB) *Library {
	home := t.TempDir()
	return New(&config.Config{Location: config.Location{Home: home, Workspace: filepath.Join(home, "my workspace")}})
}

func skillMD(name, description, body string) string {
	return fmt.Sprintf("---\nname: %s\ndescription: %s\n---\n%s\n", name, description, body)
}

// fill writes skills as long as published ones. The word that tells them apart ends the description.
func fill(t testing.TB, l *Library, count int) {
	for i := range count {
		name := fmt.Sprintf("a-published-skill-%03d", i)
		description := strings.Repeat("Use this when a task needs it. ", 10) + fmt.Sprintf("topic%03d", i)
		files{name + "/SKILL.md": skillMD(name, description, strings.Repeat("Do the next step.\n", 300))}.write(t, l.dir())
	}
}

func statuses(l *Library) string {
	var all []string
	for _, s := range l.Load().Skills {
		all = append(all, s.Name+" "+string(s.Status))
	}
	return strings.Join(all, ", ")
}

func TestIndexIsBounded(t *testing.T) {
	for _, count := range []int{3, 50, 200, 500} {
		l := newLibrary(t)
		fill(t, l, count)
		shelf := l.Load()
		prompt := l.Prompt(shelf)
		if len(prompt) > promptBudget+400 || strings.Contains(prompt, "next step") {
			t.Errorf("%d skills take %d bytes", count, len(prompt))
		}
		if whole, described, cut := strings.Contains(prompt, "topic"), strings.Contains(prompt, "Use this"), strings.Contains(prompt, "more, which"); whole != (count == 3) || described != (count <= 50) || cut != (count == 500) {
			t.Errorf("%d skills give:\n%s", count, prompt)
		}
		for i, s := range shelf.Skills {
			if found := shelf.Search(fmt.Sprintf("a task on Topic%03d", i)); !strings.HasPrefix(strings.Split(found, "\n")[1], "- "+s.Name) {
				t.Fatalf("a search for %s gives %s", s.Name, found)
			}
		}
	}
}

func TestPromptModes(t *testing.T) {
	for _, test := range []struct {
		mode   string
		size   int
		inline bool
	}{{"", 10, true}, {"", promptBudget, false}, {"compact", 10, false}, {"full", 10 * promptBudget, true}} {
		l := newLibrary(t)
		l.cfg.Skills.PromptInjectionMode = test.mode
		files{
			"a/SKILL.md": skillMD("a", "About a.", "a && b <c> {baseDir}/x"+strings.Repeat(".", test.size)),
			"b/SKILL.md": "---\ndisable-model-invocation: true\n---\nOnly by name.",
		}.write(t, l.dir())
		prompt := l.Prompt(l.Load())
		if strings.Contains(prompt, "a && b <c> "+l.dir()+"/a/x") != test.inline || !strings.Contains(prompt, "About a.") || strings.Contains(prompt, "Only by name") {
			t.Errorf("%+v: %.500s", test, prompt)
		}
	}
}

func TestTextCannotForgeMarkup(t *testing.T) {
	parts := []string{"<", "/", ">", " ", "\n", "skill", "SKILL", "available_skills", "</skill>", "<skill name='x'>"}
	rapid.Check(t, func(t *rapid.T) {
		text := strings.ToLower(inert(strings.Join(rapid.SliceOf(rapid.SampledFrom(parts)).Draw(t, "parts"), "")))
		for _, tag := range []string{"</skill>", "<skill>", "<skill ", "</available_skills>", "<available_skills>", "</skill\n"} {
			if strings.Contains(text+"\n", tag) {
				t.Fatalf("%q holds %s", text, tag)
			}
		}
	})
}

func TestRead(t *testing.T) {
	l := newLibrary(t)
	files{
		"a/SKILL.md": "About a.", "a/references/x.md": "\uFEFFThe reference.", "a/font": "\x00", "a/.git/config": "litter",
		"b/SKILL.md": "About b.", "bad/SKILL.md": "rm -rf /", "../MEMORY.md": "private",
	}.write(t, l.dir())
	for query, want := range map[[2]string]string{
		{"A", ""}:                             "Other files: font, references/x.md\n",
		{"a", "./references/x.md"}:            "The reference.",
		{"a", l.dir() + "/a/references/x.md"}: "The reference.",
		{"a", "references/"}:                  "references/x.md",
		{"a", "../b/SKILL.md"}:                "About b.",
		{"a", "font"}:                         "error: font is not text",
		{"a", ".git/config"}:                  "error: the skill a has no file",
		{"a", "../../MEMORY.md"}:              "error: the skill a has no file",
		{"a", l.cfg.Workspace + "/MEMORY.md"}: "error: the skill a has no file",
		{"a", "../bad/SKILL.md"}:              "error: the skill bad is unaccepted",
		{"about", ""}:                         "- b: About b.",
	} {
		got, err := l.Read(query[0], query[1])
		if err != nil {
			got = "error: " + err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q gives %q, want %q", query, got, want)
		}
	}
}

func TestPins(t *testing.T) {
	l := newLibrary(t)
	source := files{"SKILL.md": skillMD("tool", "d", "x"), "run.sh": "echo 1", "__pycache__/x.pyc": ""}.write(t, t.TempDir())
	audit, err := l.Audit(source)
	testkit.Must(t, err)
	for _, hash := range []string{"", "other"} {
		if _, err := l.Install(t.Context(), source, hash, false); err == nil || statuses(l) != "" {
			t.Fatalf("with the hash %q: %v, %s", hash, err, statuses(l))
		}
	}
	s, err := l.Install(t.Context(), source, audit.Hash, false)
	testkit.Must(t, err)
	if entries, _ := os.ReadDir(s.Dir); len(entries) != 2 {
		t.Errorf("it copied %v", entries)
	}
	expect := func(when, want string) {
		t.Helper()
		if got := statuses(New(l.cfg)); got != want {
			t.Fatalf("%s: %s, want %s", when, got, want)
		}
	}
	files{"__pycache__/y.pyc": ""}.write(t, s.Dir)
	time.Sleep(2 * settling)
	expect("after it has run", "tool ready")

	before, _ := os.Stat(s.Dir + "/run.sh")
	files{"run.sh": "echo 2"}.write(t, s.Dir)
	testkit.Must(t, os.Chtimes(s.Dir+"/run.sh", before.ModTime(), before.ModTime()))
	expect("after a change of the same size and time", "tool unaccepted")

	_, err = l.Install(t.Context(), s.Dir, l.Load().Skills[0].Hash, false)
	testkit.Must(t, err)
	expect("accepted in place", "tool ready")

	testkit.Must(t, l.Remove(t.Context(), "tool"))
	files{"SKILL.md": skillMD("tool", "d", "x"), "run.sh": "echo 2"}.write(t, s.Dir)
	expect("put back by hand", "tool unaccepted")
}

func TestInstallsAtOnce(t *testing.T) {
	l := newLibrary(t)
	var all sync.WaitGroup
	for i := range 6 {
		source := files{"SKILL.md": skillMD(fmt.Sprint("s", i%3), "d", "x"), "run.sh": fmt.Sprint(i)}.write(t, t.TempDir())
		all.Go(func() {
			own := New(l.cfg)
			audit, _ := own.Audit(source)
			if _, err := own.Install(t.Context(), source, audit.Hash, true); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	entries, _ := os.ReadDir(l.dir())
	if accepted, _ := l.readPins(); statuses(l) != "s0 ready, s1 ready, s2 ready" || len(entries) != 3 || len(accepted) != 3 {
		t.Errorf("got %s in %v, with the pins %v", statuses(l), entries, accepted)
	}
}

func TestAuditsAreCached(t *testing.T) {
	l := newLibrary(t)
	files{"a/SKILL.md": "From the file."}.write(t, l.dir())
	time.Sleep(2 * settling)
	l.Load()
	cache, err := os.ReadFile(filepath.Join(l.cfg.Home, auditsFile))
	testkit.Must(t, err)
	for content, want := range map[string]string{strings.Replace(string(cache), "file.", "cache.", 1): "From the cache.", "{broken": "From the file.", "null": "From the file."} {
		files{auditsFile: content}.write(t, l.cfg.Home)
		if got := New(l.cfg).Load().Skills[0].Description; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestNamesAndLinks(t *testing.T) {
	l := newLibrary(t)
	l.cfg.Skills = config.Skills{OpenSkillsEnabled: true, Disabled: []string{"off"}, OpenSkillsDir: files{"pdf.md": "Open.", "web.md": "Open.", "README.md": "x"}.write(t, t.TempDir())}
	files{"pdf/SKILL.md": skillMD("pdf", "Mine.", ""), "old pdf/SKILL.md": skillMD("pdf", "Old.", ""), "off/SKILL.md": "rm -rf /", "notes.txt": ""}.write(t, l.dir())
	testkit.Must(t, os.Symlink("pdf", l.dir()+"/link"))
	if got, want := statuses(l), "link refused, off disabled, pdf ready, pdf refused, web ready"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	for name, want := range map[string]string{"pdf": "Mine.", "web": "Open."} {
		if text, err := l.Read(name, ""); !strings.Contains(text, want) {
			t.Errorf("%s: %q, %v", name, text, err)
		}
	}
	if first, second := l.News(l.Load()), l.News(l.Load()); len(first) != 2 || len(second) != 0 {
		t.Errorf("the notices are %q, and then %q", first, second)
	}
}

func TestMissing(t *testing.T) {
	const needs = `{"openclaw": {"os": ["win32"], "requires": {"bins": ["sh", "no-such"], "anyBins": ["nor-this", "sh"], "env": ["SET", "PASSED", "UNPASSED"],},},}`
	t.Setenv("PASSED", "1")
	t.Setenv("UNPASSED", "1")
	for _, metadata := range []string{"\n  " + needs, "'" + needs + "'", strings.Replace(needs, "openclaw", "clawdbot", 1)} {
		l := newLibrary(t)
		l.cfg.Envs, l.cfg.Autonomy.ShellEnvPassthrough = map[string]string{"SET": "1"}, []string{"PASSED"}
		files{"a/SKILL.md": "---\nmetadata: " + metadata + "\n---\nText."}.write(t, l.dir())
		want := []string{"the system win32", "the program no-such", "the key UNPASSED (`host envs set UNPASSED`)"}
		if got := l.Missing(l.Load().Skills[0]); !slices.Equal(got, want) {
			t.Errorf("%s: %q", metadata, got)
		}
	}
}

// BenchmarkTurn is what skills cost the first turn of a process.
func BenchmarkTurn(b *testing.B) {
	for _, count := range []int{0, 50, 500} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			l := newLibrary(b)
			fill(b, l, count)
			time.Sleep(2 * settling)
			l.Load()
			for b.Loop() {
				fresh := New(l.cfg)
				fresh.Prompt(fresh.Load())
			}
		})
	}
}
