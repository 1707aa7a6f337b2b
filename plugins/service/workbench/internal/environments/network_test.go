package environments_test

import (
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/service/workbench/internal/bench"
	"github.com/reef/reef/plugins/service/workbench/internal/benchtest"
	"github.com/reef/reef/plugins/service/workbench/internal/benchtest/podman"
)

func TestAccountsAreOnNetworksOfTheirOwn(t *testing.T) {
	flags := podman.Need(t)
	if os.Getuid() != 0 {
		t.Skip("only Podman as root has a bridge")
	}
	podman.UseInternalNetworks(t)
	s := benchtest.Start(t, flags)
	engine := func(args string) string {
		t.Helper()
		out, err := exec.Command("podman", strings.Fields(args)...).CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %s", args, out)
		}
		return strings.TrimSpace(string(out))
	}
	ann, bob := placeOf(t, s, s.Ann), placeOf(t, s, s.Bob)
	address := podman.Shell(t, ann, `echo hello >index.html; httpd -p 8080 -h ~; ip -4 -o address show eth0 | awk '{print $4}' | cut -d/ -f1`)
	fetch := "timeout 3 wget -Y off -qO- http://" + address + ":8080/ 2>/dev/null || echo refused"
	testkit.Equal(t, podman.Shell(t, ann, fetch), "hello")
	testkit.Equal(t, podman.Shell(t, bob, "ls /sys/class/net | xargs;"+fetch), "eth0 lo\nrefused")

	const list = "network ls --quiet --filter name=reef-workbench-202"
	network := engine(list)
	testkit.Equal(t, engine("network inspect --format {{.Options.isolate}}/{{.Internal}} "+network), "true/true")
	if err := all(s).Remove(t.Context(), "reef-bob-202", true, false); err != nil {
		t.Fatal(err)
	}
	testkit.Equal(t, engine(list), "")

	engine("network create " + network)
	if answer := s.Bob.Do(http.MethodPost, "/api/sessions", bench.Session{Kind: bench.Terminal, Runtime: "shell"}); !strings.Contains(answer.Body, "reach each other") {
		t.Errorf("on a network that isn't isolated: %s", answer.Body)
	}
	engine("network rm " + network)
	if err := all(s).Remove(t.Context(), "reef-ann-101", true, false); err != nil {
		t.Fatal(err)
	}
}
