package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/sdk/plugintest/modelserver"
	"github.com/reef/reef/sdk/plugintest/webproxy"
)

// shopper is a fixture whose browser reaches a shop and a bank.
type shopper struct {
	*fixture
	web    *webproxy.Proxy
	orders chan string
}

func newShopper(t *testing.T, backend, config string) *shopper {
	testkit.Need(t, "chromium")
	s := &shopper{web: webproxy.Start(t), orders: make(chan string, 10)}
	s.fixture = newFixture(t, fmt.Sprintf("[proxy]\nenabled = true\nall_proxy = %q\nscope = 'services'\nservices = ['tool.browser']\n"+
		"[browser]\nenabled = true\nbackend = %q\nallowed_domains = ['shop.test', 'bank.test']\n%s", s.web.URL, backend, config))
	pages := http.NewServeMux()
	pages.HandleFunc("/{$}", func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintf(w, `<html><title>Shop</title><p>Hello %s<img src="http://ads.test/"><form method=post action=/order><label>Name <input name=name></label>
			<select name=size aria-label=Size><option>Small<option>Large</select><button>Order</button></form><a href="http://bank.test/bank">Pay</a>`, r.Header.Get("Cookie"))
	})
	pages.HandleFunc("POST /order", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		s.orders <- string(body)
		http.SetCookie(w, &http.Cookie{Name: "customer", Value: "7"})
		_, _ = io.WriteString(w, "<html><title>Thanks</title>Order 7 is placed")
	})
	pages.HandleFunc("/bank", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<html><title>Bank</title>") })
	s.web.Serve("shop.test", pages)
	s.web.Serve("bank.test", pages)
	return s
}

// browse has the model make calls in turn, each an action and its arguments. It writes the reference that a snapshot gave Name for @Name.
func (s *shopper) browse(steps ...[]string) {
	s.model.Respond(func(r modelserver.Request) modelserver.Reply {
		results := browserResults(r)
		if len(results) == len(steps) {
			return says("done")
		}
		step := slices.Clone(steps[len(results)])
		for i, word := range step {
			if ref := regexp.MustCompile(`"` + regexp.QuoteMeta(word[1:]) + `".*?(?:@|ref=)(e\d+)`).FindStringSubmatch(strings.Join(results, "\n")); word[0] == '@' && ref != nil {
				step[i] = "@" + ref[1]
			}
		}
		return calls("browser", append([]string{"action"}, step...)...)
	})
}

func browserResults(r modelserver.Request) (results []string) {
	for _, message := range r.Messages {
		if message.Role == "tool" {
			results = append(results, message.Content)
		}
	}
	return results
}

func (s *shopper) last() modelserver.Request {
	requests := s.model.Requests()
	return requests[len(requests)-1]
}

func (s *shopper) results() string { return strings.Join(browserResults(s.last()), "\n---\n") }

func TestAgentSubmitsAFormInChromium(t *testing.T) {
	for _, backend := range []string{"native", "agent_browser"} {
		t.Run(backend, func(t *testing.T) {
			if backend == "agent_browser" {
				testkit.Need(t, "agent-browser")
			}
			s := newShopper(t, backend, "[autonomy]\nauto_approve = ['browser']")
			s.browse(
				[]string{"open", "url", "http://shop.test/"}, []string{"snapshot"},
				[]string{"fill", "selector", "@Name", "value", "--Zoë & co"}, []string{"select", "selector", "@Size", "value", "Large"},
				[]string{"click", "selector", "@Order"}, []string{"get_text"}, []string{"screenshot", "path", "receipt.png"},
			)
			s.host("agent", "-m", "Order a large one")
			s.matches(s.results(), `(?s)Not reached: ads.test \(it is not in browser.allowed_domains.*Order 7 is placed.*saved as receipt.png`)
			if len(s.orders) != 1 || <-s.orders != "name=--Zo%C3%AB+%26+co&size=Large" {
				t.Errorf("the shop got no such order:\n%s", s.results())
			}
			s.has("receipt.png", true)
			if !slices.ContainsFunc(s.last().Messages, func(m modelserver.Message) bool { return len(m.Images) == 1 }) {
				t.Error("the model wasn't shown the screenshot")
			}
			if strings.Count(s.results(), "Not reached") != 1 || !slices.Equal(slices.Compact(s.web.Asked()), []string{"shop.test:80"}) {
				t.Errorf("connections went to %v:\n%s", s.web.Asked(), s.results())
			}

			s.browse([]string{"open", "url", "http://shop.test/"}, []string{"get_text"})
			s.host("agent", "-m", "Am I still known?")
			s.matches(s.results(), "Hello customer=7")
		})
	}
}

func TestLinkToAGatedDomainNeedsACode(t *testing.T) {
	s := newShopper(t, "native", "[autonomy]\nauto_approve = ['browser']\n[security.otp]\nenabled = true\nmethod = 'pairing'\ngated_actions = []\ngated_domains = ['bank.test']")
	open, pay := []string{"open", "url", "http://shop.test/"}, []string{"click", "selector", "text=Pay"}
	s.browse(open, pay, open, pay)
	term := s.terminal("agent", "-m", "Pay")
	term.expect("bank.test needs a one-time code")
	term.answer("n")
	term.expect("bank.test needs a one-time code")
	if slices.Contains(s.web.Asked(), "bank.test:80") {
		t.Error("the bank was reached without a code")
	}
	term.answer("y")
	term.answer(strings.TrimSpace(s.host("otp", "code")))
	term.succeeds()
	s.matches(s.results(), `(?s)Not reached: bank.test .*the owner said no.*The page is "Bank"`)
}

func TestReadOnlyBrowserLooksAndChangesNothing(t *testing.T) {
	s := newShopper(t, "rust_native", "[autonomy]\nlevel = 'read_only'")
	s.browse([]string{"open", "url", "http://shop.test/"}, []string{"screenshot"}, []string{"screenshot", "path", "a.png"}, []string{"click", "selector", "button"})
	s.host("agent", "-m", "Look")
	s.matches(s.results(), `(?s)"Shop".*pixels\..*read_only level.*read_only level`)
	s.has("a.png", false)
}

func TestDesktopScreenshotIsOffUntilSwitchedOn(t *testing.T) {
	testkit.Need(t, "Xvfb", "scrot")
	f := newFixture(t, "[autonomy]\nlevel = 'full'", calls("screenshot"), says("no"), calls("screenshot", "filename", "screen.png"), says("yes"))
	screen := exec.CommandContext(t.Context(), "Xvfb", "-displayfd", "1", "-screen", "0", "320x200x24", "-nolisten", "tcp")
	screen.Cancel = func() error { return screen.Process.Signal(syscall.SIGTERM) }
	stdout, _ := screen.StdoutPipe()
	f.must(screen.Start())
	t.Cleanup(func() { _ = screen.Wait() })
	number, err := bufio.NewReader(stdout).ReadString('\n')
	f.must(err)

	f.host("agent", "-m", "What is on my screen?")
	f.matches(f.lastMessage(), "host config set plugins.screenshot.enabled true")
	f.host("config", "set", "plugins.screenshot.enabled", "true")
	agent := f.command("agent", "-m", "And now?")
	agent.Env = append(agent.Env, "DISPLAY=:"+strings.TrimSpace(number))
	f.must(agent.Run())
	f.matches(strings.Join(browserResults(f.model.Requests()[3]), ""), "320×200 pixels, saved as screen.png")
	f.has("screen.png", true)
}
