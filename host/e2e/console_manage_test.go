package e2e

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/reef/reef/internal/testkit"
)

// fileHas checks a file of Reef's home against patterns.
func (b *browser) fileHas(name string, patterns ...string) {
	b.Helper()
	content, err := os.ReadFile(filepath.Join(b.home, ".reef", name))
	b.must(err)
	for _, pattern := range patterns {
		b.matches(string(content), pattern)
	}
}

// awaitConfig waits until the daemon has taken up an edit.
func (d *daemon) awaitConfig(pattern string) {
	d.Helper()
	token := d.gatewayToken()
	if !testkit.Eventually(func() bool {
		return matched(pattern, d.askGateway("GET", "/api/control/GetConfig", "", "X-Reef-Token", token))
	}) {
		d.Fatalf("the config never matched %q", pattern)
	}
}

func TestConsoleChangesSettings(t *testing.T) {
	f := newFixture(t, `
[agent]
max_tool_iterations = 7 # my own choice
max_history_messages = 33

[[model_routes]]
hint = "fast"
provider = "openai"
model = "small"
api_key = "sk-the-routes-secret"
`)
	f.host("plugins", "install", filepath.Join(extras, "misfit"), "--yes", "--trust")
	b := f.daemon().console("400|500")

	b.visit("settings?name=agent")
	b.Enter("Max tool iterations", "12")
	b.Click("Reset Max history messages")
	b.Click("Parallel tools")
	b.Choose("Tool dispatcher", "native")
	b.Enter("Search all settings", "allowed commands")
	b.Click("Replace the default of Allowed commands")
	b.Sees("every other command is refused")
	b.Click("Add to Allowed commands")
	b.Enter("An entry of Allowed commands", "make")
	b.Sees("5 unsaved changes")
	b.Click("Spend")
	b.Sees("Discard your changes?")
	b.Click("Cancel")
	b.saves()
	b.fileHas("config.toml", `= 12 # my own choice\n[^m]`, `parallel_tools = false`, `tool_dispatcher = .native`, `'git'.*'date', 'make'`)

	// A list of tables keeps the secret that the page never saw.
	b.Click("General")
	b.Enter("Model", "tiny")
	b.Click("Add to Extra headers")
	b.Enter("A name in Extra headers", "X-Team.Name")
	b.Enter("A value in Extra headers", "the-headers-secret")
	b.Enter("User timezone", "Mars/Olympus")
	b.Click("Save")
	b.Until(`return document.querySelector('[data-key=user_timezone] .notice')?.textContent.includes('Mars/Olympus')`)
	b.Enter("User timezone", "Europe/Lisbon")
	b.saves()
	b.fileHas("config.toml", `model = .tiny`, `api_key = .(enc2:|sk-the-routes-secret)`, `X-Team.Name. = .enc2:`, `Europe/Lisbon`)
	b.Until(`return [...document.querySelectorAll('input')].every((box) => !box.value.includes('secret'))`)

	b.Click("Security")
	b.Sees("host config set security.")
	b.Until(`return count('.setting :enabled') === 0 && count('.setting :disabled') > 0`)

	b.visit("plugins")
	b.Click("misfit")
	b.Sees("What greet says.")
	b.Enter("Greeting", "ahoy")
	b.Enter("Token", "the-plugins-secret")
	b.saves()
	f.model.Add(calls("greet"), says("Greeted."))
	f.host("agent", "-m", "greet")
	f.matches(f.lastMessage(), `ahoy token=\[masked`)
	b.Click("Disable")
	b.Sees("Disabled")
}

