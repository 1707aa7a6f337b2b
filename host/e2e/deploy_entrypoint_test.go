package e2e

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/reef/reef/sdk/plugintest/modelserver"
)

const deployDir = "../../examples/deploy"

var buildDeployPrograms = sync.OnceValues(func() ([]byte, error) {
	cmd := exec.Command("go", "build", "-buildvcs=false", "-tags=grpcnotrace,goolm", "-ldflags=-s -w", "-o", extras+"-deploy/", deployDir+"/...")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	return cmd.CombinedOutput()
})

func (f *fixture) deployProgram(name string) string {
	f.Helper()
	if out, err := buildDeployPrograms(); err != nil {
		f.Fatalf("%v\n%s", err, out)
	}
	return filepath.Join(extras+"-deploy", name)
}

// entrypointArgs are those of env. Outside a container, nothing may listen on a fixed port or on all addresses.
func (f *fixture) entrypointArgs(env []string, command ...string) []string {
	args := append([]string{"REEF_GATEWAY_BIND=loopback", "OPENCLAW_GATEWAY_PORT=0", "OPENCLAW_ACP_PORT=0"}, env...)
	return append(append(args, f.deployProgram("entrypoint")), command...)
}

// enter runs one command through the entry point, with no daemon.
func (f *fixture) enter(env []string, command ...string) (string, error) {
	cmd := exec.CommandContext(f.Context(), "env", f.entrypointArgs(append(env, "REEF_ACP_ENABLED=false"), command...)...)
	cmd.Dir, cmd.Env = f.dir, environment(f.home)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func (f *fixture) redeploy(config string, env ...string) string {
	f.Helper()
	out, err := f.enter(append(env, "OPENCLAW_CONFIG_JSON="+config), "true")
	if err != nil {
		f.Fatalf("%v\n%s", err, out)
	}
	return out
}

func (f *fixture) homeFile(name string) string {
	f.Helper()
	content, err := os.ReadFile(filepath.Join(f.home, ".reef", name))
	f.must(err)
	return string(content)
}

func TestEntrypointOwnsOnlyTheKeysThatItIsGiven(t *testing.T) {
	f := newFixture(t, "")
	f.must(os.RemoveAll(filepath.Join(f.home, ".reef")))
	const kept = `"default_provider": "openai", "default_model": "deployed", "model_routes": [{"hint": "a", "provider": "openai", "model": "m"}]`
	f.redeploy(`{`+kept+`, "acp": {"trusted_peers": ["192.0.2.0/24"]}}`, "SPRITZ_REPO_DIR="+f.home)
	f.matches(f.host("config", "get", "agent.max_tool_iterations"), `^50\n`)

	for name, value := range map[string]string{"default_provider": "anthropic", "default_model": "chosen", "language": "zh", "autonomy.allowed_roots": "~/more"} {
		f.host("config", "set", name, value)
	}
	f.host("config", "set", "api_key", "for-the-other-provider")
	f.host("envs", "set", "OWN_SECRET", "of-the-owner")
	f.matches(f.redeploy(`{`+kept+`}`, "SPRITZ_REPO_DIR="+f.home), "previous provider: api_key")
	for name, want := range map[string]string{
		"default_provider": "^openai\n", "default_model": "^deployed\n", "api_key": "^\n",
		"language": "^zh\n", "envs": "OWN_SECRET", "autonomy.allowed_roots": `"~/more",\s+"` + f.home,
	} {
		f.matches(f.host("config", "get", name), want)
	}

	if strings.Contains(f.host("config", "get", "acp"), "192.0.2.0") {
		t.Error("a peer is still trusted after the deployment has dropped it")
	}

	commented := f.homeFile("config.toml") + "# A note.\n"
	f.write(filepath.Join(f.home, ".reef", "config.toml"), commented)
	f.redeploy(`{`+kept+`}`, "SPRITZ_REPO_DIR="+f.home)
	for config, want := range map[string]string{
		`{"gateway": {"auth": {"trustedProxy": {"allowUser": ["ann"]}}}}`: `refused: .*unknown key gateway.auth.trustedProxy.allowUser`,
		`{"autonomi": {"level": "read_only"}}`:                            `refused: unknown key autonomi.level; the nearest known key is autonomy.level`,
		`{"acp": {"enabeld": false}}`:                                     `refused: unknown key acp.enabeld`,
		`{"acp": {"trusted_peers": ["10.0.0.0/33"]}}`:                     `refused: acp.trusted_peers must be an IP address or a range`,
	} {
		out, err := f.enter([]string{"REEF_CONFIG_JSON=" + config}, "true")
		if f.matches(out, want); err == nil || f.homeFile("config.toml") != commented {
			t.Errorf("%s gave %v, and left:\n%s", config, err, f.homeFile("config.toml"))
		}
	}
}

func TestEntrypointTakesBackOnlyWhatItGave(t *testing.T) {
	f := newFixture(t, "")
	f.redeploy(`{"autonomy": {"max_actions_per_hour": 100}}`, "SPRITZ_REPO_DIR="+f.home, "REEF_GATEWAY_BIND=lan")
	f.matches(f.host("config", "get", "gateway.allowed_hosts"), `"\*"`)
	f.host("config", "set", "autonomy.allowed_roots", f.home+",~/more")
	f.redeploy("{}")
	f.matches(f.host("config", "get", "autonomy.max_actions_per_hour"), `^600\n`)
	f.matches(f.host("config", "get", "autonomy.allowed_roots"), `^\[\s*"~/more"\s*\]`)
	if config := f.homeFile("config.toml"); strings.Contains(config, "allowed_hosts") {
		t.Errorf("any host is still allowed:\n%s", config)
	}
	f.host("config", "set", "gateway.allowed_hosts", "*")
	f.redeploy("{}")
	f.matches(f.host("config", "get", "gateway.allowed_hosts"), `"\*"`)
}

func TestEntrypointReplacesABrokenConfigOnlyIfTold(t *testing.T) {
	f := newFixture(t, "")
	const replace = "REEF_REPLACE_BROKEN_CONFIG=true"
	for _, broken := range []string{"[autonomy", "[autonomy]\nlevel = 'readonyl'"} {
		f.write(filepath.Join(f.home, ".reef", "config.toml"), broken)
		for want, env := range map[string][]string{replace: nil, "unknown key autonomi": {replace, `REEF_CONFIG_JSON={"autonomi": {"level": "full"}}`}} {
			out, err := f.enter(env, "true")
			if f.matches(out, want); err == nil || f.homeFile("config.toml") != broken {
				t.Errorf("%q gave %v, and left:\n%s", env, err, f.homeFile("config.toml"))
			}
		}
		f.matches(f.redeploy(`{"language": "zh"}`, replace), "config.toml.broken")
		f.redeploy(`{"language": "zh"}`, replace)
		if f.matches(f.host("config", "get", "language"), "^zh"); f.homeFile("config.toml.broken") != broken {
			t.Errorf("it kept %q", f.homeFile("config.toml.broken"))
		}
	}
}

func TestEntrypointKeepsOneToken(t *testing.T) {
	f := newFixture(t, "")
	log := f.redeploy("{}")
	first := f.matches(f.homeFile("gateway.token"), `^([0-9a-f]{48})\n$`)[1]
	info, err := os.Stat(filepath.Join(f.home, ".reef", "gateway.token"))
	f.must(err)
	if log += f.redeploy("{}"); info.Mode() != 0o600 || f.homeFile("gateway.token") != first+"\n" || strings.Contains(log+f.homeFile("config.toml"), first) {
		t.Errorf("the file has mode %v and %q, after:\n%s", info.Mode(), f.homeFile("gateway.token"), log)
	}

	const config = `{"gateway": {"auth": {"token": "${KEPT}"}}}`
	f.redeploy(config, "KEPT=the-token-of-the-config")
	f.matches(f.homeFile("gateway.token"), "^the-token-of-the-config\n")
	f.redeploy(config, "OPENCLAW_GATEWAY_TOKEN=the-token-of-a-variable", "OPENCLAW_GATEWAY_TOKEN_FILE="+f.home+"/.reef/new/token")
	f.matches(f.homeFile("new/token"), "^the-token-of-a-variable\n")

	f.redeploy("{}")
	f.matches(f.homeFile("gateway.token"), `^[0-9a-f]{48}\n$`)
	f.write(filepath.Join(f.home, ".reef", "gateway.token"), "the-token-of-a-mounted-file")
	f.redeploy("{}")
	f.matches(f.homeFile("gateway.token"), "^the-token-of-a-mounted-file$")

	f.host("config", "set", "gateway.auth.token", "the-token-of-the-owner")
	out, err := f.enter(nil, "sh", "-c", `echo "[$REEF_GATEWAY_TOKEN]"; ! test -e ~/.reef/gateway.token`)
	f.must(err)
	f.matches(out, `(?s)the owner has set.*\[\]`)
}

func TestEntrypointSpeaksOpenClawsGateway(t *testing.T) {
	f := newFixture(t, "")
	d := f.start("env", f.entrypointArgs([]string{`OPENCLAW_CONFIG_JSON={"channels": {"slack": {"channels": {"C1": {"allow": true}}}}, "messages": {"ackReaction": "x"},
		"gateway": {"trustedProxies": ["127.0.0.1"], "controlUi": {"basePath": "/base", "allowedOrigins": ["https://ui.example"]},
		"auth": {"mode": "trusted-proxy", "trustedProxy": {"userHeader": "X-User", "requiredHeaders": ["X-Sso"], "allowUsers": ["ann"], "allowLoopback": true}}}}`}, "sleep", "infinity")...)
	address := d.logs(`Running gateway (http://\S+)`)[1]
	d.logs(`no use for OpenClaw's channels, messages\n`)
	d.logs(`Running acp`)
	f.matches(f.host("status", "--json"), fmt.Sprintf(`"pid": *"?%d\b`, d.cmd.Process.Pid))
	for headers, want := range map[string]bool{
		"X-User ann X-Sso 1 Origin https://ui.example": true, "X-User bob X-Sso 1": false, "X-User ann": false,
		"X-Reef-Token " + f.homeFile("gateway.token"): true,
	} {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, address+"/base/v1/models", nil)
		f.must(err)
		for words := strings.Fields(headers); len(words) > 0; words = words[2:] {
			request.Header.Set(words[0], words[1])
		}
		response, err := http.DefaultClient.Do(request)
		f.must(err)
		if _ = response.Body.Close(); (response.StatusCode == http.StatusOK) != want {
			t.Errorf("%s got %s", headers, response.Status)
		}
	}
	d.stop()
}

func TestEntrypointRunsACommandBesideTheDaemon(t *testing.T) {
	f := newFixture(t, "", modelserver.Reply{Text: "hello"})
	ends := func(d *daemon, want int) {
		t.Helper()
		if _ = d.wait(); d.cmd.ProcessState.ExitCode() != want {
			t.Errorf("it ended with %v, want %d", d.cmd.ProcessState, want)
		}
		if _, err := os.Stat(filepath.Join(f.home, ".reef", "daemon.json")); err == nil {
			t.Error("the daemon didn't stop in order")
		}
	}
	d := f.start("env", f.entrypointArgs(nil, "sh", "-c", "until test -e go; do sleep 0.02; done; host agent -m hi; exit 7")...)
	d.logs(`Running acp`)
	f.write(filepath.Join(f.dir, "go"), "")
	ends(d, 7)
	d.logs(`hello\n`)

	d = f.start("env", f.entrypointArgs([]string{"OPENCLAW_AUTO_START=false"}, "sleep", "infinity")...)
	d.logs(`Running acp`)
	f.must(d.cmd.Process.Signal(syscall.SIGTERM))
	ends(d, 128+int(syscall.SIGTERM))
}
