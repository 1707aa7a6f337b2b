package config

import (
	"fmt"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // Small boards and containers have no zone files.
	"unicode"

	"github.com/reef/reef/host/internal/domain"
	"github.com/reef/reef/host/internal/redact"
)

const defaultToolIterations = 10

// finish settles spellings, and checks what a schema can't say.
func (c *Config) finish(secrets *redact.Secrets) {
	fail := func(name, format string, args ...any) {
		c.report(strings.Split(name, "."), Fatal, name+" "+fmt.Sprintf(format, args...))
	}
	if c.Autonomy.Level == "readonly" {
		c.Autonomy.Level = "read_only"
	}
	if c.Agent.MaxToolIterations == 0 {
		c.Agent.MaxToolIterations = defaultToolIterations
	}
	for _, text := range []*string{&c.DefaultProvider, &c.DefaultModel, &c.APIKey, &c.APIURL} {
		*text = strings.TrimSpace(*text)
	}
	_, customURL, _ := strings.Cut(c.DefaultProvider, ":")
	AddURLSecrets(secrets, customURL)
	AddURLSecrets(secrets, c.APIURL)
	for _, name := range c.Autonomy.ShellEnvPassthrough {
		if AddURLSecrets(secrets, os.Getenv(name)); namesCredential(name) {
			secrets.Add(os.Getenv(name))
		}
	}

	c.finishStorage()
	c.finishMemory(secrets)
	c.finishProviders(secrets)
	c.finishGateway(fail)
	c.finishProxy(fail, secrets)
	c.finishObservability(fail, secrets)
	c.finishHeartbeat(fail)
	c.Zone = time.Local
	if c.UserTimezone != "" {
		var err error
		if c.Zone, err = time.LoadLocation(c.UserTimezone); err != nil {
			fail("user_timezone", "must be an IANA zone such as Europe/Paris, not %q", c.UserTimezone)
		}
	}
	c.checkSecurity(fail)
	c.checkAutonomy(fail)
}

func (c *Config) checkSecurity(fail func(name, format string, args ...any)) {
	for _, id := range c.Owner {
		if channel, sender, _ := strings.Cut(id, ":"); channel == "" || sender == "" || sender == "*" {
			fail("owner", "must list identities as channel:id, not %q", id)
		}
	}
	if otp := c.Security.OTP; otp.CacheValidSecs < otp.TokenTTLSecs {
		fail("security.otp.cache_valid_secs", "must be at least token_ttl_secs, which is %d", otp.TokenTTLSecs)
	}
	for _, pattern := range c.Security.OTP.GatedDomains {
		if err := domain.CheckPattern(pattern); err != nil {
			fail("security.otp.gated_domains", "is wrong: %v", err)
		}
	}
}

// checkAutonomy is about the variables and the paths that commands get.
func (c *Config) checkAutonomy(fail func(name, format string, args ...any)) {
	for table, names := range map[string][]string{
		"autonomy.shell_env_passthrough": c.Autonomy.ShellEnvPassthrough,
		"envs":                           slices.Collect(maps.Keys(c.Envs)),
	} {
		for _, name := range names {
			if !isVariableName(name) {
				fail(table, "must name variables with letters, digits and _, not %q", name)
			}
		}
	}
	if slices.Contains(c.Autonomy.AllowedRoots, "") || slices.Contains(c.Autonomy.ForbiddenPaths, "") {
		fail("autonomy", "must not list an empty path")
	}
	for name, paths := range map[string][]string{"autonomy.allowed_roots": c.Autonomy.AllowedRoots, "autonomy.forbidden_paths": c.Autonomy.ForbiddenPaths} {
		if strings.ContainsFunc(strings.Join(paths, ""), unicode.IsControl) { // As "C:\temp\new" has.
			fail(name, "has a path with a tab or another control character; %s", quoteBackslashes)
		}
	}
}

// AddURLSecrets masks the credentials that an address may carry in its user part or its query.
func AddURLSecrets(secrets *redact.Secrets, address string) {
	u, err := url.Parse(address)
	if err != nil {
		return
	}
	password, _ := u.User.Password()
	secrets.Add(password)
	for name, values := range u.Query() {
		if carriesCredential(name) {
			secrets.Add(values[0])
		}
	}
}

func isVariableName(name string) bool {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
	return name != "" && strings.Contains(letters, name[:1]) && strings.Trim(name, letters+"0123456789") == ""
}

// ZoneName is the IANA name of Zone if the config or TZ gives one, and otherwise "".
func (c *Config) ZoneName() string {
	if c.UserTimezone == "" && c.Zone.String() != "Local" && !strings.HasPrefix(c.Zone.String(), "/") {
		return c.Zone.String()
	}
	return c.UserTimezone
}
