// Package tunnel holds the services that make the gateway reachable from outside: cloudflare, tailscale, ngrok and custom.
// Each has the host run a program, and reads the public URL from its output.
package tunnel

import (
	"context"
	"fmt"
	"net"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk"
)

// settings are a tunnel's config table, which says how to run its program.
type settings interface {
	plan(gateway *reefv1.TunnelRequest) (*program, error)
}

// program is one run of a tunnel's program.
type program struct {
	*reefv1.Server
	// ifMissing is the fix for a program that isn't there.
	ifMissing string
	// scan gets each line of output, and gives the URL at the one that shows the tunnel open.
	// Without it, the tunnel is open at once, at url.
	scan func(line string) (url string, err error)
	url  string
	// healthURL, if set, answers for as long as the tunnel works.
	healthURL string
}

type tunnel struct {
	name     string
	settings settings
	env      sdk.Env
	// patience is how long a tunnel may take to open, and pulse the time between checks of its health.
	patience, pulse time.Duration
}

func plugin(name, description string, s settings) sdk.Plugin {
	t := &tunnel{name: name, settings: s, patience: time.Minute, pulse: 30 * time.Second}
	return sdk.Plugin{
		Name:        name,
		Kind:        manifest.Service,
		Version:     "0.1.0",
		Description: description,
		Permissions: manifest.Permissions{Network: true, Host: []string{"Attach"}},
		Config:      s,
		ConfigTable: "tunnel." + name,
		Tunnel:      t,
		Start: func(_ context.Context, env sdk.Env) error {
			t.env = env
			return nil
		},
	}
}

// Open lasts as long as the program, which ends with it.
func (t *tunnel) Open(ctx context.Context, gateway *reefv1.TunnelRequest, opened func(url string)) error {
	if _, lenient := t.settings.(*ngrok); gateway.GetHttps() && !lenient { // ngrok alone takes any certificate there.
		return fmt.Errorf("the tunnel %s leads only to plain HTTP", t.name)
	}
	p, err := t.settings.plan(gateway)
	if err != nil {
		return err
	}
	p.Name, p.Network, p.Standalone = "tunnel."+t.name, true, true
	ctx, stop := context.WithCancel(ctx)
	defer stop()

	found, ended, said := make(chan string, 1), make(chan error, 2), &lastWords{}
	go func() { ended <- t.run(ctx, p, found, said) }()
	healthy := make(chan struct{})
	if p.healthURL == "" {
		close(healthy)
	} else {
		go func() { ended <- t.watchHealth(ctx, p.healthURL, healthy) }()
	}

	var address string
	var working <-chan struct{}
	for late := time.After(t.patience); ; {
		select {
		case address = <-found:
			working = healthy
		case <-working:
			opened(address)
			return <-ended
		case <-late:
			if working != nil {
				return fmt.Errorf("health_url didn't answer within %s; check it%s", t.patience, said)
			}
			return fmt.Errorf("%s gave no public address within %s%s", p.Argv[0], t.patience, said)
		case err := <-ended:
			return err
		}
	}
}

func origin(gateway *reefv1.TunnelRequest) string {
	if gateway.GetHttps() {
		return "https://" + net.JoinHostPort(gateway.GetHost(), port(gateway))
	}
	return "http://" + net.JoinHostPort(gateway.GetHost(), port(gateway))
}

func port(gateway *reefv1.TunnelRequest) string { return strconv.Itoa(int(gateway.GetPort())) }

// https makes a URL of a setting that may be a bare host name.
func https(host string) string {
	if host == "" || strings.Contains(host, "://") {
		return host
	}
	return "https://" + host
}

var webAddress = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`https?://[\w\[][^\pC\s"'<>()|,]*`) })

// firstURL finds a web address in text, without the punctuation or the colour codes around it.
func firstURL(text string) string { return strings.TrimRight(webAddress().FindString(text), "/.") }

// urlAfter makes a scanner for the first URL that follows a heading. Programs print those of their makers too.
func urlAfter(heading string) func(line string) string {
	announced := false
	return func(line string) string {
		if announced = announced || strings.Contains(line, heading); announced {
			return firstURL(line)
		}
		return ""
	}
}
