// Package plantest builds homes for readers' tests, and checks the plans that they make.
package plantest

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/reef/reef/plugins/service/migrate/internal/plan"
)

// Folder writes the files of a txtar archive to a new folder.
func Folder(t testing.TB, archive string) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err == nil {
		err = txtar.Write(txtar.Parse([]byte(archive)), dir)
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

// Read has a product read a home, checks that nothing in or beside it has changed, and describes the plan, a line to a thing.
func Read(t testing.TB, product plan.Product, root, home string) string {
	t.Helper()
	before := contents(t, root)
	p, err := product.Read(t.Context(), filepath.Join(root, home))
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	for _, a := range p.Agents {
		describe(&text, a)
	}
	fmt.Fprintln(&text, "shared", p.Shared)
	for _, key := range p.Keys {
		fmt.Fprintf(&text, "key %s:%s %s\n", key.Provider, key.Profile, key.Secret)
	}
	for _, item := range p.LeftOut {
		fmt.Fprintf(&text, "left %s: %s\n", item.What, item.Why)
	}
	fmt.Fprintln(&text, strings.Join(append(p.Enforced, p.Notes...), "\n"))
	for _, open := range p.Open {
		if err := open.Close(); err != nil {
			t.Error(err)
		}
	}
	if !maps.Equal(before, contents(t, root)) {
		t.Error("reading has changed the source")
	}
	return "\n" + filepath.ToSlash(strings.ReplaceAll(text.String(), root, ""))
}

func describe(text *strings.Builder, a *plan.Agent) {
	line := func(format string, args ...any) {
		fmt.Fprintln(text, strings.TrimPrefix(a.ID+"/", "/")+fmt.Sprintf(format, args...))
	}
	for _, s := range a.Settings {
		value, _ := json.Marshal(s.Value) // Settings are plain values.
		line("%s = %s", strings.Join(s.Key, "."), value)
	}
	if a.OnlyTools != nil {
		line("only %v", a.OnlyTools)
	}
	for _, file := range a.Files {
		line("file %s", file.Path)
	}
	for _, folder := range a.Skills {
		line("skill %s", folder)
	}
	for _, m := range a.Memories {
		line("memory %q of %q%s", m.Content, m.Person, map[bool]string{true: " unplaced"}[m.Unplaced])
	}
	for _, job := range a.Jobs {
		var fields map[string]any
		encoded, _ := json.Marshal(job)
		_ = json.Unmarshal(encoded, &fields) // It was just encoded.
		maps.DeleteFunc(fields, func(name string, v any) bool {
			return v == "" || v == false || v == 0.0 || name == "At" && job.At.IsZero()
		})
		line("job %s", strings.TrimPrefix(fmt.Sprint(fields), "map"))
	}
	for _, c := range a.Conversations {
		messages, err := c.Messages()
		said := make([]string, len(messages))
		for i, m := range messages {
			said[i] = map[bool]string{true: "<", false: ">"}[m.FromAgent] + m.Text
		}
		line("conversation %s %s:%s %q %v", c.ID, c.Channel, c.Chat, said, err)
	}
}

func contents(t testing.TB, root string) map[string]string {
	t.Helper()
	all := map[string]string{}
	err := fs.WalkDir(os.DirFS(root), ".", func(path string, _ fs.DirEntry, err error) error {
		data, _ := os.ReadFile(filepath.Join(root, path)) // A folder has none.
		all[path] = string(data)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return all
}

// Expect checks that a line of a description starts with each line of want. One after "!" must be nowhere in it.
func Expect(t testing.TB, description, want string) {
	t.Helper()
	failed := false
	for line := range strings.Lines(strings.TrimSpace(want)) {
		line = strings.TrimSpace(line)
		if text, unwanted := strings.CutPrefix(line, "!"); unwanted && strings.Contains(description, text) || !unwanted && !strings.Contains(description, "\n"+text) {
			t.Errorf("want %s", line)
			failed = true
		}
	}
	if failed {
		t.Log(description)
	}
}
