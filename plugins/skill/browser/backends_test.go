package main

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"syscall"
	"testing"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/sdk/plugintest"
)

func blank(width, height int) []byte {
	var data bytes.Buffer
	_ = png.Encode(&data, image.NewGray(image.Rect(0, 0, width, height)))
	return data.Bytes()
}

func TestWebDriverStartsABrowserThatKeepsTheRules(t *testing.T) {
	driver := exec.CommandContext(t.Context(), testkit.Program(t, "chromedriver"), "--port=0")
	driver.Env, driver.SysProcAttr = []string{"PATH=" + os.Getenv("PATH")}, &syscall.SysProcAttr{Setpgid: true}
	driver.Cancel = func() error { return syscall.Kill(-driver.Process.Pid, syscall.SIGKILL) }
	stdout, _ := driver.StdoutPipe()
	if err := driver.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = driver.Wait() })
	var port []string
	for lines := bufio.NewScanner(stdout); port == nil && lines.Scan(); {
		port = regexp.MustCompile(`successfully on port (\d+)`).FindStringSubmatch(lines.Text())
	}
	f := browser(t, args{"backend": "rust_native", "native_webdriver_url": "http://127.0.0.1:" + port[1]})
	f.site("shop.test", map[string]string{"/": `<img src="http://ads.test/"><form action=/done><input name=q></form>`})
	f.do("open", "url", "http://shop.test/").has("Not reached: ads.test")
	f.do("type", "selector", f.do("snapshot").ref("textbox"), "text", "tea\n").has(`/done\?q=tea`)
}

func TestWebDriverMustBeLocal(t *testing.T) {
	start(t, "browser", args{"native_webdriver_url": "http://grid.test:4444"}).do("open", "url", "http://shop.test/").has("failed: .*must be on this machine")
}

func TestComputerUse(t *testing.T) {
	seen := &requests{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		seen.Lock()
		seen.log = append(seen.log, r.Header.Get("Authorization")+" "+string(body))
		seen.Unlock()
		switch action := regexp.MustCompile(`"action":"(\w+)"`).FindSubmatch(body); string(action[1]) {
		case "screen_capture":
			_, _ = fmt.Fprintf(w, `{"data":{"png":%q}}`, base64.StdEncoding.EncodeToString(blank(4, 3)))
		case "key_press":
			_, _ = io.WriteString(w, `{"success":false,"error":"that window isn't allowed"}`)
		case "key_type":
			<-r.Context().Done()
		default:
			_, _ = io.WriteString(w, "moved")
		}
	}))
	t.Cleanup(server.Close)
	f := start(t, "browser", args{"backend": "auto", "computer_use": args{
		"endpoint": server.URL, "api_key": "key", "timeout_ms": 2000, "window_allowlist": []string{"Firefox"}, "max_coordinate_x": 100, "max_coordinate_y": 50,
	}})
	f.host.set(&f.host.path, os.DevNull)
	f.do("mouse_click", "x", 101, "y", 0).has("failed: x is past .*max_coordinate_x")
	f.do("mouse_drag", "from_x", 0, "from_y", 0, "to_x", 1, "to_y", 51).has("failed: to_y is past .*max_coordinate_y")
	f.do("mouse_move", "x", -1, "y", 0).has("failed: x can't be negative")
	f.do("mouse_move", "x", 1).has("failed: .*needs x, y")
	f.do("click", "selector", "a", "url", "https://elsewhere.test/").has("failed: .*allowed_domains")
	f.as("member", "chat").do("screen_capture").has("failed: .*only the owner")
	for _, action := range looks() {
		f.do(action, "url", "https://shop.test/", "selector", "a").has("failed: .*nothing only reads")
	}
	f.do("desktop", "desktop_action", "close", "find_action", "text").has("failed: find_action is for")
	output{tb: t, text: seen.String()}.has("^$")

	dir := t.TempDir()
	f.do("mouse_click", "x", 100, "y", 0).has("^moved$")
	f.do("screen_capture", "path", plugintest.Path(dir, "a.png")).has("4×3 pixels, saved as a.png")
	output{tb: t, text: seen.String()}.lacks("a.png").has(`^Bearer key {"action":"mouse_click",.*"params":{"x":100,"y":0},` +
		`"policy":{"allowed_domains":\["shop.test","other.test"\],"max_coordinate_x":100,"max_coordinate_y":50,"window_allowlist":\["Firefox"\]}}`)
	f.do("desktop", "desktop_action", "open", "url", "https://shop.test/").has("^moved$")
	output{tb: t, text: seen.String()}.has(`"action":"open",.*"params":{"url":"https://shop.test/"}`)
	f.do("key_press", "key", "a").has("failed: .*that window isn't allowed")
	f.do("key_type", "text", "a").has("failed: .*timeout_ms")
}

