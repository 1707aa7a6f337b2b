package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/sdk/plugintest/modelserver"
)

const fullAutonomy = "gateway.port = 0\nautonomy = {level = 'full', max_actions_per_hour = 100}\n"

// buildUno leaves the firmware and the simulator in a folder.
var buildUno = sync.OnceValues(func() (string, error) {
	dir := filepath.Join(filepath.Dir(extras), "firmware")
	if out, err := exec.Command("make", "-s", "-C", "../../examples/firmware", "BUILD="+dir, "uno", "simulator").CombinedOutput(); err != nil {
		return "", fmt.Errorf("building the firmware: %w\n%s", err, out)
	}
	return dir, nil
})

// uno is Reef's firmware on a simulated Arduino. Its log has what the chip's own registers say of the pins.
type uno struct {
	*daemon
	port  string
	input io.WriteCloser
}

func (f *fixture) plugInUno(name string) *uno {
	f.Helper()
	testkit.Need(f, "avr-gcc")
	if _, err := os.Stat("/usr/include/simavr"); err != nil {
		testkit.Unavailable(f, "it needs gcc-avr, avr-libc, libsimavr-dev and libelf-dev")
	}
	dir, err := buildUno()
	f.must(err)
	u := &uno{daemon: &daemon{fixture: f}, port: filepath.Join(f.home, name)}
	u.cmd = exec.Command(filepath.Join(dir, "simulator"), filepath.Join(dir, "uno.elf"), u.port)
	u.cmd.Stdout, u.cmd.Stderr = u.daemon, u.daemon
	u.input, err = u.cmd.StdinPipe()
	f.must(err)
	f.must(u.cmd.Start())
	f.Cleanup(u.unplug)
	u.logs("ready")
	return u
}

func (u *uno) unplug() { _, _ = u.input.Close(), u.cmd.Wait() }

// toolSays has the agent make one call in a new conversation, and gives what the model is told.
func (f *fixture) toolSays(call modelserver.Reply, flags ...string) string {
	f.Helper()
	f.model.Add(call, says("Done."))
	f.host(append([]string{"agent", "-m", "go"}, flags...)...)
	return f.lastMessage()
}

func callsWithJSON(tool, arguments string) modelserver.Reply {
	return modelserver.Reply{Calls: []modelserver.Call{{Name: tool, Arguments: json.RawMessage(arguments)}}}
}

func TestTheAgentSetsAndReadsPinsOfASimulatedUno(t *testing.T) {
	f := newFixture(t, fullAutonomy+"[peripherals]\ndatasheet_dir = 'docs/sheets' # Mine.\n")
	board := f.plugInUno("port")
	f.write(filepath.Join(f.workspace, "docs/sheets/arduino-uno.md"), "## Pin Aliases\n\n| alias | pin |\n|--|--|\n| red_led | 13 |\n| green_led | D12 |\n")
	f.write(filepath.Join(f.workspace, "docs/sheets/esp32.md"), "## Pin Aliases\nred_led: 2\n")
	f.matches(f.host("hardware", "introspect", board.port), `Pins: \[2 3 .* 19\]\nLED: pin 13`)
	f.host("peripheral", "add", "arduino-uno", board.port)

	f.matches(f.toolSays(calls("gpio_write", "pin", "the red LED", "value", "1")), `^pin 13 \(red_led\) of arduino-uno is set to 1$`)
	board.logs(`ready\npin 13 = 1\n$`)
	f.matches(f.toolSays(callsWithJSON("gpio_read", `{"pin":13}`)), `^pin 13 of arduino-uno is 1$`)
	f.toolSays(callsWithJSON("gpio_write", `{"pin":13,"value":0,"board":"arduino-uno"}`))
	board.logs(`ready\npin 13 = 1\npin 13 = 0\n$`)

	f.matches(f.toolSays(calls("gpio_read", "pin", "D7")), `is 0$`)
	_, err := io.WriteString(board.input, "pin 7 = 1\n")
	f.must(err)
	board.logs(`input 7 = 1`)
	f.matches(f.toolSays(calls("gpio_read", "pin", "D7")), `is 1$`)

	f.matches(f.toolSays(calls("gpio_write", "pin", "LED", "value", "1")), `could mean several pins.*red_led = 13.*green_led = D12`)
	f.matches(f.toolSays(calls("gpio_write", "pin", "1", "value", "1")), `wasn't set: it refused gpio_write: no such pin`)
	f.matches(f.toolSays(calls("hardware_datasheet", "query", "green light")), `Pin names: green_led = D12`)
	board.logs(`pin 13 = 0\ninput 7 = 1\n$`)

	f.host("peripheral", "add", "esp32", "/dev/null", "--name", "shed")
	f.matches(f.toolSays(calls("hardware_datasheet", "query", "red LED", "board", "shed")), `Pin names: red_led = 2 \(esp32.md\)\n`)
}

