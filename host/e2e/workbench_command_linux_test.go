package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"github.com/reef/reef/internal/testkit"
)

const workbenchSecret = "client-secret-0123456789"

// workbenchOwner has a config that names a GitHub of its own, where every browser is signed in as ann.
func workbenchOwner(t *testing.T, config string) *standIns {
	github := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch r.URL.Path {
		case "/login/oauth/authorize":
			http.Redirect(w, r, r.FormValue("redirect_uri")+"?code=c&state="+r.FormValue("state"), http.StatusFound)
		case "/login/oauth/access_token":
			if r.FormValue("client_secret") == workbenchSecret {
				fmt.Fprint(w, `{"access_token":"t"}`)
			}
		case "/api/v3/user", "/api/v3/users/ann":
			fmt.Fprint(w, `{"id":101,"login":"ann"}`)
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(github.Close)
	return newFixture(t, fmt.Sprintf("[workbench]\nport = 0\nbind = '127.0.0.1'\ngithub_url = %q\n%s", github.URL, config)).standIns()
}

const workbenchApp = "github_client_id = 'app'\ngithub_client_secret = '" + workbenchSecret + "'\nallowed_github_ids = [101, 202]\n"

// signInToWorkbench gives a browser, and the workbench's address.
func (s *standIns) signInToWorkbench(d *daemon) (*http.Client, string) {
	address := d.logs(`\n(https://localhost:\d+)\n`)[1]
	return s.signInAt(address), address
}

func (s *standIns) signInAt(address string) *http.Client {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(s.read(filepath.Join(s.home, ".reef", "workbench", "tls", "ca.crt"))))
	jar, _ := cookiejar.New(nil)
	browser := &http.Client{Jar: jar, Timeout: patience, Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: true}}
	response, err := browser.Get(address + "/auth/github/login?next=/api/auth/me")
	s.must(err)
	defer response.Body.Close()
	me, _ := io.ReadAll(response.Body)
	s.matches(string(me), `"login":"ann"`)
	return browser
}

func TestTheWorkbenchFollowsItsAllowListAndItsLease(t *testing.T) {
	s := workbenchOwner(t, workbenchApp)
	d := s.start(s.command("workbench"))
	browser, address := s.signInToWorkbench(d)
	s.run(false, "data_dir_in_use", "workbench")
	s.run(true, `Saved \d+ files`, "workbench", "backup", "b.tar.gz")

	events, err := browser.Get(address + "/api/events")
	s.must(err)
	defer events.Body.Close()
	s.run(true, `ann +has the id 101.\n202\n$`, "workbench", "deny", "ann")
	_, err = io.ReadAll(events.Body)
	s.must(err)
	d.logs(`left the allow-list.* id=101`)

	s.must(os.RemoveAll(filepath.Join(s.home, ".reef", "workbench", ".cc-web-server.lease")))
	s.matches(fmt.Sprint(d.wait(), d.log()), `(?s)^exit status 70.*lease on the data directory is lost`)
	s.run(true, `Restored \d+ files`, "workbench", "restore", "b.tar.gz", "--data-dir", "other")
	s.run(true, `^202\n$`, "workbench", "allow")

	config := filepath.Join(s.home, ".reef", "config.toml")
	s.must(os.RemoveAll(filepath.Dir(config)))
	s.write(config, "workbench.usage_window_hours = 2\n")
	s.run(true, `Restored \d+ files`, "workbench", "restore", "b.tar.gz")
	s.matches(s.read(config), `(?s)usage_window_hours = 2.*github_client_secret = .enc2:.*github_url = .http://127.0.0.1:`)
	s.signInToWorkbench(s.start(s.command("workbench", "--port=0")))
}

func TestAWorkbenchWithoutSignInSaysWhatToDoAndEndsWithItsHost(t *testing.T) {
	s := workbenchOwner(t, "github_app_token = '${HIDDEN}'")
	s.run(false, "reads the variable HIDDEN", "workbench", "allow")
	s.run(true, "^0\n$", "config", "get", "workbench.port") // As in one of its terminals.
	s.env = []string{"HIDDEN=" + workbenchSecret}
	s.run(false, "--setup needs a terminal.*GITHUB_OAUTH_CLIENT_ID", "workbench", "--setup")
	d := s.start(s.command("workbench"))
	d.logs(`(?s)listens on 127.0.0.1:.*Nobody can sign in yet.*/auth/github/callback.*GITHUB_OAUTH_CLIENT_SECRET`)
	d.kill() // It returns once the workbench has let go of the log.
	d.logs("the host that started the workbench has ended")
}

