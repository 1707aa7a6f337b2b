package settings

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
)

// aliased are the runtimes whose display name has a flag and a variable.
const aliased = "claude codex agent pi grok qwen kimi omp antigravity"

// flags change s. Their defaults are what it holds.
func (s *Settings) flags() *pflag.FlagSet {
	f := pflag.NewFlagSet("workbench", pflag.ContinueOnError)
	f.SortFlags = false
	text := func(value *string, name, usage string) { f.StringVar(value, name, *value, usage) }
	toggle := func(value *bool, name, usage string) { f.BoolVar(value, name, *value, usage) }

	f.IntVarP(&s.Port, "port", "p", s.Port, "the HTTPS port; 0 picks a free one")
	text(&s.Bind, "bind", "the IP `address` to listen on, in place of all")
	toggle(&s.NoOpen, "no-open", "open no browser")
	text(&s.DataDir, "data-dir", "the `folder` of the database and the certificates")
	text(&s.WorkingDir, "working-dir", "the `folder` that bounds what users may pick, in place of this one")
	toggle(&s.Setup, "setup", "ask the set-up's questions again")
	toggle(&s.Dev, "dev", "log each request and socket")
	text(&s.Cert, "cert", "a certificate's PEM `file`, in place of the generated one")
	text(&s.Key, "key", "the PEM `file` of its private key")

	text(&s.PublicBaseURL, "public-base-url", "the `URL` at which browsers reach the workbench")
	text(&s.GitHubClientID, "github-client-id", "the client `id` of a GitHub OAuth app")
	text(&s.GitHubClientSecret, "github-client-secret", "that app's client `secret`")
	text(&s.GitHubAppToken, "github-app-token", "a `token` with which to look accounts up")
	text(&s.GitHubURL, "github-url", "the `URL` of GitHub, or of an Enterprise Server")
	text(&s.GitHubAPIURL, "github-api-url", "the `URL` of its API, if not the usual one")
	f.Func("allowed-github-ids", "the numeric `ids` of the accounts that may sign in, with commas", func(list string) (err error) {
		s.AllowedGitHubIDs, err = ParseIDs(list)
		return err
	})
	toggle(&s.AllowAnyGitHubUser, "allow-any-github-user", "while no id is listed, give every account on GitHub a shell")
	text(&s.NgrokAuthToken, "ngrok-auth-token", "the `token` of an ngrok account")
	text(&s.NgrokDomain, "ngrok-domain", "a `domain` that is reserved there")
	text(&s.NPMRegistry, "npm-registry", "the `URL` of the registry that xterm.js is got from, once")
	text(&s.XtermDir, "xterm-dir", "the `folder` of its packages, in place of the one in the data directory")

	for id := range strings.FieldsSeq(aliased) {
		f.Func(id+"-alias", "the display `name` of the runtime "+id, func(name string) error {
			s.Aliases[id] = name
			return nil
		})
	}
	f.Float64Var(&s.UsageWindowHours, "usage-window-hours", s.UsageWindowHours, "the length of the rolling usage window")

	c := &s.Containers
	toggle(&c.DeployTargets, "deploy-targets-enabled", "offer environments in containers, and deploy targets")
	toggle(&c.Enabled, "containers", "with that, give each account a container")
	text(&c.Engine, "container-engine", "the `engine`: docker or podman")
	text(&c.Image, "container-image", "the `image` that each environment starts from")
	f.Float64Var(&c.CPUs, "container-cpus", c.CPUs, "the cores of one environment")
	text(&c.Memory, "container-memory", "the memory of one environment, as a `size` such as 4g")
	f.IntVar(&c.IdleMinutes, "container-idle-minutes", c.IdleMinutes, "stop an environment that has been idle for so long")
	text(&c.Setup, "container-setup", "a shell `command` that runs once in each new environment")
	text(&c.EncryptionKey, "encryption-key", "the `key` for deploy targets' secrets: 32 bytes in base64 or hex")
	return f
}

// Usage describes the flags.
func Usage() string { return Defaults().flags().FlagUsages() }

// SplitList parts a list at commas and spaces.
func SplitList(list string) []string { return strings.Fields(strings.ReplaceAll(list, ",", " ")) }

// ParseIDs reads a list of accounts' ids.
func ParseIDs(list string) (ids []int64, err error) {
	for _, word := range SplitList(list) {
		id, err := strconv.ParseInt(word, 10, 64)
		if err != nil || id <= 0 {
			return nil, fmt.Errorf("%q is no numeric id; `host workbench allow LOGIN` looks one up", word)
		}
		ids = append(ids, id)
	}
	return ids, nil
}
