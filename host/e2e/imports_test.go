package e2e

import (
	"debug/buildinfo"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/reef/reef/"

func TestImportsPointOneWay(t *testing.T) {
	may := map[string][]string{
		"proto":    {"proto"},
		"internal": {"internal"},
		"sdk":      {"proto", "sdk"},
		"plugins":  {"proto", "sdk", "plugins"},
		"registry": {"proto", "registry"},
		"host":     {"proto", "registry", "host"},
	}
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
	top := func(path string) string { return strings.Split(strings.TrimPrefix(path, module), "/")[0] }
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(line)
		allowed, ruled := may[top(paths[0])]
		if ruled && top(paths[0]) == "plugins" && slices.Contains(paths, "testing") {
			allowed = append(allowed, "internal") // It has only tests' helpers, which a stand-in or a suite may use too.
		}
		for _, imported := range paths[1:] {
			if ruled && strings.HasPrefix(imported, module) && !slices.Contains(allowed, top(imported)) && !strings.Contains(paths[0], "/e2e") {
				t.Errorf("%s imports %s", paths[0], imported)
			}
		}
	}
}

// The host starts for every command, and holds the keys. What it links is a decision, made in modules.txt.
func TestHostStaysSmall(t *testing.T) {
	const maxSize = 26 << 20
	host := filepath.Join(bin, "host")
	info, err := buildinfo.ReadFile(host)
	if err != nil {
		t.Fatal(err)
	}
	allowed, err := os.ReadFile("modules.txt")
	if err != nil {
		t.Fatal(err)
	}
	for _, dependency := range info.Deps {
		if !slices.Contains(strings.Fields(string(allowed)), dependency.Path) {
			t.Errorf("the host links %s; move what needs it to a plugin, or add it to modules.txt", dependency.Path)
		}
	}
	stat, err := os.Stat(host)
	if err != nil {
		t.Fatal(err)
	}
	if instrumented := slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}); !instrumented && stat.Size() > maxSize {
		t.Errorf("the host has %d bytes, and may have %d", stat.Size(), maxSize)
	}
}

func TestFirstPromptStaysSmall(t *testing.T) {
	f := newFixture(t, "", says("hi"))
	f.host("agent", "-m", "hello")
	if size := len(f.model.Requests()[0].Body); size > 4000 {
		t.Errorf("the first request has %d bytes, each paid for in every call", size)
	}
}