func TestTheWorkbenchsWizardInstallsAServiceWithNoSecretInIt(t *testing.T) {
	s := workbenchOwner(t, "").systemd()
	term := &terminal{fixture: s.fixture, cmd: s.command("workbench", "--claude-alias", "${Mine}")}
	var err error
	term.tty, err = pty.StartWithSize(term.cmd, &pty.Winsize{Rows: 40, Cols: 200})
	s.must(err)
	s.Cleanup(func() { _, _ = term.cmd.Wait(), term.tty.Close() })
	go func() { _, _ = term.tty.WriteTo(term) }()
	for _, exchange := range [][2]string{
		{"Public base URL", "\r"},
		{"(?s)/auth/github/callback.*client ID", "app\r"},
		{"client secret", " " + workbenchSecret + "\r"},
		{"Who may sign in", "\r"},
		{"lets nobody in", "ann, 202\r"},
		{"(?s)has the id 101.*App token", "\r"},
		{"start coding tasks", "\r"},
		{"How should it run", "j\r"},
		{"Working folder", "\r"},
		{"to everyone who may sign in", "\r"},
	} {
		term.expect(exchange[0])
		term.send(exchange[1])
	}
	unit := s.read(term.expect(`running, from (.*/reef-workbench\.service)`)[1])
	term.succeeds()
	config := s.read(filepath.Join(s.home, ".reef", "config.toml"))
	s.matches(unit, `(?s)ExecStart="[^"]*/host" "workbench" "--config-dir" "[^"]*"\n.*Type=exec.*Delegate=yes`)
	s.matches(config, `github_client_secret = .enc2:`)
	s.matches(s.host("config", "get", "workbench.aliases.claude"), `^"?\$\{Mine\}`)
	if strings.Contains(unit+config+string(term.shown()), workbenchSecret) || strings.Contains(unit, "NoNewPrivileges") || strings.Contains(config, "[coding]") {
		t.Errorf("the secret is shown, the unit is too strict, or tasks are on:\n%s\n%s", unit, config)
	}
	s.run(true, "is not installed", "service", "status")
	s.run(true, "--user-unit=reef-workbench.service", "service", "logs", "--for", "workbench")

	s.fixture.dir = "/"
	d := s.start(s.command("workbench")) // As systemd would.
	s.signInToWorkbench(d)
	s.must(d.cmd.Process.Signal(syscall.SIGTERM))
	s.matches(fmt.Sprint(d.wait()), "exit status "+s.matches(unit, `SuccessExitStatus=(\d+)`)[1])
	s.run(true, "is not installed", "workbench", "service", "uninstall")
}

func (t *terminal) shown() []byte {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.output[:len(t.output):len(t.output)]
}

func TestTheWorkbenchOpensNgrokThroughTheTunnelPlugin(t *testing.T) {
	s := workbenchOwner(t, workbenchApp+"[tunnel.ngrok]\nauth_token = 'the-gateways-0123456789'")
	s.add("ngrok", `
		[ -e "$HOME/tried" ] || { : >"$HOME/tried"; echo "no luck with $NGROK_AUTHTOKEN"; exit 1; }
		[ "$NGROK_AUTHTOKEN$REEF_WORKBENCH_NGROK_AUTH_TOKEN" = its-own-0123456789 ] || exit 3
		for last; do :; done
		echo '{"msg":"started tunnel","url":"'${last#--url=}/$2'"}'
		read -r forever`)
	s.env = []string{"REEF_WORKBENCH_NGROK_AUTH_TOKEN=its-own-0123456789"}
	d := s.start(s.command("workbench", "--ngrok-domain", "bench.ngrok.example", "--allowed-github-ids", "101,202"))
	port := d.logs(`listens on 127.0.0.1:(\d+).*\nhttps://bench.ngrok.example\n`)[1]
	s.run(false, "the running workbench has its allow-list from a flag", "workbench", "deny", "202", "--ngrok-domain", "bench.ngrok.example")
	d.logs(`(?s)the tunnel is closed.*no luck with \[masked secret\].*the tunnel is open" url=https://bench.ngrok.example/https://127.0.0.1:` + port)
}

func TestTheWorkbenchOpensABrowserAndLogsRequestsAsTold(t *testing.T) {
	s := workbenchOwner(t, workbenchApp)
	for _, flags := range [][]string{{"--no-open", "--dev"}, nil} {
		opened := filepath.Join(s.home, "opened"+strings.Join(flags, ""))
		s.add("browser", `echo "$1" >`+opened)
		term := &terminal{fixture: s.fixture, cmd: s.command(append([]string{"workbench"}, flags...)...)}
		term.cmd.Env = append(term.cmd.Env, "BROWSER=browser")
		var err error
		term.tty, err = pty.Start(term.cmd)
		s.must(err)
		go func() { _, _ = term.tty.WriteTo(term) }()
		address := term.expect(`Open it at:\s+(https://localhost:\d+)\s`)[1]
		s.signInAt(address)
		if flags == nil && !testkit.Eventually(func() bool { seen, _ := os.ReadFile(opened); return string(seen) == address+"\n" }) {
			t.Error("no browser was opened")
		} else if flags != nil {
			term.expect("served")
		}
		s.must(term.cmd.Process.Signal(syscall.SIGTERM))
		_, _ = term.cmd.Wait(), term.tty.Close()
		if _, err := os.Stat(opened); (err == nil) != (flags == nil) || flags == nil && strings.Contains(string(term.shown()), "served") {
			t.Errorf("with %q, the browser's trace is %v, and the log:\n%s", flags, err, term.shown())
		}
	}
}
