package runner

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/reef/reef/internal/testkit"
)

// asUser runs script unconfined, in the home folder.
func (m *machine) asUser(script string) string {
	m.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = m.home
	output, err := cmd.CombinedOutput()
	if err != nil {
		m.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}

func TestGitCommit(t *testing.T) {
	testkit.Need(t, "git")
	for _, file := range []string{".gitconfig", ".config/git/config"} {
		inBothModes(t, func(m *machine) {
			m.write(file, `[user]
				name = "Test \"Q\" Üser"
				email = home@example.com
				[commit]
				gpgsign
				[core]
				excludesfile = ~/dotfiles/ignore
				[url "https://SECRET@example.com/"]
				insteadOf = https://example.com/
				[includeIf "gitdir:~/my project/"]
				path = ~/dotfiles/work`)
			m.write("dotfiles/work", "[user]\nemail = work@example.com")
			m.write("dotfiles/ignore", "*.log")
			m.succeeds("git init -q; touch a b.log")
			log := m.succeeds("git add . && git commit -qm first && git log --stat && git config --list")
			contains(m, log, `Test "Q" Üser <work@example.com>`, "1 file changed")
			if strings.Contains(log, "SECRET") || strings.Contains(log, "warning") {
				m.Error(log)
			}
		})
	}
}

// Go's standard library takes long to compile, so the modes share a machine.
func TestGoTest(t *testing.T) {
	testkit.Need(t, "go")
	needLandlock(t)
	m := newMachine(t)
	const module = "module example.com/dep\n"
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	for name, content := range map[string]string{"go.mod": module, "dep.go": "package dep\nconst Answer = 42\n"} {
		file, err := w.Create("example.com/dep@v1.0.0/" + name)
		testkit.Must(t, err)
		fmt.Fprint(file, content)
	}
	testkit.Must(t, w.Close())
	m.write("proxy/example.com/dep/@v/v1.0.0.zip", archive.String())
	m.write("proxy/example.com/dep/@v/v1.0.0.mod", module)
	m.write("proxy/example.com/dep/@v/v1.0.0.info", `{"Version":"v1.0.0"}`)
	m.write("my project/go.mod", "module app\ngo 1.21\nrequire example.com/dep v1.0.0\n")
	m.write("my project/app_test.go", `package app
		import ("testing"; "example.com/dep")
		func TestAnswer(t *testing.T) { if dep.Answer != 42 { t.Fail() } }`)
	m.asUser(`go telemetry off; cd my*; GOPROXY=file://$HOME/proxy GONOSUMDB='*' go mod tidy; rm -r ~/proxy`)

	contains(t, m.succeeds("go test -vet=off ."), "ok")
	for _, plain := range []bool{false, true} {
		m.runner.noNamespaces.Store(plain)
		contains(t, m.succeeds("go test -vet=off ."), "(cached)")
		contains(t, m.succeeds("go test -vet=off -count=1 ."), "ok")
		contains(t, m.fails("go get example.com/other@v1.0.0").Note, "network=true")
		m.fails("echo x >>~/go/pkg/mod/cache/download/example.com/dep/@v/v1.0.0.mod")
	}
}

func TestPytest(t *testing.T) {
	testkit.Need(t, "pytest")
	inBothModes(t, func(m *machine) {
		m.write("my project/test_it.py", "def test_it(tmp_path):\n    (tmp_path / 'f').write_text('x')\n")
		contains(m, m.succeeds("pytest -q"), "1 passed")
	})
}

func TestNpm(t *testing.T) {
	testkit.Need(t, "npm", "tar")
	inBothModes(t, func(m *machine) {
		m.write(".npmrc", "update-notifier=false\nregistry=https://u:SECRET@mirror.test/\n//mirror.test/:_authToken=SECRET\n")
		m.write("package/package.json", `{"name":"dep","version":"1.0.0"}`)
		m.write("package/index.js", "module.exports = 42")
		sum := m.asUser(`tar czf dep.tgz package; npm cache add --offline ./dep.tgz
			node -p 'crypto.createHash("sha512").update(fs.readFileSync("dep.tgz")).digest("base64")'`)
		m.write("my project/package.json", `{"dependencies":{"dep":"1.0.0"},"scripts":{"test":"node -p 'require(\"dep\") + 1'"}}`)
		m.write("my project/package-lock.json", `{"lockfileVersion":3,"packages":{"":{"dependencies":{"dep":"1.0.0"}},"node_modules/dep":
			{"version":"1.0.0","resolved":"https://mirror.test/dep/-/dep-1.0.0.tgz","integrity":"sha512-`+strings.TrimSpace(sum)+`"}}}`)
		output := m.succeeds("npm ci && npm test && cat $NPM_CONFIG_USERCONFIG")
		contains(m, output, "\n43\n", "registry=https://mirror.test/")
		if strings.Contains(output, "SECRET") {
			m.Error(output)
		}
		m.fails("cat ~/.npmrc")
	})
}

func TestCargoTest(t *testing.T) {
	testkit.Need(t, "cargo", "tar")
	inBothModes(t, func(m *machine) {
		m.write("dep-1.0.0/Cargo.toml", "[package]\nname = 'dep'\nversion = '1.0.0'\n")
		m.write("dep-1.0.0/src/lib.rs", "pub const ANSWER: u8 = 42;")
		m.asUser("mkdir -p registry/dep/1.0.0; tar czf registry/dep/1.0.0/download dep-1.0.0")
		registry := httptest.NewServer(http.FileServer(http.Dir(m.path("registry"))))
		defer registry.Close()
		m.write("registry/config.json", `{"dl":"`+registry.URL+`"}`)
		m.write("registry/3/d/dep", fmt.Sprintf(`{"name":"dep","vers":"1.0.0","deps":[],"features":{},"cksum":"%x"}`,
			sha256.Sum256([]byte(m.read("registry/dep/1.0.0/download")))))
		m.write(".cargo/config.toml", "[source.crates-io]\nreplace-with = 'mirror'\n[source.mirror]\nregistry = 'sparse+"+registry.URL+"/'\n")
		m.write("my project/Cargo.toml", "[package]\nname = 'app'\nedition = '2021'\n[lib]\ndoctest = false\n[dependencies]\ndep = '1'\n")
		m.write("my project/src/lib.rs", "#[test] fn answer() { assert_eq!(dep::ANSWER, 42) }")
		m.asUser("cd my*; no_proxy=127.0.0.1 cargo fetch")
		m.write(".cargo/credentials.toml", "SECRET")

		contains(m, m.succeeds("cargo test"), "1 passed")
		m.fails("cat ~/.cargo/credentials.toml")
		m.fails("for f in $CARGO_HOME/registry/cache/*/dep-1.0.0.crate; do test -L $f || exit 0; echo x >>$f; done")
	})
}

func TestConfineLinksLeftInTheCache(t *testing.T) {
	inBothModes(t, func(m *machine) {
		m.write("victim/config.toml", "mine")
		m.write(".cargo/config.toml", "[build]")
		m.write(".cargo/registry/index/config.json", "{}")
		m.succeeds("rm -r $CARGO_HOME; ln -s ~/victim $CARGO_HOME")
		m.succeeds("true cargo")
		if entries, _ := os.ReadDir(m.path("victim")); len(entries) != 1 || m.read("victim/config.toml") != "mine" {
			m.Error("the host wrote through the link")
		}
	})
}

func TestConfineWhenTheRootHoldsDotfiles(t *testing.T) {
	inBothModes(t, func(m *machine) {
		m.write("private/notes.txt", "SECRET")
		for _, name := range []string{".npmrc", ".gitconfig", ".volta"} {
			testkit.Must(m, os.Symlink("my project/"+name, m.path(name)))
		}
		m.succeeds(`ln -s ~/private/notes.txt .npmrc; ln -s ~/private .volta; printf '[core]\nexcludesfile = ~/private/notes.txt' >.gitconfig`)
		m.fails("cat $TMPDIR/.settings/* ~/private/notes.txt")
	})
}
