package e2e

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/reef/reef/sdk/plugintest/modelserver"
)

var keepHome = flag.String("keep-home", "", "write testdata/homes/`VERSION`.tar.gz, as each release does once")

const keptPlugin = `name = "kept"
kind = "skill"
version = "1.2.3"
description = "Is only installed"
protocol = 1
runtime = "process"
exec = ["run"]
permissions.data = true
`

// TestKeepAHome uses Reef, and saves the home. Whatever it adds, TestKeptHomesOpenWhole looks for in the homes from then on.
func TestKeepAHome(t *testing.T) {
	if *keepHome == "" {
		return
	}
	c := newChatFixture(t, "# A comment of the owner's.\napi_key = 'a-dummy-key-0123456789'", "")
	c.host("secrets", "encrypt")
	c.host("auth", "paste-token", "--provider", "openai", "--profile", "spare", "--token", "another-dummy-key-0123")
	c.host("agents", "add", "work")
	c.model.Add(says("Lisbon, then."), says("Noted."))
	c.host("agent", "--session", "trip", "-m", "Where to? 去哪里")
	c.host("--agent-id", "work", "agent", "--session", "report", "-m", "The report is due")

	c.model.Add(shell("touch approved")...)
	term := c.terminal("agent", "-m", "go")
	term.answer("a")
	term.succeeds()

	c.write(filepath.Join(c.home, "memories.jsonl"), `{"scope": "owner", "key": "pet", "content": "Ann has a parrot"}`)
	c.host("memory", "import", "memories.jsonl")
	c.host("cron", "add-at", "2099-03-01 09:00", "--remind", "--name", "dentist", "See the dentist")
	c.host("estop", "--tool", "git_operations")

	c.write(filepath.Join(c.home, "kept", "plugin.toml"), keptPlugin)
	c.must(os.WriteFile(filepath.Join(c.home, "kept", "run"), []byte("#!/bin/sh\n"), 0o700))
	c.host("plugins", "install", "./kept", "--yes", "--trust")
	c.write(filepath.Join(c.home, "greeter", "SKILL.md"), "---\nname: greeter\ndescription: Greets.\n---\nRun hello.sh.\n")
	c.write(filepath.Join(c.home, "greeter", "hello.sh"), "#!/bin/sh\necho hello\n")
	c.host("skills", "install", "--allow-scripts", "./greeter")

	d := c.daemon()
	c.leavePending()
	d.kill()
	c.must(os.RemoveAll(c.inHome("logs")))
	file, err := filepath.Abs(filepath.Join("testdata", "homes", *keepHome+".tar.gz"))
	c.must(err)
	c.must(os.MkdirAll(filepath.Dir(file), 0o755))
	c.host("backup", file)
}

func TestKeptHomesOpenWhole(t *testing.T) {
	files, _ := filepath.Glob("testdata/homes/*.tar.gz")
	if len(files) == 0 {
		t.Fatal("no home is kept")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) { openKeptHome(t, file) })
	}
}

func openKeptHome(t *testing.T, file string) {
	c := newChatFixture(t, "", "")
	file, err := filepath.Abs(file)
	c.must(err)
	c.host("restore", "--resume", file)
	config := regexp.MustCompile(`custom:http://[^']+`).ReplaceAllString(c.contentOf(c.configPath()), "custom:"+c.model.URL)
	c.write(c.configPath(), regexp.MustCompile(`api_url = '[^']+'`).ReplaceAllString(config, "api_url = '"+c.telegram.URL+"'"))
	c.matches(config, `# A comment of the owner's.\napi_key = .enc2:`)

	for command, want := range map[string]string{
		"auth list":                            `openai +spare`,
		"sessions show trip":                   `(?s)Where to\? 去哪里.*Lisbon, then\.`,
		"--agent-id work sessions show report": `The report is due`,
		"memory search parrots":                `Ann has a parrot`,
		"cron list":                            `dentist`,
		"approvals list":                       `touch`,
		"audit":                                `touch approved`,
		"plugins verify":                       `ok +kept`,
		"plugins info kept":                    `(?s)1\.2\.3.*ready`,
		"skills list":                          `greeter +ready`,
		"status":                               `(?s)git_operations.*1 unanswered, 1 unsent`,
	} {
		c.matches(c.host(strings.Fields(command)...), want)
	}
	c.has("approved", true)

	c.model.Respond(func(r modelserver.Request) modelserver.Reply {
		return says(said(r) + " with " + r.Header.Get("Authorization")[len("Bearer "):len("Bearer a-dummy")])
	})
	c.daemon()
	c.shows(theOwner, "re: unsent")
	c.shows(aMember, "slow with a-dummy")
}
