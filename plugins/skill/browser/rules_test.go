package main

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/sdk/plugintest"
)

func TestEveryRequestOfAPageIsJudged(t *testing.T) {
	f := browser(t, nil)
	tcp, err := net.Listen("tcp", "127.0.0.1:0")
	udp, err2 := net.ListenPacket("udp", "127.0.0.1:0")
	if err = errors.Join(err, err2); err != nil {
		t.Fatal(err)
	}
	defer tcp.Close()
	defer udp.Close()
	var reached atomic.Bool
	go func() { _, err := tcp.Accept(); reached.CompareAndSwap(false, err == nil) }()
	go func() { _, _, err := udp.ReadFrom(make([]byte, 1)); reached.CompareAndSwap(false, err == nil) }()
	file := program(t, t.TempDir(), "private.txt", "PRIVATE")

	f.host.set(&f.host.stopped, "other.test")
	f.site("shop.test", map[string]string{"/away": "Location: https://redirect.test/", "/": fmt.Sprintf(`<link rel=prefetch href="https://prefetch.test/">
<img src="http://image.test/"><img src="https://other.test/"><img src="http://%[1]s/"><img src=/away>
<iframe title=Ad src="https://frame.test/"></iframe><iframe src="file://%[3]s"></iframe><a href="file://%[3]s">File</a><a href="chrome://version">Version</a><a href=/away>Away</a>
<script>
const worker = new Worker(URL.createObjectURL(new Blob(["fetch('https://worker.test/').catch(() => postMessage(1))"])))
const peer = new RTCPeerConnection({iceServers: [{urls: ["stun:%[2]s", "turn:%[1]s?transport=tcp"], username: "a", credential: "b"}]})
peer.createDataChannel(""); peer.setLocalDescription()
Promise.all([r => worker.onmessage = r, r => new WebSocket("wss://socket.test/").onerror = r, r => setTimeout(r, 1000)].map(f => new Promise(f))).then(() => fetch("/tried"))
</script>`, tcp.Addr(), udp.LocalAddr(), file)})

	said := f.do("open", "url", "https://shop.test/")
	said.text += f.until("/tried").text
	said.has(`image.test.* \(it is not in browser.allowed_domains`, "frame.test", "prefetch.test", "redirect.test", "worker.test", "socket.test",
		`127.0.0.1 \(it is a private address`, `other.test \(the emergency stop`)
	f.do("snapshot").has(`iframe "Ad"\n \(blocked`).lacks("PRIVATE")
	f.do("click", "selector", "text=File").has("https://shop.test/")
	f.do("click", "selector", "text=Version").lacks("chrome:")
	f.do("open", "url", "https://shop.test/away").has("failed: the page didn't load", "Not reached: .*redirect.test")
	f.do("get_text").has("failed: ")
	for _, address := range []string{"file://" + file, "chrome://version", "view-source:https://shop.test/", "https://elsewhere.test/", "https://other.test/"} {
		f.do("open", "url", address).has("failed: .*(http or https|allowed_domains|emergency stop)")
	}
	if asked := slices.Compact(f.web.Asked()); reached.Load() || !slices.Equal(asked, []string{"shop.test:443"}) {
		t.Errorf("a private address was reached: %t; connections went to %v", reached.Load(), asked)
	}
}

func TestNothingGetsOutBetweenCalls(t *testing.T) {
	f := browser(t, args{"allowed_domains": []string{"*"}})
	var messages atomic.Int32
	f.web.Serve("other.test", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		socket, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: true})
		for err == nil {
			if _, _, err = socket.Read(t.Context()); err == nil {
				messages.Add(1)
			}
		}
	}))
	f.site("shop.test", map[string]string{"/": `<input name=email autocomplete=email><input type=password>Live<script>
const socket = new WebSocket("wss://other.test/"); let n = 0
socket.onopen = () => setInterval(() => { socket.send("x"); new Image().src = "/tick" + ++n }, 50)</script>`})
	f.do("open", "url", "https://shop.test/").has().lacks("Not reached")
	f.until("/tick2").lacks("Not reached")
	count := func() int {
		time.Sleep(500 * time.Millisecond) // What was let through arrives, and the page tries for more.
		return int(messages.Load()) + strings.Count(f.requests.String(), "/tick")
	}
	if before, after := count(), count(); after != before {
		t.Errorf("%d requests got out between calls", after-before)
	}
	f.until("/tick20").lacks("Not reached")

	before := count()
	f.host.set(&f.host.stopped, ".test")
	f.do("get_text").has("failed: the emergency stop").lacks("Live")
	if after := count(); after != before {
		t.Errorf("%d requests got out after the stop", after-before)
	}
	f.host.mu.Lock()
	defer f.host.mu.Unlock()
	if own := slices.DeleteFunc(f.host.cleared, func(url string) bool { return strings.Contains(url, ".test") }); len(own) > 0 {
		t.Errorf("Chromium made requests of its own: %v", own)
	}
}

