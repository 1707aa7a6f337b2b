package e2e

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reef/reef/proto/schema"
)

// installation is a PREFIX, and the release to install there.
type installation struct {
	*fixture
	prefix, release string
}

func newInstallation(f *fixture) *installation {
	in := &installation{f, filepath.Join(f.home, "my programs"), filepath.Join(f.home, "release")}
	f.must(os.MkdirAll(filepath.Join(in.release, "plugins"), 0o700))
	return in
}

// sh runs a script with $REPO, $BUILT and $RELEASE set, and a PATH that starts at the prefix and has no host.
func (in *installation) sh(script string) (string, error) {
	repo, err := filepath.Abs("../..")
	in.must(err)
	tools := filepath.Join(in.home, "tools")
	in.must(os.MkdirAll(tools, 0o700))
	for name := range strings.FieldsSeq("cat chmod cmp cp dirname find grep ln mkdir mv readlink rm rmdir tee") {
		program, err := exec.LookPath(name)
		in.must(err)
		_ = os.Symlink(program, filepath.Join(tools, name)) // An earlier script may have it.
	}
	cmd := exec.CommandContext(in.Context(), "sh", "-ec", script)
	cmd.Dir, cmd.Env = in.home, append(environment(in.home),
		"REPO="+repo, "BUILT="+bin, "RELEASE="+in.release, "PREFIX="+in.prefix, "PATH="+in.prefix+"/bin:"+tools)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func (in *installation) does(script, pattern string) {
	in.Helper()
	out, err := in.sh(script)
	if err != nil {
		in.Fatalf("%s: %v\n%s", script, err, out)
	}
	in.matches(out, pattern)
}

const (
	installRelease   = `"$REPO/scripts/release/install.sh" "$RELEASE"`
	uninstallRelease = `"$REPO/scripts/release/install.sh" --uninstall`
)

func TestAnUpgradeUnderADaemonKeepsTheHome(t *testing.T) {
	f := newFixture(t, "", calls("file_write", "path", "kept.txt", "content", "before the upgrade"), says("written"),
		calls("file_read", "path", "kept.txt"), says("read"))
	in := newInstallation(f)
	in.does(`cd "$BUILT"; cp host "$RELEASE"; cd plugins; cp -R reef-core openai files sqlite clock installer "$RELEASE/plugins"
		chmod -R go= "$RELEASE"; `+installRelease, `and as host`)
	if info, err := os.Stat(filepath.Join(in.prefix, "lib/reef/plugins/reef-core")); err != nil || info.Mode().Perm() != 0o755 {
		t.Fatalf("other users can't run the plugins: %v, %v", info, err)
	}
	f.write(filepath.Join(f.home, "mine", "run"), "#!/bin/sh\n")
	f.write(filepath.Join(f.home, "mine", "plugin.toml"),
		"name = 'mine'\nkind = 'skill'\nversion = '1.0.0'\nprotocol = 1\nruntime = 'process'\nexec = ['run']\n[permissions]\nnetwork = true\n")
	in.does(`chmod +x mine/run; host plugins install ./mine --yes --trust`, `Installed mine`)

	d := f.start(filepath.Join(in.prefix, "bin", "reef"), "daemon", "--port", "0")
	d.logs(`Ready`)
	in.does(`reef agent --session one -m write`, `written`)
	in.does(`cd "$RELEASE"; echo >>host; echo >>plugins/reef-core; rm -r plugins/clock; `+installRelease, `service restart`)
	in.does(`cmp "$RELEASE/host" "$PREFIX/lib/reef/host"; test ! -e "$PREFIX/lib/reef/plugins/clock"`, `^$`)
	in.does(`reef agent --session one -m read`, `read`)
	f.matches(f.lastMessage(), `before the upgrade`)
	d.stop()
	in.does(`reef plugins list`, `mine +skill .* ready`)

	in.does(uninstallRelease+`; find "$PREFIX" ! -type d; cat .reef/workspace/kept.txt`, `^Removed[^\n]*\nbefore the upgrade$`)
}

func TestInstallingLeavesOtherProgramsAlone(t *testing.T) {
	in := newInstallation(newFixture(t, ""))
	in.does(`cd "$RELEASE"; echo >host; chmod +x host; echo >plugins/reef-core`, `^$`)
	in.does(`DESTDIR="$HOME/stage" `+installRelease+`; cd "stage$PREFIX"; readlink bin/reef; test -x lib/reef/host`, `\n`+in.prefix+`/lib/reef/host\n$`)
	if _, err := os.Stat(in.prefix); !os.IsNotExist(err) {
		t.Fatalf("DESTDIR was ignored: %v", err)
	}

	in.does(installRelease, `and as host`)
	in.does(`echo >tools/host; `+installRelease+`; test ! -L "$PREFIX/bin/host"`, `DNS tool`)
	in.write(filepath.Join(in.prefix, "lib/reef/plugins/theirs"), "")
	in.does(uninstallRelease+`; find "$PREFIX" ! -type d`, `aren't Reef's.*\n.*\n.*/plugins/theirs\n$`)

	in.must(os.WriteFile(filepath.Join(in.prefix, "bin", "reef"), nil, fs.ModePerm))
	if out, err := in.sh(installRelease); err == nil || !strings.Contains(out, "another program") {
		t.Fatalf("it replaced another reef: %v\n%s", err, out)
	}
}

func TestTheMinimalFlavourTakesTheFullOnesConfig(t *testing.T) {
	in := newInstallation(newFixture(t, "[cost.prices.scripted]\ninput = 1\n", says("hello")))
	in.does(`cd "$BUILT"; cp host "$RELEASE"; cd plugins; cp reef-core "$RELEASE/plugins"
		for manifest in $(grep -l reef-core */plugin.toml); do cp -R "${manifest%/*}" "$RELEASE/plugins"; done`, `^$`)
	text, err := in.sh(`release/host config schema`)
	in.must(err)
	var full, minimal schema.Schema
	in.must(json.Unmarshal([]byte(text), &minimal))
	in.must(json.Unmarshal([]byte(in.host("config", "schema")), &full))
	var tables strings.Builder
	for name, table := range full.Properties {
		if minimal.Properties[name] == nil {
			fmt.Fprintf(&tables, "[%s]\n", name)
			for key := range table.Properties {
				fmt.Fprintf(&tables, "%s = 1\n", key)
			}
		}
	}
	in.write(filepath.Join(in.home, "tables"), tables.String())
	in.does(`cat tables >>.reef/config.toml; release/host agent -m hi`, `^hello\n$`)
	in.does(`release/host config validate`, `web_search has no effect: this build of Reef lacks its plugin`)
	in.does(`echo "level = 'read_only'" >>.reef/config.toml; ! release/host agent -m hi`, `^error: .*the nearest known key is autonomy.level`)
}

func TestMakeCleanNamesOnlyTheBuild(t *testing.T) {
	f := newFixture(t, "")
	for args, want := range map[string]string{"clean": `'bin'`, "clean,BIN=my build": `'my build'`} {
		cmd := exec.CommandContext(t.Context(), "make", append([]string{"-sn", "-C", "../.."}, strings.Split(args, ",")...)...)
		cmd.Env = append(environment(f.home), "BIN="+f.home)
		out, err := cmd.Output()
		f.must(err)
		f.matches(string(out), `^rm -rf `+want+`\n$`)
	}
}