func TestConsoleManages(t *testing.T) {
	f := newFixture(t, "")
	f.host("cron", "add", "30 7 * * *", "Summarise the news", "--agent", "--name", "briefing", "--no-delivery")
	f.write(filepath.Join(f.workspace, "SOUL.md"), "Be kind.\r\n")
	f.write(filepath.Join(f.workspace, "skills", "tides", "SKILL.md"), "---\nname: tides\ndescription: Reads tide tables.\n---\nRead them.\n")
	d := f.daemon()
	b := d.console("400|403|409|500")

	b.visit("schedules")
	b.Click("Edit briefing")
	b.Enter("Cron expression", "every day")
	b.Click("Save")
	b.Sees("is no cron expression")
	b.Enter("Cron expression", "0 8 * * mon-fri")
	b.Enter("Prompt", "Summarise my notes")
	b.saves()
	b.Click("Enable briefing")
	b.Sees("Paused")
	f.matches(f.host("cron", "list", "--json"), `(?s)0 8 \* \* mon-fri.*Summarise my notes.*"none".*"enabled": *false`)
	b.Click("New job")
	b.Enter("Name", "probe")
	b.Choose("Does", "Run a command")
	b.Enter("Command", "echo it-ran")
	b.Choose("Runs", "At an interval")
	b.Enter("Interval", "6h")
	b.Choose("Results go to", "Only the history")
	b.saves()
	b.Click("Run probe now")
	b.Until(`return scope.querySelector('.output')?.textContent.trim() === 'it-ran'`)

	b.visit("memory")
	b.Click("Add a memory")
	b.Enter("What to remember", "Ann lives in Porto")
	b.Enter("Key", "home")
	b.saves()
	f.matches(f.host("memory", "get", "home"), "Ann lives in Porto")

	b.visit("prompts?name=SOUL.md")
	b.Enter("SOUL.md", "Be brief.\n")
	f.write(filepath.Join(f.workspace, "SOUL.md"), "Edited elsewhere.\r\n")
	b.Click("Save")
	b.Click("Save anyway")
	b.counts("[data-unsaved]", 0)
	b.fileHas("workspace/SOUL.md", "^Be brief.\r\n$")

	b.visit("environment")
	b.Click("Add a variable")
	b.Enter("Name", "TIDE_TOKEN")
	b.Enter("Value", "${not-a-variable}")
	b.saves()
	f.matches(f.host("envs", "list"), "TIDE_TOKEN")

	b.visit("skills")
	b.Click("Enable tides")
	b.Sees("Disabled")
	b.fileHas("config.toml", `disabled = \[.tides.\]`)

	b.visit("agents")
	b.Click("New agent")
	b.Enter("Id", "work")
	b.Click("Create")
	b.Click("Switch to it")
	b.Until(`return named('select', 'Agent')?.value === 'work'`)
	b.visit("schedules")
	b.Sees("Nothing is scheduled")
	b.visit("settings?name=agent")
	b.Enter("Max tool iterations", "3")
	b.saves()
	f.matches(f.host("--agent-id", "work", "config", "get", "agent.max_tool_iterations")+f.host("config", "get", "agent.max_tool_iterations"), `^3\n10\n$`)

	// What another agent asks is seen from here too.
	f.model.Add(calls("shell", "command", "touch made"), says("Made it."))
	b.Choose("Agent", "Default")
	b.Until(`return named('select', 'Agent')?.value === 'default'`)
	b.visit("chat")
	b.say("Make a file")
	b.counts(".approval", 1)
	b.Choose("Agent", "Work")
	b.Sees("What can I do for you?")
	b.Click("Review")
	b.Sees("of the agent default")
	b.Click("Deny")
	f.awaitRequests(2)
	f.has("made", false)

	service := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(service.Close)
	b.visit("channels")
	b.Click("Mattermost")
	b.Enter("URL", service.URL)
	b.Enter("Bot token", "the-bots-secret")
	b.Click("Connect")
	b.Click("Add a person")
	b.Click("Add")
	b.Sees("!bind ")
	b.fileHas("config.toml", `(?s)profiles.work.channels_config.mattermost.*bot_token = .enc2:`)

	b.visit("safety")
	b.Click("Stop everything")
	b.Sees("The emergency stop covers everything")
	b.Click("Lift")
	b.Sees("host estop resume")
	f.host("config", "set", "security.otp.enabled", "true")
	f.host("config", "set", "security.otp.method", "pairing")
	d.awaitConfig(`method\W+pairing`)
	code := f.matches(f.host("otp", "code"), `\d{6,}`)[0]
	b.Click("Close")
	b.Click("Lift")
	b.Enter("One-time code", code)
	b.Click("Lift the stop")
	b.SeesNo("The emergency stop covers")
}
