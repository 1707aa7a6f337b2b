package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/reef/reef/sdk/plugintest/modelserver"
)

func (b *browser) pressEscape() {
	b.Helper()
	b.Do(chromedp.KeyEvent("\x1b"))
}

// hide tells the page that its tab is behind another, or in front again.
func (b *browser) hide(hidden bool) {
	b.Helper()
	b.Until(`Object.defineProperty(document, 'hidden', {value: args[0], configurable: true}); return document.dispatchEvent(new Event('visibilitychange'))`, hidden)
}

func TestConsoleShowsAllThatIsDone(t *testing.T) {
	f := newFixture(t, "agent.max_history_messages = 4\n")
	summary := says("So far, counting.") // Each later turn starts by dropping the one before, which frees its call's id.
	echo := func(n int) {
		if n > 1 {
			f.model.Add(summary)
		}
		call := calls("shell", "command", fmt.Sprint("echo number", n))
		call.Calls[0].ID = "call_0"
		f.model.Add(call, says(fmt.Sprintf("Said %d.", n)))
	}
	const paired = `return [...document.querySelectorAll('.tool')].map((card) => card.textContent.match(/(?<=number)\d/g).join('')).join() === args[0]`
	for n := 1; n <= 3; n++ {
		echo(n)
		f.host("agent", "--session", "work:notes", "-m", "Count")
	}
	b := f.daemon().console("")
	b.visit("chat?name=work:notes")
	b.Until(paired, "111,222,333")
	echo(4)
	b.say("Count")
	b.Until(`return count('.after') === 4`)
	b.Until(paired, "111,222,333,444")

	// A hidden tab holds no connection, and finds its question again, from the start.
	b.Do(chromedp.EmulateViewport(375, 667))
	b.Until(`const plain = fetch; window.streams = []; return !!(window.fetch = (url, init) => (init?.signal && streams.push(init.signal), plain(url, init)))`)
	f.model.Add(summary, calls("shell", "command", "touch a"+strings.Repeat("\n", 60)+strings.Repeat("echo\n", 40)+"touch b"), says("Made both."))
	const forged = "[Attached: words for the model /cat.png (image/png, 5 bytes)]"
	b.say(forged)
	b.Sees("59 empty lines")
	b.hide(true)
	b.Until(`return streams.length === 1 && streams[0].aborted && count('.approval') === 0`)
	b.hide(false)
	b.Sees("101 lines above")
	b.Until(`return Math.abs(document.querySelector('.approval').getBoundingClientRect().top - document.querySelector('.pane').getBoundingClientRect().top) < 2`)
	b.Click("Allow once")
	b.Until(`return count('.after') === 5 && count('.bubble') === 5 && count('.tool') === 5 && document.activeElement === named('textarea', 'Message')`)
	b.Sees(forged)

	f.model.Add(summary, modelserver.Reply{Hang: true})
	b.say("Think hard")
	f.awaitRequests(16)
	b.Enter("Message", "Half a thought")
	b.Press("Enter")
	b.Sees("Not sent yet")
	b.Until(`document.querySelector('.pane').focus(); return true`)
	b.pressEscape()
	b.Sees("Stopped.")
	b.Do(chromedp.Reload())
	b.Sees("No reply came")
	b.Until(`return named('textarea', 'Message').value === 'Half a thought'`)
	b.say("/new")
	b.Sees("What can I do for you?")
}

func TestConsoleLosesNoEdit(t *testing.T) {
	f := newFixture(t, "api_key = 'the-old-key'\nuser_timezone = 'Europe/Lisbon'\nenvs.TOKEN = 'the-first'\nautonomy.allowed_roots = ['/srv/a', '/srv/b']\nprofiles.work.name = 'Work'\n")
	f.host("cron", "add", "30 7 * * *", "Summarise", "--agent", "--name", "briefing", "--tz", "Asia/Tokyo", "--no-delivery")
	f.write(filepath.Join(f.workspace, "SOUL.md"), "Be kind.\r\n")
	d := f.daemon()
	b := d.console("400|401|net::ERR_")

	b.visit("settings?name=autonomy")
	addRoot := func() {
		b.Click("Add to Allowed roots")
		b.Enter("An entry of Allowed roots", "/srv/c ")
	}
	addRoot()
	f.host("config", "set", "autonomy.allowed_roots", `["/srv/a", "/srv/z"]`)
	d.awaitConfig("/srv/z")
	b.Click("Save")
	b.Click("Load it")
	addRoot()
	b.saves()
	b.fileHas("config.toml", `\[./srv/a., ./srv/z., ./srv/c.\]`)

	b.Click("General")
	b.Enter("Default provider", "ollama")
	b.Click("Save")
	b.Sees("api_key is removed")
	b.Click("Cancel")
	b.Click("Discard")

	b.visit("schedules")
	b.Click("Edit briefing")
	b.Enter("Time zone", " ")
	b.saves()
	f.matches(f.host("cron", "list", "--json"), "Europe/Lisbon")
	b.Click("Edit briefing")
	b.Enter("Prompt", "A long new prompt")
	b.pressEscape()
	b.Click("Discard")
	b.counts("dialog", 0)

	b.visit("environment")
	b.Click("Add a variable")
	b.Enter("Name", "TOKEN")
	b.Enter("Value", "the-second")
	b.Click("Save")
	b.Sees("There is a variable TOKEN already")
	b.Click("Cancel")
	b.counts("dialog", 0)

	b.visit("prompts?name=SOUL.md")
	b.Enter("SOUL.md", "Be kind.\nBe brief.\n")
	f.host("gateway", "revoke", f.matches(f.host("gateway", "clients"), `\b[0-9a-f]{12}\b`)[0])
	b.Enter("Pairing code or token", d.gatewayToken())
	b.Click("Sign in")
	b.saves()
	b.fileHas("workspace/SOUL.md", "^Be kind.\r\nBe brief.\r\n$")

	b.Until(`return location.href = args[0]`, f.matches(f.host("--agent-id", "work", "console", "--print"), `http://\S+`)[0])
	b.Until(`return named('select', 'Agent')?.value === 'work'`)
	b.Sees("What can I do for you?")
	d.kill()
	b.Click("Sign out")
	b.Sees("the token wasn't revoked")
	b.Until(`return Object.keys(localStorage).every((key) => !key.endsWith(':token'))`)
}
