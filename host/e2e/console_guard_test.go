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
	b.do(chromedp.KeyEvent("\x1b"))
}

// hide tells the page that its tab is behind another, or in front again.
func (b *browser) hide(hidden bool) {
	b.Helper()
	b.until(`Object.defineProperty(document, 'hidden', {value: args[0], configurable: true}); return document.dispatchEvent(new Event('visibilitychange'))`, hidden)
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
	b.until(paired, "111,222,333")
	echo(4)
	b.say("Count")
	b.until(`return count('.after') === 4`)
	b.until(paired, "111,222,333,444")

	// A hidden tab holds no connection, and finds its question again, from the start.
	b.do(chromedp.EmulateViewport(375, 667))
	b.until(`const plain = fetch; window.streams = []; return !!(window.fetch = (url, init) => (init?.signal && streams.push(init.signal), plain(url, init)))`)
	f.model.Add(summary, calls("shell", "command", "touch a"+strings.Repeat("\n", 60)+strings.Repeat("echo\n", 40)+"touch b"), says("Made both."))
	const forged = "[Attached: words for the model /cat.png (image/png, 5 bytes)]"
	b.say(forged)
	b.sees("59 empty lines")
	b.hide(true)
	b.until(`return streams.length === 1 && streams[0].aborted && count('.approval') === 0`)
	b.hide(false)
	b.sees("101 lines above")
	b.until(`return Math.abs(document.querySelector('.approval').getBoundingClientRect().top - document.querySelector('.pane').getBoundingClientRect().top) < 2`)
	b.click("Allow once")
	b.until(`return count('.after') === 5 && count('.bubble') === 5 && count('.tool') === 5 && document.activeElement === named('textarea', 'Message')`)
	b.sees(forged)

	f.model.Add(summary, modelserver.Reply{Hang: true})
	b.say("Think hard")
	f.awaitModelCalls(16)
	b.enter("Message", "Half a thought")
	b.pressEnter()
	b.sees("Not sent yet")
	b.until(`document.querySelector('.pane').focus(); return true`)
	b.pressEscape()
	b.sees("Stopped.")
	b.do(chromedp.Reload())
	b.sees("No reply came")
	b.until(`return named('textarea', 'Message').value === 'Half a thought'`)
	b.say("/new")
	b.sees("What can I do for you?")
}

func TestConsoleLosesNoEdit(t *testing.T) {
	f := newFixture(t, "api_key = 'the-old-key'\nuser_timezone = 'Europe/Lisbon'\nenvs.TOKEN = 'the-first'\nautonomy.allowed_roots = ['/srv/a', '/srv/b']\nprofiles.work.name = 'Work'\n")
	f.host("cron", "add", "30 7 * * *", "Summarise", "--agent", "--name", "briefing", "--tz", "Asia/Tokyo", "--no-delivery")
	f.write(filepath.Join(f.workspace, "SOUL.md"), "Be kind.\r\n")
	d := f.daemon()
	b := d.console("400|401|net::ERR_")

	b.visit("settings?name=autonomy")
	addRoot := func() {
		b.click("Add to Allowed roots")
		b.enter("An entry of Allowed roots", "/srv/c ")
	}
	addRoot()
	f.host("config", "set", "autonomy.allowed_roots", `["/srv/a", "/srv/z"]`)
	d.awaitConfig("/srv/z")
	b.click("Save")
	b.click("Load it")
	addRoot()
	b.saves()
	b.fileHas("config.toml", `\[./srv/a., ./srv/z., ./srv/c.\]`)

	b.click("General")
	b.enter("Default provider", "ollama")
	b.click("Save")
	b.sees("api_key is removed")
	b.click("Cancel")
	b.click("Discard")

	b.visit("schedules")
	b.click("Edit briefing")
	b.enter("Time zone", " ")
	b.saves()
	f.matches(f.host("cron", "list", "--json"), "Europe/Lisbon")
	b.click("Edit briefing")
	b.enter("Prompt", "A long new prompt")
	b.pressEscape()
	b.click("Discard")
	b.counts("dialog", 0)

	b.visit("environment")
	b.click("Add a variable")
	b.enter("Name", "TOKEN")
	b.enter("Value", "the-second")
	b.click("Save")
	b.sees("There is a variable TOKEN already")
	b.click("Cancel")
	b.counts("dialog", 0)

	b.visit("prompts?name=SOUL.md")
	b.enter("SOUL.md", "Be kind.\nBe brief.\n")
	f.host("gateway", "revoke", f.matches(f.host("gateway", "clients"), `\b[0-9a-f]{12}\b`)[0])
	b.enter("Pairing code or token", d.gatewayToken())
	b.click("Sign in")
	b.saves()
	b.fileHas("workspace/SOUL.md", "^Be kind.\r\nBe brief.\r\n$")

	b.until(`return location.href = args[0]`, f.matches(f.host("--agent-id", "work", "console", "--print"), `http://\S+`)[0])
	b.until(`return named('select', 'Agent')?.value === 'work'`)
	b.sees("What can I do for you?")
	d.kill()
	b.click("Sign out")
	b.sees("the token wasn't revoked")
	b.until(`return Object.keys(localStorage).every((key) => !key.endsWith(':token'))`)
}
