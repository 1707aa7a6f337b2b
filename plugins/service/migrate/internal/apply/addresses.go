package apply

import (
	"net/url"
	"regexp"
	"strings"
)

// addressOf is where a config sends a provider's key, or "" for the vendor's own address.
func addressOf(provider string, setting func(key ...string) any) string {
	text := func(key ...string) string {
		value, _ := setting(key...).(string)
		return value
	}
	switch id, address, _ := strings.Cut(text("default_provider"), ":"); {
	case id == provider && strings.Contains(address, "://"):
		return address
	case id == provider && text("api_url") != "":
		return text("api_url")
	}
	return text("model_providers", provider, "base_url")
}

// sourceAddress is where the source sent a provider's stored key. A provider that it has only under other names has the address of one.
func (a *agent) sourceAddress(provider string) string {
	address := addressOf(provider, func(key ...string) any { return valueAt(a.written, key...) })
	tables, _ := a.written["model_providers"].(table)
	if address != "" || tables[provider] != nil || a.written["default_provider"] == provider {
		return address
	}
	for _, entry := range tables {
		if own, _ := valueAt(entry, "base_url").(string); valueAt(entry, "name") == provider {
			address = max(address, own)
		}
	}
	return address
}

func sameHost(a, b string) bool {
	first, errA := url.Parse(a)
	second, errB := url.Parse(b)
	return errA == nil && errB == nil && strings.EqualFold(first.Hostname(), second.Hostname())
}

// misdirected gives a provider that the settings name, and whose table has another address in Reef than in the source.
func (a *agent) misdirected(leaves []leaf) string {
	for _, l := range leaves {
		items, _ := l.value.([]any)
		for _, item := range items {
			if id := a.misdirected(flatten(l.key, item)); id != "" {
				return id
			}
		}
		if id, _ := l.value.(string); strings.HasSuffix(l.name(), "provider") {
			id, _, _ = strings.Cut(id, ":")
			key := []string{"model_providers", id, "base_url"}
			if theirs, _ := a.planned(key...); theirs != a.inForce(key...) {
				return id
			}
		}
	}
	return ""
}

// cutLogin takes "user:password" out of an address. A proxy's may lack the scheme.
func cutLogin(name, address string) (bare, login string) {
	start := "://"
	if strings.HasSuffix(name, "proxy") {
		start = `^(?:\w+://)?`
	}
	at := regexp.MustCompile(start + `([^/:\s]*:[^/\s]+)@`).FindStringSubmatchIndex(address)
	if at == nil || strings.Contains(address[at[2]:at[3]], ":${") {
		return address, ""
	}
	login = address[at[2]:at[3]]
	if unescaped, err := url.PathUnescape(login); err == nil {
		login = unescaped
	}
	return address[:at[2]] + address[at[1]:], login
}
