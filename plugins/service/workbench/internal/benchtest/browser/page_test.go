package browser_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/service/workbench/internal/benchtest"
	"github.com/reef/reef/plugins/service/workbench/internal/benchtest/browser"
)

// TestMain gives the terminals a shell that every machine has.
func TestMain(m *testing.M) {
	_ = os.Setenv("SHELL", "bash")
	m.Run()
}

// visit is one person's time on the page. Its steps share a browser, which is slow to start.
type visit struct {
	*testing.T
	*browser.Browser
	server *benchtest.Server
	dir    string
}

func TestPage(t *testing.T) {
	t.Parallel()
	s := benchtest.Start(t)
	v := &visit{t, browser.SignIn(t, s, s.Ann.User, "409|ERR_"), s, s.Folder("harbour")}
	v.shell(`echo 'PS1="\W \$ "' >"$HOME/.bashrc"; mkdir src docs; printf 'one\r\ntwo\r\n' >notes.txt; echo 'package main' >src/main.go
		git init -qb main; git add .; git -c user.name=ann -c user.email=ann@example.com commit -qm first`)
	v.startsAShellAndReloads()
	v.returnsToAFullScreenProgram()
	v.interruptsAFlood()
	v.pastesAnImage()
	v.editsAFile()
	v.arrangesTabs()
	v.outlastsARestart()
	v.agreesWithTheEmulator()
	v.Visit("sessions")
	v.Sees("until you delete your last session")
	v.Sees(v.dir)
	v.Shoot("sessions")
	v.Visit("settings")
	v.Choose("Font size", "16 px")
	v.Shoot("settings")
	v.Click("Sign out")
	v.Sees("Sign in with GitHub")
}

func (v *visit) shell(script string) {
	v.Helper()
	cmd := exec.CommandContext(v.Context(), "sh", "-ec", script)
	cmd.Dir, cmd.Env = v.dir, append(os.Environ(), "HOME="+v.server.Home)
	out, err := cmd.CombinedOutput()
	if err != nil {
		v.Fatalf("%s: %v\n%s", script, err, out)
	}
}

func (v *visit) awaitTerminal() {
	v.Helper()
	v.Until(`return document.activeElement.closest('.screen[data-state=open]')?.innerText.trim()`)
}

func (v *visit) run(line string) {
	v.Helper()
	v.awaitTerminal()
	v.Type(line)
	v.Press("Enter")
}

func (v *visit) startsAShellAndReloads() {
	v.Click("harbour")
	v.Sees("docs")
	v.Shoot("launcher")
	v.Click("Shell terminal")
	v.run(`kept=$((6*7)); ls --color; printf '\e[1;32m%s\e[0m 珊瑚\n' "made $kept"`)
	v.Sees("made 42 珊瑚")
	// Only the server answers, so the shell finds nothing more to read, then or after the reload.
	v.run(`printf '\e[c\e[6n\e]11;?\a'; read -rsd '\'; echo "asked $kept"`)
	v.Sees("asked 42")
	v.Shoot("terminal")
	v.Reload()
	v.Sees("made 42 珊瑚")
	v.run(`echo "still $kept"`)
	v.Sees("still 42")
}

func (v *visit) returnsToAFullScreenProgram() {
	v.run(`printf '\e[?1049h\e[?1h\e[5;9H%s' "full $kept"; read -rsn3 key; printf '\e[?1l\e[?1049l'; echo "got ${key:1}"`)
	v.Sees("full 42")
	v.Reload()
	v.Sees("        full 42")
	v.SeesNo("still 42")
	v.Resize(390, 800)
	v.Click("Up")
	v.Sees("got OA") // It is "[A" but for the mode.
	v.Resize(1280, 800)
	v.Sees("still 42")
}

func (v *visit) interruptsAFlood() {
	v.run(`yes "flood $kept"`)
	v.Sees("flood 42")
	v.Press("C")
	v.run(`seq 1200; echo "calm $kept"`)
	v.Sees("calm 42")
	v.Click("History")
	v.Until(`const box = scope.querySelector('.history'); box.scrollTop = 0; return box.textContent.includes('\n1\n2\n3\n')`)
	v.Shoot("history")
	v.Press("Escape")
	v.Until(`document.querySelector('.screen').focus(); return !count('dialog')`)
}

func (v *visit) pastesAnImage() {
	v.awaitTerminal()
	v.Type("clear; head -c 6 ")
	v.Until(`
		const clipboardData = new DataTransfer();
		clipboardData.items.add(new File(['GIF89a'], 'dot.gif', {type: 'image/gif'}));
		document.activeElement.dispatchEvent(new ClipboardEvent('paste', {clipboardData, bubbles: true, cancelable: true}));
		return true`)
	v.Until(`return shown().replaceAll('\n', '').includes('.gif')`)
	v.Type("; echo")
	v.Press("Enter")
	v.Sees("GIF89a")
}

func (v *visit) editsAFile() {
	v.Click("Files")
	v.Click("src")
	v.Sees("main.go")
	v.Shoot("files")
	v.Click("notes.txt")
	v.Enter("Text", "one\n<b>three</b>\n")
	v.Shoot("editor")
	v.Press("Escape")
	v.Sees("Discard your changes?")
	v.Click("Cancel")
	v.shell("echo more >>notes.txt")
	v.Click("Save")
	v.Click("Save anyway")
	v.Sees("Saved.")
	if saved, _ := os.ReadFile(filepath.Join(v.dir, "notes.txt")); string(saved) != "one\r\n<b>three</b>\r\n" {
		v.Errorf("it saved %q", saved)
	}
	v.Click("Close")
	v.Click("Changes")
	v.Sees("1 change on main")
	v.Click("notes.txt")
	v.Sees("+<b>three</b>")
	v.Shoot("diff")
	v.Press("Escape")
}

func (v *visit) arrangesTabs() {
	v.Click("More")
	v.Click("New shell here")
	v.Until(`return count('.tab') === 2 && count('.tab:last-child [aria-current]')`)
	v.run(`echo "second $((1+1))"`)
	v.Sees("second 2")
	v.Click("More")
	v.Click("Rename")
	v.Enter("Name", "<i>logs</i>")
	v.Click("Save")
	v.Click("More")
	v.Click("Move tab left")
	v.Click("More")
	v.Click("Side by side")
	v.Sees("GIF89a")
	v.Sees("second 2")
	v.Shoot("split")

	var tabs struct{ Order, Splits []string }
	testkit.Await(v, "the tabs were saved", func() bool {
		v.server.Ann.Call("GET", "/api/tabs", nil, &tabs)
		return len(tabs.Splits) == 2
	})
	v.server.Ann.Call("PATCH", "/api/sessions/"+tabs.Order[1], map[string]string{"name": "named elsewhere"}, nil)
	v.Sees("named elsewhere")
	if names := v.Until(`return [...document.querySelectorAll('.tab .title')].map((e) => e.textContent).join()`); !strings.Contains(names, "<i>logs</i>,named elsewhere") {
		v.Errorf("the tabs are %s", names)
	}
	v.Click("Close named elsewhere")
	v.Click("End and close")
	v.Until(`return count('.tab') === 1 && !count('dialog')`)
}

func (v *visit) outlastsARestart() {
	v.server.Restart()
	v.Sees("This terminal has ended.")
	v.Sees("second 2")
	v.Shoot("ended")
	v.Click("Relaunch")
	v.Sees("harbour")
	v.SeesNo("second 2")
	v.run(`echo "third $((1+2))"`)
	v.Sees("third 3")
}
