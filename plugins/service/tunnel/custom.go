package tunnel

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk"
)

// Custom runs a command of the owner's.
func Custom() sdk.Plugin { return plugin("custom", "A tunnel that any command opens", &custom{}) }

type custom struct {
	StartCommand string            `json:"start_command,omitempty" jsonschema:"Split at spaces, with {host} and {port} filled in."`
	URLPattern   string            `json:"url_pattern,omitempty" jsonschema:"A regular expression for the URL in its output."`
	PublicURL    string            `json:"public_url,omitempty" jsonschema:"The URL, if it is fixed."`
	HealthURL    string            `json:"health_url,omitempty" jsonschema:"It restarts when this stops answering."`
	Env          map[string]string `json:"env,omitempty" secret:"true" jsonschema:"The program's variables. Put tokens here, not in its command line."`
	Read         []string          `json:"read,omitempty" jsonschema:"Paths that it may read."`
}

func (c *custom) plan(gateway *reefv1.TunnelRequest) (*program, error) {
	fill := strings.NewReplacer("{host}", gateway.GetHost(), "{port}", port(gateway)).Replace
	p := &program{
		Server:    &reefv1.Server{Argv: strings.Fields(fill(c.StartCommand)), Env: c.Env, Read: c.Read},
		ifMissing: "give its full path in tunnel.custom.start_command, and list what it needs in tunnel.custom.read",
		url:       https(c.PublicURL),
		healthURL: fill(c.HealthURL),
	}
	if len(p.Argv) == 0 {
		return nil, errors.New("it needs a command; run `host config set tunnel.custom.start_command COMMAND`")
	}
	if p.healthURL != "" && firstURL(p.healthURL) == "" {
		return nil, errors.New("tunnel.custom.health_url must start with http:// or https://")
	}
	if c.URLPattern == "" || p.url != "" {
		return p, nil
	}
	pattern, err := regexp.Compile(c.URLPattern)
	if err != nil {
		return nil, fmt.Errorf("tunnel.custom.url_pattern must be a regular expression: %w", err)
	}
	p.scan = func(line string) (string, error) { return matchURL(pattern, line), nil }
	return p, nil
}

// matchURL takes the pattern's first group or its match, if that is a URL or HOST:PORT. Otherwise the pattern only picks the line.
func matchURL(pattern *regexp.Regexp, line string) string {
	match := pattern.FindStringSubmatch(line)
	if match == nil {
		return ""
	}
	// A pattern may have a group that isn't meant as the address, as (app|dev) isn't.
	for _, text := range []string{match[min(1, len(match)-1)], match[0]} {
		if address := firstURL(text); address != "" {
			return address
		}
		if u, err := url.Parse("http://" + text); err == nil && u.Host == text && u.Port() != "" && !strings.Contains(line, "://"+text) {
			return u.String()
		}
	}
	return firstURL(line)
}