func TestComputerUseEndpointIsGuarded(t *testing.T) {
	for want, settings := range map[string]args{
		"needs allow_remote_endpoint": {"endpoint": "https://desk.test/"},
		"must be https":               {"endpoint": "http://desk.test/", "allow_remote_endpoint": true},
		"http or https URL":           {"endpoint": "desk"},
	} {
		t.Run(want, func(t *testing.T) {
			start(t, "browser", args{"backend": "computer_use", "computer_use": settings}).do("screen_capture").has("failed: .*" + want)
		})
	}
}

func TestLinkIsOpenedOnTheDesktop(t *testing.T) {
	f := start(t, "browser", nil)
	open := func(f *fixture, url string) output { return f.outcome(f.call("browser_open", args{"url": url})) }
	f.host.set(&f.host.path, f.host.dir)
	open(f, "https://shop.test/").has("failed: .*none is installed")
	log := filepath.Join(f.host.dir, "log")
	program(t, f.host.dir, "gdbus", "exit 1")
	for _, name := range []string{"xdg-open", "open"} {
		program(t, f.host.dir, name, `printf '%s\n' "$@" >>`+log)
	}
	open(f, "http://shop.test/").has("failed: only an https")
	open(f, "https://elsewhere.test/").has("failed: .*allowed_domains")
	open(f.as("member", "chat"), "https://shop.test/").has("failed: only the owner")
	open(f, "https://SHOP.test/?a=$(b)&c").has("was asked to open")
	if opened, _ := os.ReadFile(log); string(opened) != "https://shop.test/?a=$(b)&c\n" {
		t.Errorf("it opened %q", opened)
	}
}

// camera has a stand-in take a picture of that size.
func camera(tb testing.TB, width, height int) *fixture {
	f := start(tb, "screenshot", nil)
	screen := filepath.Join(f.host.dir, "screen")
	if err := os.WriteFile(screen, blank(width, height), 0o600); err != nil {
		tb.Fatal(err)
	}
	program(tb, f.host.dir, "grim", "exit 1")
	for _, name := range []string{"scrot", "screencapture"} {
		program(tb, f.host.dir, name, `for last; do :; done; /bin/cp `+screen+` "$last"`)
	}
	f.host.set(&f.host.path, f.host.dir)
	return f
}

func TestScreenIsCaptured(t *testing.T) {
	f, dir := camera(t, 40, 30), t.TempDir()
	take := func(f *fixture, arguments args) output { return f.outcome(f.call("screenshot", arguments)) }
	shot := take(f, args{"filename": plugintest.Path(dir, "s.png")}).has("40×30 pixels, saved as s.png")
	if saved, _ := os.ReadFile(filepath.Join(dir, "s.png")); len(shot.images) != 1 || !bytes.Equal(saved, shot.images[0].GetData()) {
		t.Error("what it saved isn't what it showed")
	}
	take(f, args{"region": "30, 0, 20, 5"}).has("10×5 pixels")
	take(f, args{"region": "50,0,20,5"}).has("failed: .*off the screen")
	take(f, args{"region": "top"}).has("failed: region must be")
	take(f.as("member", "chat"), args{}).has("failed: only the owner")
}

func BenchmarkScreenshot(b *testing.B) {
	for _, size := range [][2]int{{960, 540}, {3840, 2160}} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for f := camera(b, size[0], size[1]); b.Loop(); {
				f.outcome(f.call("screenshot", args{"region": "1,1,9000,9000"})).has()
			}
		})
	}
}
