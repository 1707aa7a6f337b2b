package targets

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/reef/reef/plugins/service/workbench/internal/bench"
	"github.com/reef/reef/plugins/service/workbench/internal/container"
)

// form is what the installer sends. A blank secret keeps its value, unless all are forgotten first.
type form struct {
	container.Settings
	container.Secrets
	Active        bool `json:"active"`
	ForgetSecrets bool `json:"forget_secrets"`
}

// tidy trims what was typed, and keeps only what its engine uses.
func (f *form) tidy(old container.Secrets) {
	for _, text := range []*string{&f.Name, &f.Image, &f.Memory, &f.Host, &f.Context, &f.Namespace, &f.Claim, &f.ServiceAccount} {
		*text = strings.TrimSpace(*text)
	}
	f.Setup = strings.TrimSpace(strings.ReplaceAll(f.Setup, "\r\n", "\n"))
	if f.ForgetSecrets {
		old = container.Secrets{}
	}
	keep := func(typed, old string) string {
		if strings.TrimSpace(typed) == "" {
			return old
		}
		return typed
	}
	if f.Engine == container.Kubernetes {
		f.Secrets, f.Namespace = container.Secrets{Kubeconfig: keep(f.Kubeconfig, old.Kubeconfig)}, cmp.Or(f.Namespace, "default")
		return
	}
	f.Cluster = container.Cluster{}
	f.Secrets = container.Secrets{Host: keep(f.Host, old.Host), CA: keep(f.CA, old.CA), Cert: keep(f.Cert, old.Cert), Key: keep(f.Key, old.Key)}
}

// check never quotes a secret.
func (f *form) check() error {
	var problems []string
	need := func(ok bool, complaint string) {
		if !ok {
			problems = append(problems, complaint)
		}
	}
	need(f.Name != "" && utf8.RuneCountInString(f.Name) <= 60, "a name has from 1 to 60 characters")
	need(slices.Contains([]string{container.Docker, container.Podman, container.Kubernetes}, f.Engine), "the engine is docker, podman or kubernetes")
	need(regexp.MustCompile(`^\w[\w.:/@-]{0,499}$`).MatchString(f.Image), "the image must be a name such as docker.io/library/node:22-bookworm")
	need(f.CPUs == 0 || f.CPUs >= 0.01 && f.CPUs <= 4096, "the cores must be from 0.01 to 4096, or 0 for no limit")
	need(f.IdleMinutes >= 0 && f.IdleMinutes <= 525_600, "the idle stop must be from 0 minutes to a year")
	need(len(f.Setup) <= 64<<10, "the set-up command has at most 64 KiB")
	if _, err := container.Bytes(f.Memory); err != nil {
		need(false, err.Error())
	}
	if f.Engine == container.Kubernetes {
		name := regexp.MustCompile(`^[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?$`)
		need(name.MatchString(f.Claim), "the storage claim must be the name of a ReadWriteMany claim")
		need(name.MatchString(f.Namespace) && name.MatchString(cmp.Or(f.ServiceAccount, "a")), "a namespace and a service account have small letters, digits and hyphens")
		need(f.Kubeconfig == "" || servers(f.Kubeconfig) != "", "the kubeconfig must be YAML that names a cluster")
	}
	need(f.Host == "" || isEngineAddress(f.Host), "the address must begin with unix://, tcp:// or ssh://, and hold no password")
	if f.CA+f.Cert+f.Key != "" {
		_, err := tls.X509KeyPair([]byte(f.Cert), []byte(f.Key))
		need(f.Engine == container.Docker && strings.HasPrefix(f.Host, "tcp://"), "certificates are for Docker at a tcp:// address")
		need(err == nil && x509.NewCertPool().AppendCertsFromPEM([]byte(f.CA)), "TLS needs an authority, a certificate and its key, each as PEM")
	}
	if len(problems) > 0 {
		return bench.Refuse(http.StatusBadRequest, "invalid_target", "%s", strings.Join(problems, "; "))
	}
	return nil
}

func isEngineAddress(address string) bool {
	u, err := url.Parse(address)
	if err != nil {
		return false
	}
	_, hasPassword := u.User.Password()
	return !hasPassword && (u.Scheme == "unix" && u.Path != "" || (u.Scheme == "tcp" || u.Scheme == "ssh") && u.Hostname() != "")
}

// servers says where a kubeconfig leads. Its credentials expire, so they may change while the target is in use.
func servers(kubeconfig string) string {
	var config struct {
		Current  string `yaml:"current-context"`
		Contexts []struct {
			Name    string
			Context struct{ Cluster string }
		}
		Clusters []struct {
			Name    string
			Cluster struct{ Server string }
		}
	}
	if yaml.Unmarshal([]byte(kubeconfig), &config) != nil || len(config.Clusters) == 0 {
		return ""
	}
	return fmt.Sprint(config)
}