func TestTheFirmwareIgnoresDamagedRequests(t *testing.T) {
	f := newFixture(t, "")
	board := f.plugInUno("port")
	f.host("hardware", "introspect", board.port) // It makes the terminal raw.
	port, err := os.OpenFile(board.port, os.O_RDWR|syscall.O_NOCTTY, 0)
	f.must(err)
	defer port.Close()
	replies, write := bufio.NewReader(port), `{"id":"7","cmd":"gpio_write","args":`
	for request, want := range map[string]string{
		write + `{"pin":1` + write + `{"pin":13,"value":1}}`:                    "damaged",
		write + "{\"pin\":1\x003,\"value\":1}}":                                 "damaged",
		write + `{"pin":13,"value":1}`:                                          "damaged",
		write + `{"pin":13,"value":1}}` + strings.Repeat(" ", 200):              "too long",
		write + `{"pin":269,"value":1}}`:                                        "no such pin",
		write + `{"pin":13.5,"value":1}}`:                                       "no such pin",
		write + `{"pin":13}}`:                                                   "0 or 1",
		`{"id":"7","cmd":"gpio_writ","args":{}}`:                                "unknown command",
		`{  "args" : { "pin" : 5 } , "cmd" : "gpio_read" , "id" : 7 , "x":"}"}`: `"ok":true,"result":"0"`,
	} {
		_, err := port.WriteString(request + "\r\n")
		f.must(err)
		reply, err := replies.ReadString('\n')
		f.must(err)
		f.matches(reply, `^\{"id":"7",.*`+want)
	}
	board.logs(`ready\n$`)
}

func TestWritingAPinIsASideEffect(t *testing.T) {
	f := newFixture(t, "")
	board := f.plugInUno("port")
	write, flag := calls("gpio_write", "pin", "13", "value", "1"), "--peripheral=arduino-uno:"+board.port
	f.matches(f.toolSays(write, flag), `^Refused`)
	f.host("config", "set", "autonomy.level", "read_only")
	f.matches(f.toolSays(write, flag), `read_only level changes nothing`)
	f.matches(f.toolSays(calls("gpio_read", "pin", "13"), flag), `is 0$`)
	f.host("config", "set", "autonomy.level", "full")
	f.host("estop", "--level", "tool-freeze", "--tool", "gpio_write")
	f.matches(f.toolSays(write, flag), `emergency stop has frozen gpio_write`)
	board.logs(`ready\n$`)
	f.matches(f.host("audit", "--json"), `board=arduino-uno pin=13 value=1`)
}

func TestAnUnpluggedBoardComesBackByItself(t *testing.T) {
	f := newFixture(t, fullAutonomy)
	left, right := f.plugInUno("left"), f.plugInUno("right")
	f.host("peripheral", "add", "arduino-uno", left.port, "--name", "left")
	f.host("peripheral", "add", "arduino-uno", right.port, "--name", "right")
	f.daemon()
	write := calls("gpio_write", "board", "right", "pin", "9", "value", "1")

	f.matches(f.toolSays(calls("gpio_write", "pin", "9", "value", "1")), `needs the argument board to be one of: left, right`)
	f.matches(f.toolSays(write), `pin 9 of right is set to 1`)
	if requests := f.model.Requests(); strings.Count(string(requests[len(requests)-1].Body), `"enum":["left","right"]`) != 1 {
		t.Errorf("gpio_write isn't offered once, for both boards:\n%s", requests[len(requests)-1].Body)
	}
	right.unplug()
	f.matches(f.toolSays(write), `wasn't set: nothing is plugged in at .*right`)
	f.matches(f.host("peripheral", "list"), `left .* on\nright .* unplugged`)
	for range 2 { // The second time, no call sees it missing.
		right.unplug()
		right = f.plugInUno("right")
		f.matches(f.toolSays(write), `pin 9 of right is set to 1`)
		right.logs(`ready\npin 9 = 1\n$`)
	}
	left.logs(`ready\n$`)

	out, _ := f.command("hardware", "introspect", right.port).CombinedOutput()
	f.matches(string(out), `in use by another program`)
	f.host("peripheral", "remove", "right")
	if !testkit.Eventually(func() bool { return f.command("hardware", "introspect", right.port).Run() == nil }) {
		t.Error("the daemon keeps the port of a board that was removed")
	}
}

