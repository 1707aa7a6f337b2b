package registry

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const skill = "name = 'NAME'\nkind = 'skill'\nversion = '1'\nprotocol = 1\nruntime = 'process'\nexec = ['run']\n"

func install(t *testing.T, dir, folder, manifest string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Join(dir, folder), 0o700); err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string]string{"plugin.toml": strings.ReplaceAll(manifest, "NAME", folder), "run": ""} {
		if err := os.WriteFile(filepath.Join(dir, folder, name), []byte(content), 0o700); err != nil {
			t.Fatal(err)
		}
	}
}

func discover(t *testing.T, workspace string, sources ...Source) *Catalog {
	t.Helper()
	catalog := Discover(sources, workspace)
	catalog.Remember()
	return catalog
}

func TestBrokenPluginsStopNothingElse(t *testing.T) {
	const tool = "[[tools]]\nname = 'shell'\neffect = 'runs'\n"
	bundled, installed := t.TempDir(), t.TempDir()
	install(t, bundled, "first", "\uFEFF"+strings.ReplaceAll(skill+tool, "\n", "\r\n"))
	change := func(from, to string) string { return strings.Replace(skill, from, to, 1) }
	broken := map[string][2]string{
		"first":    {skill, "the name first is taken"},
		"thief":    {skill + tool, "the tool shell is taken"},
		"twice":    {skill + "[[tools]]\nname = 't'\neffect = 'reads'\n[[tools]]\nname = 't'", "declares the tool t twice"},
		"newer":    {change("protocol = 1", "protocol = 2"), "upgrade Reef"},
		"kind":     {change("skill", "gadget"), "its kind must be"},
		"dots":     {change("NAME", "../up"), "its name must be"},
		"escape":   {change("'run'", "'../first/run'"), "inside the plugin's folder"},
		"missing":  {change("'run'", "'gone'"), "gone is missing"},
		"effect":   {skill + "[[tools]]\nname = 't'", "must declare an effect"},
		"table":    {skill + "[config]\ntable = 'envs'", "only a bundled plugin"},
		"commands": {change("skill", "service") + "[[commands]]\nname = 'chat'", "only a bundled service"},
		"greedy":   {skill + "[permissions]\nnetwork = true", "host plugins approve greedy"},
		"console":  {skill + "[permissions]\nhost = ['ReadConsole']", "only a bundled plugin"},
		"attach":   {skill + "[permissions]\nhost = ['Attach']", "only a bundled plugin"},
		"ported":   {skill + "[permissions]\nhosts = ['127.0.0.1:80']", "must be written like"},
		"climber":  {skill + "[permissions]\nfolders = [{path = '~/a/../.ssh', access = 'read'}]", "must be a plain absolute path"},
		"driver":   {change("skill", "board") + "transport.name = 'r'\n" + tool, "the tool shell is taken"},
		"system":   {change("skill", "board") + "transport = {name = 'r', programs = ['sh']}", "only a bundled plugin"},
		"huge":     {skill + strings.Repeat("#", maxManifestSize), "at most 1 MiB"},
	}
	for folder, b := range broken {
		install(t, installed, folder, b[0])
	}
	home := t.TempDir()
	sources := []Source{{Dir: bundled, Bundled: true}, {Dir: installed, Home: home}, {Dir: installed}, {Dir: filepath.Join(bundled, "none")}}
	catalog := discover(t, "", sources...)
	for _, p := range catalog.All() {
		if errors.Is(p.Err, ErrUnapproved) && p.Name != "greedy" {
			if err := catalog.Approve(p, p.Asks(), false); err != nil {
				t.Fatal(err)
			}
		}
	}
	catalog = discover(t, "", sources...)

	if shell, ok := catalog.Tool("shell"); !ok || shell.Plugin != catalog.Named("first") || !shell.Plugin.Bundled || len(catalog.Usable()) != 1 {
		t.Fatalf("the usable plugins are %v", catalog.Usable())
	}
	if len(catalog.All()) != 1+len(broken) {
		t.Errorf("%d plugins are listed", len(catalog.All()))
	}
	for _, p := range catalog.All()[1:] {
		if want := broken[filepath.Base(p.Dir)][1]; !strings.Contains(p.Err.Error(), want) {
			t.Errorf("%s: %v, want %q", p.Dir, p.Err, want)
		}
	}
}

func TestWorkspaceSuppliesNoPlugins(t *testing.T) {
	workspace, installed := t.TempDir(), t.TempDir()
	install(t, workspace, "planted", skill)
	if err := os.Symlink(filepath.Join(workspace, "planted"), filepath.Join(installed, "linked")); err != nil {
		t.Fatal(err)
	}
	t.Chdir(workspace)
	if catalog := discover(t, workspace, Source{Dir: workspace}, Source{Dir: installed}, Source{Dir: "."}); len(catalog.Usable()) > 0 || len(catalog.All()) != 3 {
		t.Errorf("%d of %d are usable", len(catalog.Usable()), len(catalog.All()))
	}
}
