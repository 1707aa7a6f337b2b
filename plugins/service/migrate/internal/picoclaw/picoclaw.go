// Package picoclaw reads a PicoClaw home, with a config of any version from 0 to 3.
package picoclaw

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/reef/reef/plugins/service/migrate/internal/plan"
	"github.com/reef/reef/plugins/service/migrate/internal/source"
)

const (
	homeName, configName = ".picoclaw", "config.json"
	latestVersion        = 3
)

// Product is PicoClaw.
func Product() plan.Product { return plan.Product{Name: "picoclaw", Home: findHome, Read: read} }

func findHome() (string, error) {
	if home := os.Getenv("PICOCLAW_HOME"); home != "" {
		return home, nil
	}
	user, err := os.UserHomeDir()
	return filepath.Join(user, homeName), err
}

// reader is one reading of a home.
type reader struct {
	*plan.Plan
	home string
	// configDir is where secrets' files are.
	configDir        string
	config, defaults *source.Node
	models           []*model
	// ids are the agents by theirs, and owners those of each agent's channels.
	ids    map[string]*plan.Agent
	owners map[*plan.Agent][]string
}

func read(ctx context.Context, home string) (*plan.Plan, error) {
	path := filepath.Join(home, configName)
	if named := os.Getenv("PICOCLAW_CONFIG"); named != "" {
		usual, _ := findHome()
		if usual, _ = filepath.EvalSymlinks(usual); usual == home {
			path = named
		}
	}
	config, err := readConfig(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no %s; name PicoClaw's home, usually ~/%s, with --source", path, homeName)
	} else if err != nil {
		return nil, err
	} else if version := config.At("version").Int(); version > latestVersion {
		return nil, fmt.Errorf("%s has version %d, and this Reef reads up to %d; upgrade Reef", path, version, latestVersion)
	}
	r := &reader{
		Plan: &plan.Plan{}, home: home, configDir: filepath.Dir(path), config: config, defaults: config.At("agents", "defaults"),
		ids: map[string]*plan.Agent{}, owners: map[*plan.Agent][]string{},
	}
	r.readModels()
	workspaces := r.readAgents()
	r.readTools()
	r.readChannels()
	r.readKeys()
	r.readJobs(r.defaultWorkspace())
	for i, agent := range r.Agents {
		r.readSessions(agent, workspaces[i])
	}
	config.SkipKeys("version", "build_info")
	skipDisabled(config)
	config.LeaveUnread(r.Plan, filepath.Base(path))
	r.Enforced = append(r.Enforced,
		"Commands run in a sandbox, and those that aren't in autonomy.allowed_commands or need the network are asked about",
		"autonomy.max_cost_per_day_cents and autonomy.max_actions_per_hour limit spend and side effects; `host config get autonomy` shows them",
		"USER.md, MEMORY.md and the daily notes are the owner's alone",
	)
	return r.Plan, ctx.Err()
}

// skipDisabled keeps what is switched off out of the report.
func skipDisabled(n *source.Node) {
	for _, field := range n.Fields() {
		if !field.At("enabled").Bool(true) {
			field.Skip()
		}
		skipDisabled(field)
	}
}

func (r *reader) defaultWorkspace() string {
	return source.Rehome(cmp.Or(r.defaults.At("workspace").Text(), "workspace"), r.home, homeName)
}
