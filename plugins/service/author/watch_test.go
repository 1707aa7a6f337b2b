package main

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/reef/reef/internal/testkit"
)

func TestWatcherSeesSourceAndNothingElse(t *testing.T) {
	dir := filepath.Join(t.TempDir(), ".my plugin")
	put := func(name, content string) {
		path := filepath.Join(dir, name)
		testkit.Must(t, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600))
	}
	put("main.go", "one")
	w, err := watch(dir)
	testkit.Must(t, err)
	defer w.Close()

	for _, name := range []string{"dist/plugin.toml", ".dist/plugin.wasm", "target/debug/a", ".main.go.swp", "main.go~", "lib/__pycache__/a", "main.go"} {
		put(name, "one")
	}
	if changed, err := w.scan(); changed || err != nil {
		t.Fatalf("build output, or a save that changed nothing, counted: %t, %v", changed, err)
	}

	for _, step := range []struct {
		name   string
		change func()
	}{
		{"an edit", func() { put("main.go", "two") }},
		{"a save by renaming", func() { put(".new", "three"); testkit.Must(t, os.Rename(dir+"/.new", dir+"/main.go")) }},
		{"a new folder", func() { put("src/dist/深い.go", "one") }},
		{"an edit in it", func() { put("src/dist/深い.go", "two") }},
		{"a removal", func() { testkit.Must(t, os.RemoveAll(dir+"/src")) }},
	} {
		step.change()
		ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
		if err := w.wait(ctx); err != nil || ctx.Err() != nil {
			t.Errorf("%s went unseen: %v", step.name, err)
		}
		cancel()
	}
}
