package runner

import (
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

const (
	containerWorkspace = "/workspace"
	containerHome      = "/var/cache/reef"
	// engineFailed is the exit code of both engines for a failure of their own.
	engineFailed = 125
)

// contain makes j one run of the container engine, which itself runs unconfined in the host's environment.
func (r *Runner) contain(ctx context.Context, j *job, c Command) error {
	box := r.opts.Container
	engine, err := r.engine(ctx, c.Roots)
	if err != nil {
		return err
	}
	mounts, err := j.mountRoots(box, c)
	if err != nil {
		return err
	}
	cache, err := r.cacheFolder(j, "container")
	if err != nil {
		return err
	}
	temp := "/tmp"
	if j.View[temp] != hidden { // It is a root.
		temp = "/var/tmp"
	}
	j.Offline = !c.Network || cmp.Or(box.Network, "none") == "none"
	j.Env = slices.Concat(hostVariables(localeVariables), strings.Fields(unattended), []string{"HOME=" + containerHome, "TMPDIR=" + temp})
	if !j.Offline {
		j.Env = append(j.Env, r.proxy()...)
	}
	j.copyGitSettings(ctx, c, "/run/reef")
	j.Stdin, j.Files["input"] = "input", containerInput(append(j.Env, c.Env...), c.Script)

	name := filepath.Base(j.Temp)
	j.Dir, j.Env, j.Remove = "/", os.Environ(), []string{engine, "rm", "--force", name}
	j.Argv = slices.Concat(
		[]string{engine, "run", "--rm", "--init", "--interactive", "--name", name, "--stop-timeout", "0", "--entrypoint", "sh"},
		[]string{"--tmpfs", temp + ":rw,exec,nosuid,nodev,mode=1777"}, box.limits(j.Offline), r.asUser(ctx, j, engine), mounts,
		bind(cache, containerHome, writable), bind(filepath.Join(j.Temp, ".settings"), "/run/reef/.settings", readable),
		[]string{box.Image, "-s"})
	return nil
}

// containerInput carries the variables and the script on stdin, because anyone can read the engine's command line.
func containerInput(env []string, script string) string {
	quote := func(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }
	var input strings.Builder
	fmt.Fprintf(&input, "set -- %s\n", quote(script))
	input.WriteString("if command -v bash >/dev/null; then set -- \"$(command -v bash)\" --noprofile --norc -c -- \"$1\"; else set -- /bin/sh -c -- \"$1\"; fi\n")
	for _, pair := range env {
		fmt.Fprintf(&input, "export %s\n", quote(pair))
	}
	return input.String() + "exec \"$@\" </dev/null\n"
}

func (box *Container) limits(offline bool) []string {
	network := box.Network
	if offline {
		network = "none"
	}
	// Without label=disable, SELinux would refuse the mounts unless the user's files were relabelled.
	flags := []string{"--network=" + network, "--cap-drop", "ALL", "--security-opt", "no-new-privileges", "--security-opt", "label=disable"}
	if box.MemoryLimitMB > 0 {
		flags = append(flags, "--memory", fmt.Sprintf("%dm", box.MemoryLimitMB))
	}
	if box.CPULimit > 0 {
		flags = append(flags, "--cpus", strconv.FormatFloat(box.CPULimit, 'f', -1, 64))
	}
	if box.ReadOnlyRootfs {
		flags = append(flags, "--read-only")
	}
	return flags
}

// asUser returns the flags that make the user the owner of what the command writes.
func (r *Runner) asUser(ctx context.Context, j *job, engine string) (flags []string) {
	podman := filepath.Base(engine) == "podman"
	if podman {
		flags = []string{"--http-proxy=false"}
	}
	if os.Geteuid() == 0 {
		return append(flags, "--user", "0:0", "--cap-add", "DAC_OVERRIDE")
	}
	if !podman && r.isRootless(ctx, engine) {
		return []string{"--user", "0:0"} // Its root is the user.
	}
	j.setenv("PODMAN_USERNS", "keep-id") // As a variable, it also reaches a podman that is installed as docker.
	return append(flags, "--user", fmt.Sprintf("%d:%d", os.Geteuid(), os.Getegid()))
}

func (r *Runner) isRootless(ctx context.Context, docker string) bool {
	if known, ok := r.rootless.Load(docker); ok {
		return known == true
	}
	options, err := exec.CommandContext(ctx, docker, "info", "--format", "{{.SecurityOptions}}").Output()
	rootless := strings.Contains(string(options), "name=rootless")
	if err == nil {
		r.rootless.Store(docker, rootless)
	}
	return rootless
}

// mountRoots returns the flags that show each root at its own path, and the working one at /workspace too, unless a root lies there.
func (j *job) mountRoots(box *Container, c Command) ([]string, error) {
	if !box.MountWorkspace {
		return nil, nil
	}
	if slices.Contains(c.Roots, "/") {
		return nil, errors.New("a container may not mount /: name the folders that it needs in [autonomy] allowed_roots")
	}
	c.Roots = slices.DeleteFunc(slices.Clone(c.Roots), func(root string) bool { return !box.mayMount(root) || !isFolder(root) })
	slices.Sort(c.Roots)
	// The last is the deepest.
	working := slices.DeleteFunc(slices.Clone(c.Roots), func(root string) bool { return !Within(c.Dir, root) })
	if len(working) == 0 {
		return nil, fmt.Errorf("%s may not be mounted: add its root to [runtime.docker] allowed_workspace_roots", c.Dir)
	}
	workspace := working[len(working)-1]
	aliased := !slices.ContainsFunc(c.Roots, func(root string) bool { return Within(root, containerWorkspace) })

	j.View.open(c, c.credentials())
	j.freeze(c.Frozen)
	j.View.sealMissing()
	j.View.pin()
	j.View[workspace] = j.View.at(workspace)
	mounts := map[string][]string{}
	for i, path := range j.View.paths() {
		source := path
		if j.View[path] == hidden {
			source = j.blank(path, "blank"+strconv.Itoa(i))
		}
		mounts[path] = bind(source, path, j.View[path])
		if aliased && Within(path, workspace) {
			alias := containerWorkspace + strings.TrimPrefix(path, workspace)
			mounts[alias] = bind(source, alias, j.View[path])
		}
	}
	flags := []string{"--workdir", c.Dir}
	for _, target := range slices.Sorted(maps.Keys(mounts)) {
		flags = append(flags, mounts[target]...)
	}
	return flags, nil
}

func (box *Container) mayMount(root string) bool {
	return len(box.AllowedWorkspaceRoots) == 0 || slices.ContainsFunc(box.AllowedWorkspaceRoots, func(allowed string) bool {
		target := resolve(allowed)
		return target != "" && Within(root, target)
	})
}

// blank returns an empty stand-in for a hidden path, with mount points for the roots inside it.
func (j *job) blank(path, name string) string {
	if !isFolder(path) {
		j.Files[name] = ""
		return filepath.Join(j.Temp, name)
	}
	for inner := range j.View {
		if Within(inner, path) && isFolder(inner) {
			j.Files[name+strings.TrimPrefix(inner, path)+"/"] = ""
		}
	}
	return filepath.Join(j.Temp, name)
}

// bind writes the flag as the CSV record that the engines read, so a path may hold commas and colons.
func bind(source, target string, a access) []string {
	fields := []string{"type=bind", "source=" + source, "target=" + target}
	if a != writable {
		fields = append(fields, "readonly")
	}
	var record strings.Builder
	_ = csv.NewWriter(&record).WriteAll([][]string{fields})
	return []string{"--mount", strings.TrimSuffix(record.String(), "\n")}
}
