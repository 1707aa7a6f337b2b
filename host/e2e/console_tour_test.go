package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/reef/reef/host/internal/journal"
)

const tourReply = "You're **€38 under budget**, even with the boat trip.\n\n" +
	"| Item | Planned | Spent |\n|---|--:|--:|\n| Guesthouse, 3 nights | €270 | €255 |\n| Trains | €90 | €74 |\n| Food and the boat | €240 | €233 |\n\n" +
	"The March bookings in `trip/drafts` are no longer needed."

const tourEnd = "The drafts are gone. Two things are still open:\n\n- Rui owes you **€46** for the train to Sintra.\n- The guesthouse's deposit is due back on Friday.\n\n" +
	"Shall I remind you on Friday evening to check for it?"

// livedIn is a home that has been used for a month.
func livedIn(t *testing.T) *daemon {
	c := newChatFixture(t, `observability.runtime_trace_mode = 'rolling'
cost.enabled = true
envs = {GITHUB_TOKEN = 'a-made-up-token', WEATHER_API_KEY = 'a-made-up-key'}
model_routes = [{hint = 'fast', provider = 'ollama', model = 'qwen3:4b'}]
profiles.work = {name = 'Work', description = 'Keeps the meeting notes, and drafts the weekly report.'}`, "")
	c.write(filepath.Join(c.workspace, "trip", "costs.csv"), "item,planned,spent\nguesthouse,270,255\ntrains,90,74\nfood,240,233\n")
	c.write(filepath.Join(c.workspace, "SOUL.md"), "# Soul\n\nYou are Ann's assistant. Be brief, warm and exact.\n\n- Say so when you are unsure.\n- Ask before you spend money or write to anyone.\n")
	for name, about := range map[string]string{"weekly-review": "Goes through the week's notes, and lists what is still open.", "recipes": "Plans dinners from what is in the pantry list."} {
		c.write(filepath.Join(c.workspace, "skills", name, "SKILL.md"), fmt.Sprintf("---\nname: %s\ndescription: %s\n---\nDo that.\n", name, about))
	}
	c.write(filepath.Join(c.workspace, "trip", "drafts", "march.txt"), "cancelled\n")
	c.spendForAMonth()
	d := c.daemon()
	c.host("cron", "add", "30 7 * * mon-fri", "Summarise today's calendar and my open notes", "--agent", "--name", "Morning briefing")
	c.host("cron", "add-every", "6h", "git -C notes status --short", "--name", "Check the notes")
	c.host("cron", "once", "26h", "Call the bank about the card", "--remind")
	c.model.Add(calls("memory_store", "key", "diet", "content", "Ann is vegetarian, and allergic to walnuts."), says("Noted."),
		calls("shell", "command", "sudo apt upgrade"), says("I may not do that."), says("Try Alfama."))
	c.ask(theOwner, "Remember that I'm vegetarian", "Noted.")
	c.host("agent", "-m", "Update this laptop's packages")
	c.host("agent", "-m", "Where should we eat on Friday night?")
	return d
}

func (f *fixture) spendForAMonth() {
	store := journal.New(filepath.Join(f.home, ".reef", "journal.db"))
	f.must(store.Update(func(tx *journal.Tx) (err error) {
		for n := int64(0); n < 60 && err == nil; n++ {
			calls := 4 + n*n%23
			err = tx.AddSpend(journal.Spend{
				Day: time.Now().UTC().AddDate(0, 0, -int(n/2)).Format(time.DateOnly), Model: []string{"custom/large", "custom/small"}[n%2],
				Conversation: []string{"telegram:101", "weekly-review", "briefing"}[n%3],
				Calls:        calls, Input: calls * 9000, Cached: calls * 6500, Output: calls * 420, Cost: journal.Micros(calls * (31_000 - n%2*24_000)),
			})
		}
		return err
	}))
	f.must(store.Close())
}

// inspect checks what is shown at a phone's width. With REEF_SCREENSHOTS=DIR it also saves it, wide and narrow, light and dark.
func (b *browser) inspect(name string) {
	b.Helper()
	b.counts(".skeleton", 0)
	b.screenshots(name + "-wide")
	b.Do(chromedp.EmulateViewport(375, 760))
	if faults := b.Until(`
		const controls = [...scope.querySelectorAll('button, a, input, select, textarea')].filter((e) => e.checkVisibility());
		const panes = [document.documentElement, ...document.querySelectorAll('main, .pane, dialog .body')];
		return innerWidth === 375 && [
			...panes.filter((e) => e.scrollWidth > e.clientWidth).map((e) => 'too wide: ' + e.cloneNode().outerHTML),
			...controls.filter((e) => !nameOf(e).trim()).map((e) => 'no name: ' + e.outerHTML),
			...[...document.querySelectorAll('.notice.bad')].map((e) => e.textContent)]`); faults != "[]" {
		b.Errorf("%s: %s", name, faults)
	}
	b.screenshots(name + "-narrow")
	b.Do(chromedp.EmulateViewport(1280, 860))
}

func (b *browser) screenshots(name string) {
	dir := os.Getenv("REEF_SCREENSHOTS")
	if dir == "" {
		return
	}
	for _, theme := range []string{"dark", "light"} {
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: theme}}})
		b.must(err)
		picture, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
		b.must(err)
		b.write(filepath.Join(dir, name+"-"+theme+".png"), string(picture))
	}
}

func TestConsoleTour(t *testing.T) {
	d := livedIn(t)
	b := d.console("401")
	b.Sees("What can you do?")
	b.inspect("welcome")

	tidies := calls("shell", "command", "rm -r trip/drafts")
	tidies.Text = tourReply
	d.model.Add(calls("file_read", "path", "trip/costs.csv"), tidies, says(tourEnd))
	b.say("How did the Lisbon trip compare with our budget? Tidy up the folder too.")
	b.Until(`return count('.markdown table') && named('button', 'Deny') && !named('button', 'Review') && named('button', 'Rename')`)
	b.inspect("approval")
	b.Click("Always allow")
	b.Until(`return named('button', 'Copy the reply') && !named('button', 'Review')`)
	b.counts(".conversations .spinner", 0)
	b.inspect("chat")

	var pages []string
	d.must(json.Unmarshal([]byte(b.Until(`return [...document.querySelectorAll('.menu a')].map((a) => a.hash.slice(2))`)), &pages))
	dialogs := map[string]string{"schedules": "Edit Morning briefing", "models": "Change provider", "channels": "Settings", "plugins": "shell", "traces": "Turn", "audit": "shell"}
	for _, page := range append(pages[1:], "settings?name=autonomy", "settings?name=security") {
		b.visit(page)
		b.inspect(strings.Replace(page, "?name=", "-", 1))
		if opener, ok := dialogs[page]; ok {
			b.Click(opener)
			b.counts("dialog", 1)
			b.inspect(page + "-dialog")
			b.pressEscape()
			b.counts("dialog", 0)
		}
	}

	b.Click("Dark theme")
	b.Do(chromedp.Reload())
	b.Until(`return getComputedStyle(document.documentElement).colorScheme === 'dark'`)
	b.Click("System theme")
	b.Do(chromedp.EmulateViewport(375, 760))
	b.Click("Menu")
	b.screenshots("menu-narrow")
	b.Click("Chat")
	b.Click("Conversations")
	b.screenshots("conversations-narrow")
	b.Click("Where should we eat on Friday night?")
	b.Sees("Try Alfama.")
	b.Click("Menu")
	b.Click("Sign out")
	b.Sees("Sign in to Reef")
	b.Do(chromedp.EmulateViewport(1280, 860))
	b.inspect("signin")
}
