package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/reef/reef/host/internal/sandbox"
	"github.com/reef/reef/internal/testkit"
)

// The test binary is also tailscale: it passes its arguments to the socket that the first names, and prints what it is told.
func init() {
	if filepath.Base(os.Args[0]) != "tailscale" {
		return
	}
	conn, err := net.Dial("unix", strings.TrimPrefix(os.Args[1], "--socket="))
	if err == nil {
		fmt.Fprintln(conn, os.Args[2:])
		_, err = io.Copy(os.Stdout, conn)
	}
	fmt.Fprintln(os.Stderr, err)
	os.Exit(1)
}

func TestATunnelFollowsTheGatewayAndEndsWithTheHost(t *testing.T) {
	s := newFixture(t, `gateway.port = 0
		envs.OTHER = 'other-0123456789'
		tunnel.provider = 'cloudflare'
		tunnel.cloudflare.token = 'token-0123456789'`).standIns()
	s.add("cloudflared", `
		[ "$TUNNEL_TOKEN$OTHER" = token-0123456789 ] || exit 3
		for last; do :; done
		read -r line <`+strconv.Quote(filepath.Join(s.home, ".reef", "config.toml"))+` && echo exposed >"$HOME/exposed"
		printf '%s\n' 'INF Updated to new configuration config="{\"ingress\":[{\"hostname\":\"p'${last##*:}'.example\",\"service\":\"'$last'\"}]}"' >&2
		echo "INF Registered tunnel connection $TUNNEL_TOKEN" >&2
		read -r forever`)
	d := s.start(s.command("daemon", "--log-level", "debug"))
	port := d.logs(`Running gateway http://127.0.0.1:(\d+)`)[1]
	d.logs(`Running tunnel https://p` + port + `\.example\n`)
	s.matches(s.host("status"), `https://p`+port+`\.example`)

	request, err := http.NewRequest(http.MethodGet, "http://127.0.0.1:"+port+"/health", nil)
	s.must(err)
	request.Host = "p" + port + ".example"
	response, err := http.DefaultClient.Do(request)
	s.must(err)
	defer response.Body.Close()
	s.matches(response.Status, "200")

	s.host("config", "set", "gateway.host", "127.0.0.2")
	port = d.logs(`Running gateway http://127.0.0.2:(\d+)`)[1]
	d.logs(`(?s)127.0.0.2.*Running tunnel https://p` + port)

	family, programs := descendants(strconv.Itoa(d.cmd.Process.Pid)), 0
	for _, pid := range family {
		argv, _ := os.ReadFile("/proc/" + pid + "/cmdline")
		if programs += strings.Count(string(argv), "/cloudflared"); strings.Contains(string(argv)+d.log(), "token-0123456789") {
			t.Errorf("the token is in the log, or in %q", argv)
		}
	}
	d.kill()
	if programs != 1 || !testkit.Eventually(func() bool { return !slices.ContainsFunc(family, alive) }) {
		t.Errorf("%d programs ran, and these are left: %v", programs, slices.DeleteFunc(family, func(pid string) bool { return !alive(pid) }))
	}
	_, unconfined := sandbox.Mechanism()
	if _, err := os.Stat(filepath.Join(s.home, ".reef/servers/tunnel.cloudflare/work/exposed")); err == nil && unconfined == nil {
		t.Error("the program could read the config")
	}
}

func TestTailscaleReachesItsDaemonWhileTheTunnelIsWanted(t *testing.T) {
	dir, err := os.MkdirTemp("", "reef") // A test's own folder is often too long for a socket's path.
	s := newFixture(t, fmt.Sprintf("gateway.port = 0\ntunnel.provider = 'tailscale'\ntunnel.tailscale.socket = '%s/link/ts'", dir)).standIns()
	s.must(err)
	defer os.RemoveAll(dir)
	s.must(os.Symlink(".", dir+"/link")) // As /var/run is one.
	tailscaled, err := net.ListenUnix("unix", &net.UnixAddr{Name: dir + "/ts"})
	s.must(err)
	defer tailscaled.Close()
	s.must(tailscaled.SetDeadline(time.Now().Add(patience)))
	self, err := os.Executable()
	s.must(err)
	s.must(os.Mkdir(s.dir, 0o700))
	s.must(os.Symlink(self, filepath.Join(s.dir, "tailscale")))

	d := s.start(s.command("daemon"))
	session, err := tailscaled.Accept()
	s.must(err)
	defer session.Close()
	s.must(session.SetDeadline(time.Now().Add(patience)))
	args, _ := bufio.NewReader(session).ReadString('\n')
	s.matches(args, `^\[serve `+d.logs(`Running gateway (\S+)`)[1]+`]`)
	fmt.Fprint(session, "Available within your tailnet:\n\nhttps://pi.tail1.ts.net/\n")
	d.logs(`Running tunnel https://pi.tail1.ts.net\n`)

	s.host("config", "set", "gateway.require_pairing", "false")
	_, err = io.ReadAll(session)
	s.must(err)
	d.logs(`part=tunnel cause="without pairing`)
}

func TestATunnelThatCannotOpenSaysWhy(t *testing.T) {
	s := newFixture(t, "gateway.port = 0\ntunnel.provider = 'ngork'\ntunnel.ngrok.auth_token = 'token-0123456789'").standIns()
	const unknown = `tunnel.provider is \\?"ngork\\?", which is no usable tunnel; set it to one of cloudflare, custom, ngrok, tailscale, none`
	s.matches(s.host("config", "validate"), unknown)
	d := s.start(s.command("daemon"))
	d.logs(`part=tunnel cause="` + unknown)

	s.host("config", "set", "tunnel.provider", "ngrok")
	d.logs(`there is no program ngrok; install`)
	s.add("dig-tunnel", `echo "refused $KEY" >&2; exit 4`)
	s.host("config", "set", "tunnel.custom.env.KEY", "key-0123456789")
	s.host("config", "set", "tunnel.custom.start_command", "dig-tunnel {port}")
	s.host("config", "set", "tunnel.provider", "custom")
	d.logs(`dig-tunnel: it exited with status 4. It said: refused \[masked secret]`)
}
