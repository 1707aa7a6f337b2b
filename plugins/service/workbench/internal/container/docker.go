package container

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
)

// docker drives Docker or Podman, whose command lines are nearly the same.
type docker struct{ *Engine }

func newDocker(e *Engine, dir string, secrets Secrets) docker {
	e.line = []string{e.Engine}
	switch {
	case secrets.Host == "":
	case e.Engine == Podman:
		e.line, e.env = append(e.line, "--remote"), []string{"CONTAINER_HOST=" + secrets.Host, "CONTAINER_CONNECTION="}
	case secrets.CA == "":
		e.env = []string{"DOCKER_HOST=" + secrets.Host, "DOCKER_CONTEXT=", "DOCKER_TLS_VERIFY=", "DOCKER_TLS="}
	default:
		e.env = []string{"DOCKER_HOST=" + secrets.Host, "DOCKER_CONTEXT=", "DOCKER_TLS_VERIFY=1", "DOCKER_CERT_PATH=" + dir}
	}
	e.env = append(e.env, "DOCKER_CLI_HINTS=false")
	return docker{e}
}

func (d docker) ping(ctx context.Context) (string, error) {
	if d.Engine.Engine == Podman {
		return d.run(ctx, "", "info", "--format", "{{.Version.Version}}")
	}
	return d.run(ctx, "", "version", "--format", "{{.Server.Version}}")
}

func (d docker) list(ctx context.Context, labels ...string) (map[string]bool, error) {
	args := []string{"ps", "--all", "--format", "{{.Names}} {{.Status}}"}
	for _, label := range labels {
		args = append(args, "--filter", "label="+label)
	}
	out, err := d.run(ctx, "", args...)
	return states(out, "Up"), err
}

// states reads lines of a name and a state.
func states(out, running string) map[string]bool {
	found := map[string]bool{}
	for line := range strings.Lines(out) {
		if name, state, ok := strings.Cut(line, " "); ok {
			found[name] = strings.HasPrefix(state, running)
		}
	}
	return found
}

func (d docker) create(ctx context.Context, name string, spec Spec, labels []string) error {
	args := []string{
		"run", "--detach", "--name", name, "--hostname", spec.Name, "--user", fmt.Sprintf("%d:%d", os.Getuid(), os.Getgid()),
		"--cap-drop", "ALL", "--security-opt", "no-new-privileges", "--env", "HOME=" + spec.Home.Path, "--workdir", spec.Base.Path, "--entrypoint", "sh",
	}
	if d.Engine.Engine == Podman {
		args = append(args, "--http-proxy=false") // The server's proxy variables may hold a password.
		if os.Getuid() != 0 {
			args = append(args, "--userns=keep-id")
		}
	} else {
		args = append(args, "--pids-limit", "2048") // The limit is as Podman has it unasked, where it can.
	}
	if d.CPUs > 0 {
		args = append(args, "--cpus", strconv.FormatFloat(d.CPUs, 'f', 3, 64))
	}
	if memory, err := Bytes(d.Memory); err != nil {
		return err
	} else if memory > 0 {
		args = append(args, "--memory", strconv.FormatInt(memory, 10))
	}
	for _, label := range labels {
		args = append(args, "--label", label)
	}
	for _, mount := range spec.mounts() {
		if strings.Contains(mount.Host, ":") {
			return fmt.Errorf("%s can't mount a path with a colon; choose another --data-dir", d.line[0])
		}
		args = append(args, "--volume", mount.Host+":"+mount.Path+":z") // A home is shared with its owner's projects.
	}
	network, err := d.networkFlags(ctx, spec.Owner)
	if err == nil {
		_, err = d.run(ctx, "", slices.Concat(args, network, []string{"--", d.Image, "-c", keepAlive})...)
	}
	return err
}

func (d docker) resume(ctx context.Context, name string) error {
	_, err := d.run(ctx, "", "start", name)
	return err
}

func (d docker) stop(ctx context.Context, name string) error {
	_, err := d.run(ctx, "", "stop", "-t", "5", name)
	return err
}

func (d docker) remove(ctx context.Context, name string) error {
	_, err := d.run(ctx, "", "rm", "--force", "--volumes", name)
	return err
}

func (d docker) exec(name string, terminal bool) []string {
	// Ctrl+P, Ctrl+Q would detach, and Ctrl+P alone be held back. Docker can't do without a sequence, so it gets one that nobody types.
	args := []string{"exec", "--interactive", "--detach-keys="}
	if d.Engine.Engine == Docker {
		args[2] += "ctrl-^,ctrl-@,ctrl-^,ctrl-]"
	}
	if terminal {
		args = append(args, "--tty")
	}
	return append(args, name)
}
