package e2e

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/reef/reef/host/internal/journal"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/plugintest/modelserver"
)

func TestConsoleChats(t *testing.T) {
	f := newFixture(t, "", says("Hello, **Ann**.\n\n```sh\nls -l\n```"))
	b := f.daemon().console("")
	b.say("Hi there")
	b.Until(`return document.querySelector('.assistant strong')?.textContent === 'Ann' && named('button', 'Copy the code') && named('button', 'Copy the reply')`)

	// A question outlasts a reload, and hides no character.
	f.model.Add(calls("shell", "command", "touch made # \u202ex"), says("Made it."))
	b.say("Make a file")
	b.Sees("touch made # U+202Ex")
	b.Do(chromedp.Reload())
	b.counts(".approval", 1)
	b.counts(".bubble", 2)
	f.has("made", false)
	b.Click("Allow once")
	b.Sees("Made it.")
	f.has("made", true)
	b.counts(`.tool [aria-label=Done]`, 1)

	// So does a reply that is under way.
	f.model.Add(modelserver.Reply{Text: "One *moment*", Hang: true})
	b.say("Think hard")
	b.Sees("One moment")
	b.Do(chromedp.Reload())
	b.Sees("One moment")
	b.counts(".bubble", 3)
	b.Click("Stop")
	b.Sees("Stopped.")

	var picture bytes.Buffer
	f.must(png.Encode(&picture, image.NewGray(image.Rect(0, 0, 8, 8))))
	files := []string{filepath.Join(f.home, "my notes.txt"), filepath.Join(f.home, "dot.png")}
	f.write(files[0], "buy oats")
	f.write(files[1], picture.String())
	f.model.Add(says("Got both."))
	b.Do(chromedp.SetUploadFiles("input[type=file]", files, chromedp.NodeReady))
	b.Sees("my notes.txt")
	b.say("")
	b.Sees("Got both.")
	b.counts(".user img", 1)
	b.counts(".user .chip", 2)
	saved, err := os.ReadFile(filepath.Join(f.workspace, f.matches(f.lastMessage(), `Attached: (.*notes\.txt)`)[1]))
	f.must(err)
	f.matches(string(saved), "^buy oats$")

	b.Click("Rename")
	b.Enter("Title", "Errands")
	b.Click("Rename")
	b.Until(`return named('a', 'Errands')`)
	b.Enter("Search conversations", "no such words")
	b.Sees("No conversation has those words")
	b.Enter("Search conversations", "hard")
	b.Until(`return named('a', 'Errands')`)
	b.Click("Delete")
	b.counts("dialog", 1)
	b.Click("Delete")
	b.Sees("What can I do for you?")
	f.matches(f.host("sessions", "list", "--json"), `^\[\]`)
}

func TestConsoleOutlastsItsDaemon(t *testing.T) {
	f := newFixture(t, "", modelserver.Reply{Text: "Half of an", Hang: true}, says("A whole answer."))
	d := f.daemon()
	b := d.console("net::ERR_")
	b.say("Think hard")
	b.Sees("Half of an")
	d.kill()
	b.Sees("Reef can't be reached")
	b.say("Still there?")
	b.Until(`return named('textarea', 'Message').value === 'Still there?' && count('.transcript .notice') === 1`)

	f.launch("daemon", "--port", f.matches(d.URL, `\d+$`)[0])
	b.Sees("A whole answer.")
	b.SeesNo("Half of an")
	b.counts(".bubble", 1)
}

func TestConsoleKeepsHostileTextAsText(t *testing.T) {
	foreign := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("the page fetched %s", r.URL) }))
	t.Cleanup(foreign.Close)
	tags := fmt.Sprintf(`<img src="%s/a" onerror="window.owned=1"><script>window.owned=1</script>`, foreign.URL)
	reply := fmt.Sprintf("%s\n\n![secret](%s/b) [run](javascript:window.owned=1)\n\n%s deep\n\nThe end.", tags, foreign.URL, strings.Repeat("> - ", 5000))
	f := newFixture(t, "", calls("file_read", "path", tags), says(reply))
	b := f.daemon().console("")
	b.say(tags)
	b.Until(`return named('button', 'Copy the reply')`)
	b.Sees("run (javascript:window.owned=1)")
	b.Until(`return ['.bubble', '.assistant', '.tool'].every((part) => document.querySelector(part).textContent.includes(args[0]))`, tags)
	b.counts("main img, main script", 0)
	f.matches(b.Until(`return [...document.querySelectorAll('.transcript a')].map((a) => a.textContent + ' ' + a.href + ' ' + a.rel)`),
		`^\[("http\S+ http\S+ noopener noreferrer",)?"secret http\S+/b noopener noreferrer"\]$`)
	b.visit("audit")
	b.Until(`return !window.owned && count('main img, main script') === 0`)

	// A reply that trickles in is parsed a few times over, and not once for each piece, even if it is one long block.
	long := strings.Repeat("A paragraph of the *answer*.\n\n", 200) + "```\n" + strings.Repeat("one line of code\n", 2500) + "the last line"
	b.Until(`
		const plain = fetch;
		window.parsed = 0;
		window.fetch = (url, init) => (url === 'markdown' && (parsed += init.body.length), plain(url, init));
		return import('./kit/markdown.js').then(async ({StreamedMarkdown}) => {
			const reply = new StreamedMarkdown();
			document.querySelector('main').replaceChildren(reply.element);
			for (const piece of args[0].match(/[^]{1,1201}/g)) {
				reply.write(piece);
				await new Promise((next) => setTimeout(next, 70));
			}
		})`, long)
	b.Until(`return document.querySelector('main pre')?.textContent === args[0].split('\x60\n')[1]`, long)
	b.counts("main em", 200)
	b.Until(`return parsed < 8 * args[0]`, len(long))
}

func TestConsoleWatchesOtherChannels(t *testing.T) {
	c := newChatFixture(t, "", "", calls("shell", "command", "touch made"), says("Done, from afar."))
	store := journal.New(filepath.Join(c.home, ".reef", "journal.db"))
	c.must(store.Update(func(tx *journal.Tx) error {
		err := tx.CreateConversation("long one")
		for n := int64(1); n <= 150 && err == nil; n++ {
			_, err = tx.Append("long one", journal.Entry{Seq: n, Message: &reefv1.Message{Role: reefv1.Role_ROLE_USER, Text: fmt.Sprintf("line %d.", n)}})
		}
		return err
	}))
	c.must(store.Close())
	b := c.daemon().console("")

	b.Click("line 1.")
	b.Sees("line 150.")
	b.counts(".bubble", 60)
	b.Click("Show earlier messages")
	b.counts(".bubble", 120)
	b.Click("Show earlier messages")
	b.Until(`return [...document.querySelectorAll('.bubble')].map((e) => parseInt(e.textContent.slice(5))).join() === Array.from({length: 150}, (_, i) => i + 1).join()`)

	c.telegram.Say(theOwner, "Make a file")
	b.Click("Make a file")
	b.counts(".transcript .approval", 1)
	b.counts("textarea", 0)
	b.visit("spend")
	b.Click("Review")
	b.Sees("touch made")
	b.Click("Allow once")
	c.telegram.AwaitText(theOwner, "Done, from afar.")
	b.SeesNo("for your approval")
	b.visit("chat?name=telegram:101")
	b.Sees("Done, from afar.")
}
