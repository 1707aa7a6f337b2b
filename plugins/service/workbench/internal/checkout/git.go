// Package checkout clones a project's repository, and saves a checkout's work to it. It runs git on this machine, outside
// the user's place, so git never obeys the checkout's own config or hooks: it works in a repository that is made for the purpose.
package checkout

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

// git runs with no config but its own, and none of the server's credentials.
type git struct {
	remote Remote
	dir    string
	env    []string
}

// fromPipe is a credential helper that reads the token from a pipe, so that it is in no file, variable or command line.
const fromPipe = `!answer() { if [ "$1" = get ]; then cat <&3; fi; }; answer`

func newGit(remote Remote) *git {
	g := &git{remote: remote, dir: "/", env: []string{
		"HOME=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_ATTR_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0",
		"GIT_ALLOW_PROTOCOL=http:https", "GIT_NO_REPLACE_OBJECTS=1", "GIT_DEFAULT_REF_FORMAT=files", "LC_ALL=C",
	}}
	for name := range strings.FieldsSeq("PATH GIT_SSL_CAINFO GIT_SSL_CAPATH SSL_CERT_FILE SSL_CERT_DIR http_proxy https_proxy HTTPS_PROXY no_proxy NO_PROXY") {
		if value, set := os.LookupEnv(name); set {
			g.env = append(g.env, name+"="+value)
		}
	}
	return g
}

// run gives what git prints, without the last line's end.
func (g *git) run(ctx context.Context, input string, args ...string) (string, error) {
	out, _, err := g.hear(ctx, input, args...)
	return out, err
}

// hear also gives its warnings.
func (g *git) hear(ctx context.Context, input string, args ...string) (out, warnings string, err error) {
	var options []string
	for _, setting := range []string{
		"credential.helper=" + fromPipe, "http.followRedirects=false", "core.hooksPath=" + os.DevNull, "core.fsmonitor=false",
		"core.untrackedCache=false", "core.splitIndex=false", "core.commitGraph=false", "gc.auto=0", "maintenance.auto=false",
		"core.alternateRefsCommand=true", // Or a fetch would start git in the checkout itself, to list its refs.
		"http.curloptResolve=" + g.remote.pin,
	} {
		options = append(options, "-c", setting)
	}
	credentials, err := g.remote.credentials()
	if err != nil {
		return "", "", err
	}
	defer credentials.Close()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "git", slices.Concat(options, args)...)
	cmd.Dir, cmd.Env, cmd.ExtraFiles = g.dir, g.env, []*os.File{credentials}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), &stdout, &stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second
	err = cmd.Run()
	warnings = g.remote.redact(strings.TrimSpace(stderr.String()))
	warnings = strings.ToValidUTF8(warnings[max(0, len(warnings)-1000):], "")
	if ctx.Err() != nil {
		err = fmt.Errorf("git %s: %w", args[0], context.Cause(ctx))
	} else if err != nil {
		err = fmt.Errorf("git %s: %s", args[0], cmp.Or(warnings, err.Error()))
	}
	return strings.TrimSuffix(stdout.String(), "\n"), warnings, err
}

func limited(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, limit, fmt.Errorf("it took longer than %v", limit))
}
