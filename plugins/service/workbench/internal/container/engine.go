// Package container runs programs in containers and pods, by way of the command lines of Docker, Podman and kubectl.
package container

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// The kinds of engine.
const (
	Docker     = "docker"
	Podman     = "podman"
	Kubernetes = "kubernetes"
)

const (
	// answerTime is for a question, and startTime for a start, which may have to pull an image.
	answerTime = 30 * time.Second
	startTime  = 15 * time.Minute
	// keepAlive is a container's first process. Its wait also reaps orphans.
	keepAlive = `trap 'exit 0' TERM; while :; do sleep 3600 & wait; done`
)

// Settings say what a target's containers are like.
type Settings struct {
	Name        string  `json:"name"`
	Engine      string  `json:"engine"`
	Image       string  `json:"image"`
	CPUs        float64 `json:"cpus"`
	Memory      string  `json:"memory"`
	IdleMinutes int     `json:"idle_minutes"`
	Setup       string  `json:"setup"`
	Cluster
}

// Cluster says where in Kubernetes they are.
type Cluster struct {
	Context        string `json:"context"`
	Namespace      string `json:"namespace"`
	Claim          string `json:"claim"`
	ServiceAccount string `json:"service_account"`
}

// Secrets reach an engine. Without any, its command line finds the one that it usually does.
type Secrets struct {
	Host       string `json:"host"`
	CA         string `json:"tls_ca"`
	Cert       string `json:"tls_cert"`
	Key        string `json:"tls_key"`
	Kubeconfig string `json:"kubeconfig"`
}

// Spec is one container.
type Spec struct {
	Name  string
	Owner int64
	// Base bounds its sessions. It may be the same as Home.
	Home, Base Mount
}

// Mount is a folder of this machine below [Storage], and its path in a container.
type Mount struct{ Host, Path string }

func (s Spec) mounts() []Mount {
	if s.Home == s.Base {
		return []Mount{s.Home}
	}
	return []Mount{s.Home, s.Base}
}

// Storage is the folder that holds all that containers mount. On Kubernetes, the claim is mounted there.
func Storage(dataDir string) string { return filepath.Join(dataDir, "environments") }

// Files is the folder that holds a target's secrets for its command line.
func Files(dataDir, id string) string { return filepath.Join(dataDir, "deploy-targets", id) }

// driver is what differs between engines. Names are the engine's own.
type driver interface {
	ping(context.Context) (version string, err error)
	// list says of each container with these labels whether it runs.
	list(ctx context.Context, labels ...string) (map[string]bool, error)
	create(ctx context.Context, name string, spec Spec, labels []string) error
	resume(ctx context.Context, name string) error
	stop(ctx context.Context, name string) error
	remove(ctx context.Context, name string) error
	release(ctx context.Context, owner int64)
	exec(name string, terminal bool) []string
}

// Engine is a target, ready to be asked.
type Engine struct {
	Settings
	driver  driver
	dataDir string
	host    string
	line    []string
	env     []string
}

// Open writes a target's secrets where its command line reads them. It asks the engine nothing.
func Open(dataDir, id string, settings Settings, secrets Secrets) (*Engine, error) {
	e, dir := &Engine{Settings: settings, dataDir: dataDir, host: secrets.Host}, Files(dataDir, id)
	if settings.Engine == Kubernetes {
		e.driver = newKubectl(e, dir, secrets)
	} else {
		e.driver = newDocker(e, dir, secrets)
	}
	var err error
	for name, content := range map[string]string{"ca.pem": secrets.CA, "cert.pem": secrets.Cert, "key.pem": secrets.Key, "kubeconfig": secrets.Kubeconfig} {
		if old, _ := os.ReadFile(filepath.Join(dir, name)); string(old) != content {
			err = errors.Join(err, os.MkdirAll(dir, 0o700), os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
		}
	}
	return e, err
}

// Remote says that the engine is on another machine.
func (e *Engine) Remote() bool { return e.host != "" && !strings.HasPrefix(e.host, "unix:") }

func digest(of ...any) string { return fmt.Sprintf("%.4x", sha256.Sum256(fmt.Appendf(nil, "%#v", of))) }

// qualified keeps the containers of several workbenches on one engine apart.
func (e *Engine) qualified(name string) string { return name + "-" + digest(e.dataDir) }

func label(name, value string) string { return "reef.workbench/" + name + "=" + value }

func (e *Engine) installation() string { return label("installation", digest(e.dataDir)) }

// OwnedBy is a filter for [Engine.List].
func OwnedBy(owner int64) string { return label("owner", strconv.FormatInt(owner, 10)) }

// Ping gives the engine's version.
func (e *Engine) Ping(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, answerTime)
	defer cancel()
	version, err := e.driver.ping(ctx)
	return strings.TrimSpace(version), err
}

