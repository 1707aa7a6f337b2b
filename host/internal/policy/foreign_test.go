package policy_test

import (
	"testing"

	"github.com/reef/reef/host/internal/config"
	"github.com/reef/reef/host/internal/policy"
	"github.com/reef/reef/host/internal/redact"
	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/registry"
)

// To a POSIX shell the line only prints. cmd.exe knows no single quotes, and would delete the file.
func TestALineForCmdIsNeverRunUnasked(t *testing.T) {
	const line = ` :: command :: echo '& del notes.txt &'`
	for settings, want := range map[string]string{
		"":                                    "ask",
		anything + "auto_approve = ['shell']": "ask unknown",
		"allowed_commands = ['echo']":         "deny autonomy.allowed_commands",
	} {
		s := newSite(t, "[autonomy]\n"+settings)
		s.check(t, "allow"+line, nil)

		catalog := registry.Discover(nil, s.workspace)
		cfg, err := config.Load(config.Location{Home: s.home + "/.reef", Workspace: s.workspace}, catalog, nil, &redact.Secrets{})
		testkit.Must(t, err)
		s.Rules = policy.New(cfg, policy.Site{ForeignShell: true})
		s.check(t, want+line, nil)
	}
}