func TestWithoutABoardItsToolsAreOff(t *testing.T) {
	f := newFixture(t, "")
	f.matches(f.toolSays(calls("tool_search", "query", "gpio_write")), "^gpio_write is switched off; the owner can run `host peripheral add BOARD PATH`$")
	if first := string(f.model.Requests()[0].Body); strings.Contains(first, "gpio") || strings.Contains(first, "hardware") {
		t.Errorf("the prompt names a board's tools:\n%s", first)
	}
	for flag, want := range map[string]string{"uno": "absolute path", ":/dev/x": "lacks its type"} {
		out, _ := f.command("agent", "-m", "hi", "--peripheral", flag).CombinedOutput()
		f.matches(string(out), want)
	}
	f.host("peripheral", "add", "uno", filepath.Join(f.home, ".reef", "config.toml"))
	f.matches(f.toolSays(calls("gpio_read", "pin", "2")), `is not a serial port`)
	f.host("config", "set", "peripherals.enabled", "false")
	f.matches(f.toolSays(calls("gpio_read", "pin", "2")), "`host config set peripherals.enabled true`")
}

func TestABoardBehindAWebSocket(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		conn, err := websocket.Accept(w, r, nil)
		for err == nil && r.FormValue("token") == "sesame-1234" {
			var request struct{ ID, Cmd string }
			if wsjson.Read(r.Context(), conn, &request) != nil || request.Cmd == "gpio_write" {
				_ = conn.CloseNow()
				return
			}
			err = wsjson.Write(r.Context(), conn, map[string]any{"id": request.ID, "ok": true, "result": "1"})
		}
	}))
	t.Cleanup(server.Close)
	f := newFixture(t, fullAutonomy)
	f.host("peripheral", "add", "esp32", "ws"+strings.TrimPrefix(server.URL, "http")+"?token=sesame-1234")
	f.host("peripheral", "add", "other", "/dev/absent") // The first entry is written again, and must keep its token.
	f.matches(f.toolSays(calls("gpio_read", "board", "esp32", "pin", "GPIO4")), `^pin 4 of esp32 is 1$`)
	f.matches(f.toolSays(calls("gpio_write", "board", "esp32", "pin", "4", "value", "1")), `whether pin 4 of esp32 was set is unknown`)
	f.host("peripheral", "remove", "other")
	out, _ := f.command("peripheral", "add", "twin", "ws"+strings.TrimPrefix(server.URL, "http")+"?token=sesame-1234").CombinedOutput()
	f.matches(string(out), `has the device of esp32`)
	written, err := os.ReadFile(filepath.Join(f.home, ".reef", "config.toml"))
	f.must(err)
	f.matches(string(written), `\n\[peripherals\]\nenabled = true\n\n\[\[peripherals.boards\]\]\nboard = 'esp32'\npath = '\S+'\s*$`)
	if list := f.host("peripheral", "list"); strings.Contains(list, "sesame") {
		t.Errorf("the list shows the token:\n%s", list)
	}
	f.host("estop", "--level", "network-kill")
	f.matches(f.toolSays(calls("gpio_read", "board", "esp32", "pin", "4")), `has cut the network`)
	f.host("peripheral", "remove", "esp32")
	f.matches(f.host("peripheral", "list"), `No board is configured`)
}
