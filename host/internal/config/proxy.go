package config

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"

	"golang.org/x/net/http/httpproxy"

	"github.com/reef/reef/host/internal/redact"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/registry"
)

// Proxy is the [proxy] table.
type Proxy struct {
	Enabled  bool     `json:"enabled" jsonschema:"Use these in place of the environment's proxy variables."`
	HTTP     string   `json:"http_proxy" jsonschema:"For http addresses: an http, https, socks5 or socks5h URL."`
	HTTPS    string   `json:"https_proxy" jsonschema:"For https addresses."`
	All      string   `json:"all_proxy" jsonschema:"For those that have no proxy of their own."`
	NoProxy  []string `json:"no_proxy" jsonschema:"Domains, addresses and CIDRs to reach directly."`
	Scope    string   `json:"scope" default:"reef" enum:"reef,zeroclaw,environment,services" jsonschema:"reef is all plugins, environment adds commands and servers, and services is only those listed."`
	Services []string `json:"services" jsonschema:"Such as provider.openai, channel.telegram or tool.*."`
}

// ambientProxy is what the environment says, as curl and Go read it.
func ambientProxy() Proxy {
	read := func(name string) string { // GNOME writes socks for socks5.
		return strings.Replace(cmp.Or(os.Getenv(name), os.Getenv(strings.ToLower(name))), "socks://", "socks5://", 1)
	}
	return Proxy{HTTP: read("HTTP_PROXY"), HTTPS: read("HTTPS_PROXY"), All: read("ALL_PROXY"), NoProxy: []string{read("NO_PROXY")}}
}

// rules have All in place of the addresses that are missing, since Go's own client doesn't read it.
func (p Proxy) rules() *httpproxy.Config {
	if scheme, _, named := strings.Cut(p.All, "://"); named && !isProxyScheme(strings.ToLower(scheme)) {
		p.All = "" // Go would speak HTTP to it.
	}
	return &httpproxy.Config{HTTPProxy: cmp.Or(p.HTTP, p.All), HTTPSProxy: cmp.Or(p.HTTPS, p.All), NoProxy: strings.Join(p.NoProxy, ",")}
}

func isProxyScheme(scheme string) bool {
	return slices.Contains([]string{"http", "https", "socks5", "socks5h"}, scheme)
}

// Choose is as [http.Transport.Proxy].
func (p Proxy) Choose(r *http.Request) (*url.URL, error) { return p.rules().ProxyFunc()(r.URL) }

// Variables are the environment that says the same, in both of the spellings that programs read.
func (p Proxy) Variables() (env []string) {
	rules := p.rules()
	for _, pair := range [][2]string{{"HTTP_PROXY", rules.HTTPProxy}, {"HTTPS_PROXY", rules.HTTPSProxy}, {"ALL_PROXY", p.All}, {"NO_PROXY", rules.NoProxy}} {
		if pair[1] != "" {
			env = append(env, pair[0]+"="+pair[1], strings.ToLower(pair[0])+"="+pair[1])
		}
	}
	return env
}

// ProxyOf is the proxy for whatever goes by one of these names in proxy.services.
func (c *Config) ProxyOf(names ...string) Proxy {
	if p := c.Proxy; p.Enabled && (p.Scope != "services" || slices.ContainsFunc(p.Services, func(entry string) bool { return selects(entry, names) })) {
		return p
	}
	return ambientProxy()
}

// PluginProxy is the environment that tells a plugin its proxy.
func (c *Config) PluginProxy(p *registry.Plugin) []string {
	return c.ProxyOf(c.serviceNames(p)...).Variables()
}

// CommandProxy is what replaces the proxy variables of commands and servers. It is nil if they keep the host's.
func (c *Config) CommandProxy() []string {
	if c.Proxy.Enabled && c.Proxy.Scope == "environment" {
		return c.Proxy.Variables()
	}
	return nil
}

func selects(entry string, names []string) bool {
	entry = strings.ToLower(strings.TrimSpace(entry))
	if tool, ok := strings.CutPrefix(entry, "tool."); ok {
		entry = "tool." + respell([]string{tool})[0]
	}
	group, whole := strings.CutSuffix(entry, "*")
	return slices.ContainsFunc(names, func(name string) bool { return name == entry || whole && strings.HasPrefix(name, group) })
}

// serviceNames are all that proxy.services may call a plugin.
func (c *Config) serviceNames(p *registry.Plugin) []string {
	names := []string{string(p.Kind) + "." + p.Name}
	embedder, _, _ := strings.Cut(c.Embedder.Provider, ":")
	for _, preset := range p.Presets {
		names = append(names, "provider."+preset.ID)
		if preset.ID == "custom" {
			names = append(names, "provider.compatible")
		}
		if preset.ID == embedder {
			names = append(names, "memory.embeddings")
		}
	}
	for _, tool := range p.Tools {
		names = append(names, "tool."+tool.Name)
	}
	switch {
	case p.Dynamic:
		names = append(names, "tool."+p.Name)
	case p.Role == manifest.Tunnel:
		names = append(names, "tunnel."+p.Name)
	case p.Role == manifest.Transcriber:
		names = append(names, "transcription.groq") // ZeroClaw's name for it, whichever service it uses.
	}
	return names
}

// finishProxy refuses what it can't use, since going on without the proxy would send traffic where the owner doesn't want it.
func (c *Config) finishProxy(fail func(name, format string, args ...any), secrets *redact.Secrets) {
	p := &c.Proxy
	for name, address := range map[string]*string{"proxy.http_proxy": &p.HTTP, "proxy.https_proxy": &p.HTTPS, "proxy.all_proxy": &p.All} {
		if *address = strings.TrimSpace(*address); *address == "" {
			continue
		} else if !strings.Contains(*address, "://") {
			*address = "http://" + *address
		}
		AddURLSecrets(secrets, *address)
		if u, err := url.Parse(*address); err != nil || u.Hostname() == "" || !isProxyScheme(u.Scheme) {
			fail(name, "must be an http, https, socks5 or socks5h URL, like http://127.0.0.1:3128")
		}
		p.Enabled = p.Enabled || c.overrides[name] != "" && c.overrides["proxy.enabled"] == ""
	}
	if !p.Enabled {
		return
	}
	if p.HTTP+p.HTTPS+p.All == "" {
		fail("proxy.enabled", "needs http_proxy, https_proxy or all_proxy; set one of those first")
	}
	if p.Scope != "services" {
		return
	}
	if len(p.Services) == 0 {
		fail("proxy.scope", "is services, and proxy.services is empty, so nothing would use the proxy; list them first")
	}
	for _, entry := range p.Services {
		if !slices.ContainsFunc(c.catalog.Usable(), func(plugin *registry.Plugin) bool { return selects(entry, c.serviceNames(plugin)) }) {
			c.report(key{"proxy", "services"}, Warning, fmt.Sprintf("proxy.services names %q, which no usable plugin goes by", entry))
		}
	}
}