func TestWhatWasLoadedBeforeAStopIsntShown(t *testing.T) {
	f := browser(t, nil)
	f.site("other.test", map[string]string{"/": "<title>Balance</title>Balance"})
	f.site("shop.test", map[string]string{"/": `Shop<iframe src="https://other.test/"></iframe><iframe src="http://ads.test/"></iframe>`})
	f.do("open", "url", "https://other.test/").has()
	f.do("open", "url", "https://shop.test/", "new_tab", true).has()
	f.do("screenshot").has()
	f.do("get_text").has("Balance")
	f.host.set(&f.host.stopped, "other.test")
	f.do("get_text", "offset", 1).has("failed: the emergency stop")
	f.do("screenshot").has("failed: .*emergency stop")
	f.do("tabs").has("1: can't be shown", "2: .*shop.test").lacks("Balance")
}

func TestAgentBrowserActsOnlyOnWhatIsNamed(t *testing.T) {
	testkit.Program(t, agentProgram)
	f := browser(t, args{"backend": "agent_browser"})
	f.site("shop.test", map[string]string{"/": `<title>Till</title><form method=post action=/order><input id=q name=q maxlength=5></form><input id=off disabled>`})
	f.do("open", "url", "http://shop.test/").has()
	f.do("fill", "selector", "#q", "value", "1234567890").has("something else, of 5 characters")
	f.do("fill", "selector", "#q", "value", "abc").has().lacks("something else")
	f.do("press", "selector", "#off", "key", "Enter").has("failed: .*no key was pressed")
	f.requested().lacks("/order")
	f.do("press", "selector", f.do("snapshot").ref("textbox"), "key", "Enter").has()
	f.until("/order q=abc")
	f.host.set(&f.host.stopped, "shop.test")
	f.do("tabs").has("can't be shown").lacks("order")
	f.do("back").has("failed: ").lacks("Till")
}

func TestPeopleAndConversationsAreKeptApart(t *testing.T) {
	f := browser(t, nil)
	f.site("shop.test", map[string]string{"/": "COOKIES", "/in": "Set-Cookie: __Host-id=7; Secure; HttpOnly; Path=/", "/out": "Set-Cookie: __Host-id=; Secure; Path=/; Max-Age=0"})
	cookies := func(f *fixture, want string) {
		t.Helper()
		f.do("open", "url", "https://shop.test/").has()
		f.do("get_text").has(`^cookies\[` + want + `\]$`)
	}
	f.do("open", "url", "https://shop.test/in").has()
	second := f.as("owner", "second")
	second.do("get_url").has("failed: no page")
	cookies(second, "__Host-id=7")
	cookies(f.as("member", "chat"), "")
	f.do("tabs").has(`^1: \S+ https://shop.test/in \(current\)$`)
	second.do("close").has()
	second.do("get_url").has("failed: no page")
	f.do("get_url").has("/in$")

	killed := f.process
	f.process = plugintest.Start(t, f.options) // A second host, while the first has the profile.
	cookies(f, "__Host-id=7")
	f.do("open", "url", "https://shop.test/out").has()
	killed.Kill()
	f.process.Kill()
	f.process = plugintest.Start(t, f.options)
	cookies(f, "")
}

func TestBadRequestsAreRefusedBeforeABrowserStarts(t *testing.T) {
	f := start(t, "browser", args{"backend": ""})
	f.host.set(&f.host.path, os.DevNull)
	f.do("open").has("failed: action open needs url")
	f.do("fill", "selector", "input").has("failed: action fill needs value")
	f.do("wait", "ms", 61_000).has("failed: .*at most 60000")
	f.do("click", "selector", "a", "find_action", "text").has("failed: find_action is for action find")
	f.do("open", "url", "https://shop.test/").has("failed: no browser can be started .agent-browser: it isn't installed; Chromium: it isn't installed")
	program(t, f.host.dir, "chromium", "echo no display >&2; exit 3")
	f.host.set(&f.host.path, f.host.dir)
	f.do("open", "url", "https://shop.test/").has(`failed: .*didn't start: exit status 3 \(no display\)`)
}
