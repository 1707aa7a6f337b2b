package e2e

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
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
	if !eventually(func() bool {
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
	b.enter("Max tool iterations", "12")
	b.click("Reset Max history messages")
	b.click("Parallel tools")
	b.choose("Tool dispatcher", "native")
	b.enter("Search all settings", "allowed commands")
	b.click("Replace the default of Allowed commands")
	b.sees("every other command is refused")
	b.click("Add to Allowed commands")
	b.enter("An entry of Allowed commands", "make")
	b.sees("5 unsaved changes")
	b.click("Spend")
	b.sees("Discard your changes?")
	b.click("Cancel")
	b.saves()
	b.fileHas("config.toml", `= 12 # my own choice\n[^m]`, `parallel_tools = false`, `tool_dispatcher = .native`, `'git'.*'date', 'make'`)

	// A list of tables keeps the secret that the page never saw.
	b.click("General")
	b.enter("Model", "tiny")
	b.click("Add to Extra headers")
	b.enter("A name in Extra headers", "X-Team.Name")
	b.enter("A value in Extra headers", "the-headers-secret")
	b.enter("User timezone", "Mars/Olympus")
	b.click("Save")
	b.until(`return document.querySelector('[data-key=user_timezone] .notice')?.textContent.includes('Mars/Olympus')`)
	b.enter("User timezone", "Europe/Lisbon")
	b.saves()
	b.fileHas("config.toml", `model = .tiny`, `api_key = .(enc2:|sk-the-routes-secret)`, `X-Team.Name. = .enc2:`, `Europe/Lisbon`)
	b.until(`return [...document.querySelectorAll('input')].every((box) => !box.value.includes('secret'))`)

	b.click("Security")
	b.sees("host config set security.")
	b.until(`return count('.setting :enabled') === 0 && count('.setting :disabled') > 0`)

	b.visit("plugins")
	b.click("misfit")
	b.sees("What greet says.")
	b.enter("Greeting", "ahoy")
	b.enter("Token", "the-plugins-secret")
	b.saves()
	f.model.Add(calls("greet"), says("Greeted."))
	f.host("agent", "-m", "greet")
	f.matches(f.lastMessage(), `ahoy token=\[masked`)
	b.click("Disable")
	b.sees("Disabled")
}

func TestConsoleManages(t *testing.T) {
	f := newFixture(t, "")
	f.host("cron", "add", "30 7 * * *", "Summarise the news", "--agent", "--name", "briefing", "--no-delivery")
	f.write(filepath.Join(f.workspace, "SOUL.md"), "Be kind.\r\n")
	f.write(filepath.Join(f.workspace, "skills", "tides", "SKILL.md"), "---\nname: tides\ndescription: Reads tide tables.\n---\nRead them.\n")
	d := f.daemon()
	b := d.console("400|403|409|500")

	b.visit("schedules")
	b.click("Edit briefing")
	b.enter("Cron expression", "every day")
	b.click("Save")
	b.sees("is no cron expression")
	b.enter("Cron expression", "0 8 * * mon-fri")
	b.enter("Prompt", "Summarise my notes")
	b.saves()
	b.click("Enable briefing")
	b.sees("Paused")
	f.matches(f.host("cron", "list", "--json"), `(?s)0 8 \* \* mon-fri.*Summarise my notes.*"none".*"enabled": *false`)
	b.click("New job")
	b.enter("Name", "probe")
	b.choose("Does", "Run a command")
	b.enter("Command", "echo it-ran")
	b.choose("Runs", "At an interval")
	b.enter("Interval", "6h")
	b.choose("Results go to", "Only the history")
	b.saves()
	b.click("Run probe now")
	b.until(`return scope.querySelector('.output')?.textContent.trim() === 'it-ran'`)

	b.visit("memory")
	b.click("Add a memory")
	b.enter("What to remember", "Ann lives in Porto")
	b.enter("Key", "home")
	b.saves()
	f.matches(f.host("memory", "get", "home"), "Ann lives in Porto")

	b.visit("prompts?name=SOUL.md")
	b.enter("SOUL.md", "Be brief.\n")
	f.write(filepath.Join(f.workspace, "SOUL.md"), "Edited elsewhere.\r\n")
	b.click("Save")
	b.click("Save anyway")
	b.counts("[data-unsaved]", 0)
	b.fileHas("workspace/SOUL.md", "^Be brief.\r\n$")

	b.visit("environment")
	b.click("Add a variable")
	b.enter("Name", "TIDE_TOKEN")
	b.enter("Value", "${not-a-variable}")
	b.saves()
	f.matches(f.host("envs", "list"), "TIDE_TOKEN")

	b.visit("skills")
	b.click("Enable tides")
	b.sees("Disabled")
	b.fileHas("config.toml", `disabled = \[.tides.\]`)

	b.visit("agents")
	b.click("New agent")
	b.enter("Id", "work")
	b.click("Create")
	b.click("Switch to it")
	b.until(`return named('select', 'Agent')?.value === 'work'`)
	b.visit("schedules")
	b.sees("Nothing is scheduled")
	b.visit("settings?name=agent")
	b.enter("Max tool iterations", "3")
	b.saves()
	f.matches(f.host("--agent-id", "work", "config", "get", "agent.max_tool_iterations")+f.host("config", "get", "agent.max_tool_iterations"), `^3\n10\n$`)

	// What another agent asks is seen from here too.
	f.model.Add(calls("shell", "command", "touch made"), says("Made it."))
	b.choose("Agent", "Default")
	b.until(`return named('select', 'Agent')?.value === 'default'`)
	b.visit("chat")
	b.say("Make a file")
	b.counts(".approval", 1)
	b.choose("Agent", "Work")
	b.sees("What can I do for you?")
	b.click("Review")
	b.sees("of the agent default")
	b.click("Deny")
	f.awaitModelCalls(2)
	f.has("made", false)

	service := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(service.Close)
	b.visit("channels")
	b.click("Mattermost")
	b.enter("URL", service.URL)
	b.enter("Bot token", "the-bots-secret")
	b.click("Connect")
	b.click("Add a person")
	b.click("Add")
	b.sees("!bind ")
	b.fileHas("config.toml", `(?s)profiles.work.channels_config.mattermost.*bot_token = .enc2:`)

	b.visit("safety")
	b.click("Stop everything")
	b.sees("The emergency stop covers everything")
	b.click("Lift")
	b.sees("host estop resume")
	f.host("config", "set", "security.otp.enabled", "true")
	f.host("config", "set", "security.otp.method", "pairing")
	d.awaitConfig(`method\W+pairing`)
	code := f.matches(f.host("otp", "code"), `\d{6,}`)[0]
	b.click("Close")
	b.click("Lift")
	b.enter("One-time code", code)
	b.click("Lift the stop")
	b.seesNo("The emergency stop covers")
}