// List says of each of this workbench's containers whether it runs.
func (e *Engine) List(ctx context.Context, filters ...string) (map[string]bool, error) {
	ctx, cancel := context.WithTimeout(ctx, answerTime)
	defer cancel()
	found, err := e.driver.list(ctx, append(filters, e.installation())...)
	running := map[string]bool{}
	for name, runs := range found {
		running[strings.TrimSuffix(name, e.qualified(""))] = runs
	}
	return running, err
}

// Stop returns once nothing runs in a container, which may be missing.
func (e *Engine) Stop(ctx context.Context, name string) error {
	return e.ifPresent(ctx, name, e.driver.stop)
}

// Remove returns once a container is gone. What it mounted stays.
func (e *Engine) Remove(ctx context.Context, name string) error {
	return e.ifPresent(ctx, name, e.driver.remove)
}

// Release removes the network of an account that has no container left.
func (e *Engine) Release(ctx context.Context, owner int64) {
	ctx, cancel := context.WithTimeout(ctx, answerTime)
	defer cancel()
	e.driver.release(ctx, owner)
}

func (e *Engine) ifPresent(ctx context.Context, name string, do func(context.Context, string) error) error {
	if found, err := e.List(ctx, label("name", name)); err != nil || len(found) == 0 {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 2*answerTime)
	defer cancel()
	return do(ctx, e.qualified(name))
}

// command is in a session of its own, so that a Ctrl+C at the server doesn't cut it short.
func (e *Engine) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, e.line[0], append(e.line[1:len(e.line):len(e.line)], args...)...)
	cmd.Dir = "/"
	cmd.Env = append(os.Environ(), e.env...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.WaitDelay = time.Second
	return cmd
}

// run gives what the command line prints. Its error holds no secret.
func (e *Engine) run(ctx context.Context, input string, args ...string) (string, error) {
	cmd := e.command(ctx, args...)
	cmd.Stdin = strings.NewReader(input)
	out, err := cmd.Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		said := bytes.TrimSpace(failed.Stderr)
		said = said[max(0, len(said)-600):]
		err = fmt.Errorf("%s %s: %s", e.line[0], args[0], cmp.Or(e.scrub(string(said)), cmp.Or(ctx.Err(), err).Error()))
	}
	return string(out), err
}

// scrub takes out where the engine is. A kubeconfig's server is known only by its looks.
func (e *Engine) scrub(text string) string {
	addresses := `\w+://[^\s"]+|\b\d+(\.\d+){3}(:\d+)?|\b[\w.-]*[a-zA-Z][\w.-]*:\d{2,5}\b|lookup [\w.-]+`
	if u, err := url.Parse(e.host); err == nil && e.host != "" {
		addresses += "|" + regexp.QuoteMeta(cmp.Or(u.Hostname(), u.Path))
	} else if e.Engine != Kubernetes {
		return text
	}
	return regexp.MustCompile(addresses).ReplaceAllString(text, "[address]")
}

// Bytes reads a size such as 512m, 4g or 1.5GiB, whose units are powers of 1024. It is 0 for no limit.
func Bytes(size string) (int64, error) {
	if size == "" {
		return 0, nil
	}
	parts := regexp.MustCompile(`^(\d{1,15}(?:\.\d+)?) ?(?:([kmgt])i?)?b?$`).FindStringSubmatch(strings.ToLower(size))
	if parts != nil {
		count, _ := strconv.ParseFloat(parts[1], 64) // It has matched.
		if count *= float64(int64(1) << (10 * strings.Index(" kmgt", parts[2]))); count >= 6<<20 && count <= 1<<50 {
			return int64(count), nil
		}
	}
	return 0, errors.New("the memory must be a size of at least 6m, such as 512m or 4g")
}
