// Package settings resolves the workbench's settings: a flag, then a variable, then Reef's config, then the default.
package settings

import (
	"cmp"
	"net"
	"slices"
	"strconv"
	"strings"
)

// Settings are the table [workbench]. The tags are its schema, and the fields that it lacks come only from flags and variables.
type Settings struct {
	Port       int    `json:"port,omitempty" default:"32352" min:"0" max:"65535" jsonschema:"The HTTPS port. 0 picks a free one."`
	Bind       string `json:"bind,omitempty" jsonschema:"The IP address to listen on once sign-in is configured. When unset, all of this machine's."`
	DataDir    string `json:"data_dir,omitempty" jsonschema:"Holds the database and the certificates. When unset, the folder workbench in Reef's home."`
	WorkingDir string `json:"working_dir,omitempty" jsonschema:"Bounds the folders that users may pick. When unset, the one that the server starts in."`
	Cert       string `json:"cert,omitempty" jsonschema:"A certificate's PEM file, in place of the generated one."`
	Key        string `json:"key,omitempty" jsonschema:"The PEM file of its private key."`

	PublicBaseURL      string  `json:"public_base_url,omitempty" jsonschema:"Where browsers reach the workbench. When unset, https://localhost and the port."`
	GitHubClientID     string  `json:"github_client_id,omitempty" jsonschema:"The client id of a GitHub OAuth app."`
	GitHubClientSecret string  `json:"github_client_secret,omitempty" secret:"true" jsonschema:"That app's client secret."`
	GitHubAppToken     string  `json:"github_app_token,omitempty" secret:"true" jsonschema:"A token with which to look accounts up, where GitHub wants one."`
	GitHubURL          string  `json:"github_url,omitempty" default:"https://github.com" jsonschema:"GitHub's address, or an Enterprise Server's."`
	GitHubAPIURL       string  `json:"github_api_url,omitempty" jsonschema:"The address of its API. When unset, it follows from github_url."`
	AllowedGitHubIDs   []int64 `json:"allowed_github_ids,omitempty" jsonschema:"The numeric ids of the accounts that may sign in. Each gets a shell."`
	AllowAnyGitHubUser bool    `json:"allow_any_github_user,omitempty" jsonschema:"While allowed_github_ids is empty, let every account on GitHub in."`

	NgrokAuthToken string `json:"ngrok_auth_token,omitempty" secret:"true" jsonschema:"Opens an ngrok tunnel, with ngrok_domain."`
	NgrokDomain    string `json:"ngrok_domain,omitempty" jsonschema:"A domain that is reserved at ngrok."`

	NPMRegistry string `json:"npm_registry,omitempty" default:"https://registry.npmjs.org" jsonschema:"Where xterm.js is got from, once."`
	XtermDir    string `json:"xterm_dir,omitempty" jsonschema:"Holds its npm packages. When unset, the folder xterm in data_dir."`

	Aliases          map[string]string `json:"aliases,omitempty" jsonschema:"Display names, by a runtime's id."`
	UsageWindowHours float64           `json:"usage_window_hours,omitempty" default:"5" min:"0.1" max:"8760" jsonschema:"The length of the rolling usage window."`

	Containers Containers `json:"containers,omitzero"`

	NoOpen bool `json:"-"`
	Setup  bool `json:"-"`
	// Dev asks for diagnostics of sockets, and Debug for terminals' raw output in the log.
	Dev   bool `json:"-"`
	Debug bool `json:"-"`
}

// Containers are the settings of environments, deploy targets and projects.
type Containers struct {
	// DeployTargets is the feature gate. Without it, none of the rest has any effect.
	DeployTargets bool    `json:"deploy_targets_enabled,omitempty" jsonschema:"Offer environments in containers, and deploy targets."`
	Enabled       bool    `json:"enabled,omitempty" jsonschema:"Give each account a container as this table describes it, while there is no deploy target."`
	Engine        string  `json:"engine,omitempty" default:"docker" enum:"docker,podman" jsonschema:"The container engine."`
	Image         string  `json:"image,omitempty" default:"docker.io/library/node:22-bookworm" jsonschema:"The image that each environment starts from."`
	CPUs          float64 `json:"cpus,omitempty" min:"0" jsonschema:"The cores of one environment. 0 for no limit."`
	Memory        string  `json:"memory,omitempty" jsonschema:"The memory of one environment, such as 4g. When unset, no limit."`
	IdleMinutes   int     `json:"idle_minutes,omitempty" min:"0" jsonschema:"Stop an environment that has been idle for so long. 0 never does."`
	Setup         string  `json:"setup,omitempty" jsonschema:"A shell command that runs once in each new environment."`
	EncryptionKey string  `json:"encryption_key,omitempty" secret:"true" jsonschema:"32 bytes in base64 or hex, for the secrets of deploy targets."`
}

// HasApp reports whether there is an OAuth app to sign in with.
func (s *Settings) HasApp() bool { return s.GitHubClientID != "" && s.GitHubClientSecret != "" }

// SignInConfigured reports whether anyone at all can sign in.
func (s *Settings) SignInConfigured() bool {
	return s.HasApp() && (len(s.AllowedGitHubIDs) > 0 || s.AllowAnyGitHubUser)
}

// Allows reports whether an account may be signed in.
func (s *Settings) Allows(id int64) bool {
	return slices.Contains(s.AllowedGitHubIDs, id) || len(s.AllowedGitHubIDs) == 0 && s.AllowAnyGitHubUser
}

// Address is the one to listen on: loopback, until sign-in is configured.
func (s *Settings) Address() string {
	if !s.SignInConfigured() {
		return net.JoinHostPort("127.0.0.1", strconv.Itoa(s.Port))
	}
	return net.JoinHostPort(s.Bind, strconv.Itoa(s.Port))
}

// BaseURL is where browsers reach a server on this port. It has no slash at its end.
func (s *Settings) BaseURL(port int) string {
	if s.PublicBaseURL == "" && s.NgrokDomain != "" {
		return "https://" + s.NgrokDomain
	}
	return cmp.Or(s.PublicBaseURL, "https://localhost:"+strconv.Itoa(port))
}

// GitHubAPI is the address of GitHub's REST API.
func (s *Settings) GitHubAPI() string {
	switch host := strings.TrimPrefix(s.GitHubURL, "https://"); {
	case s.GitHubAPIURL != "":
		return s.GitHubAPIURL
	case host == "github.com" || strings.HasSuffix(host, ".ghe.com"):
		return "https://api." + host
	}
	return s.GitHubURL + "/api/v3"
}
