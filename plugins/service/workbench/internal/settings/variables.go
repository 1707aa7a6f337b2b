package settings

import (
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// variables stand for a flag: Reef's own name first, and then the one from code-agents-webcli, if it has one.
func variables(flag string) []string {
	name := strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
	names := []string{"REEF_WORKBENCH_" + name}
	switch {
	case flag == "public-base-url", flag == "github-app-token", strings.HasSuffix(flag, "-alias"):
		return append(names, name)
	case flag == "data-dir", flag == "encryption-key", flag == "deploy-targets-enabled", strings.HasPrefix(flag, "container"):
		return append(names, "CODE_AGENTS_WEBCLI_"+name)
	}
	if other, ok := map[string]string{ //nolint:gosec // They are names.
		"github-client-id":      "GITHUB_OAUTH_CLIENT_ID",
		"github-client-secret":  "GITHUB_OAUTH_CLIENT_SECRET",
		"allowed-github-ids":    "GITHUB_ALLOWED_USER_IDS",
		"allow-any-github-user": "GITHUB_ALLOW_ANY_USER",
		"usage-window-hours":    "CLAUDE_SESSION_HOURS",
	}[flag]; ok {
		return append(names, other)
	}
	return names
}

// TakeVariables moves the workbench's variables out of this process's environment, so that no child gets them.
func TakeVariables() map[string]string {
	taken := map[string]string{"DEBUG": os.Getenv("DEBUG")} // Other programs read that one too.
	Defaults().flags().VisitAll(func(flag *pflag.Flag) {
		for _, name := range variables(flag.Name) {
			if value, set := os.LookupEnv(name); set {
				taken[name] = value
				_ = os.Unsetenv(name) // The name is valid.
			}
		}
	})
	return taken
}

// HideSecrets removes from this process's environment each variable that holds one of the secrets, as for "${NAME}" in the config.
func (s *Settings) HideSecrets() {
	secrets := []string{s.GitHubClientSecret, s.GitHubAppToken, s.NgrokAuthToken, s.Containers.EncryptionKey}
	for _, pair := range os.Environ() {
		if name, value, _ := strings.Cut(pair, "="); value != "" && slices.Contains(secrets, strings.TrimSpace(value)) {
			_ = os.Unsetenv(name) // The name is valid.
		}
	}
}
