package config

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reef/reef/proto/system"
)

// checkAgents reports what would let two agents get in each other's way.
func (c *Config) checkAgents() {
	if active, err := c.Find(c.ActiveAgent); err != nil || c.ActiveAgent == ActiveAgent {
		c.report(key{"active_agent"}, Fatal, fmt.Sprintf("active_agent is %q, which is no agent here; choose one with `host agents use`", c.ActiveAgent))
	} else if !active.Profile.Enabled {
		c.report(key{"active_agent"}, Fatal, fmt.Sprintf("the active agent, %s, can't be disabled; choose another with `host agents use`, or enable it", active.ID()))
	}
	if len(c.profiles) > 0 {
		c.checkWorkspaces()
		c.checkAccounts()
	}
}

func (c *Config) checkWorkspaces() {
	home, agents := realPath(c.Home), c.HomeAgents()
	var dirs []string
	for i, p := range agents {
		dir := realPath(p.Workspace)
		fail := func(why string) {
			k := p.table().child("workspace")
			c.reportInFile(k, Fatal, fmt.Sprintf("%s %s; give each agent a folder of its own", k, why))
		}
		// A workspace is open to tools even inside the home, so it mustn't be a folder that Reef uses there.
		usual := realPath(c.For(p.AgentID).Workspace)
		switch other := slices.IndexFunc(dirs, func(other string) bool { return inside(dir, other) || inside(other, dir) }); {
		case other >= 0:
			fail("overlaps the workspace of the agent " + agents[other].ID())
		case i == 0:
		case inside(home, dir):
			fail("holds Reef's home")
		case inside(dir, home) && dir != usual && !inside(dir, filepath.Join(home, "workspaces")):
			fail("lies among Reef's own files, and not under " + filepath.Join(c.Home, "workspaces"))
		}
		dirs = append(dirs, dir)
	}
}

// realPath follows the links in as much of a path as exists.
func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	} else if filepath.Dir(path) == path {
		return path
	}
	return filepath.Join(realPath(filepath.Dir(path)), filepath.Base(path))
}

// inside also holds on a disk that ignores case.
func inside(path, dir string) bool {
	return system.Within(strings.ToLower(path), strings.ToLower(dir))
}

// checkAccounts refuses one bot for two agents, who would take each other's messages.
func (c *Config) checkAccounts() {
	users := map[[2]string]string{}
	for _, agent := range c.HomeAgents() {
		for name, channel := range agent.Channels() {
			credentials, known := agent.credentials(channel)
			account := [2]string{name, credentials}
			if !agent.Profile.Enabled || !channel.On() || !known {
				continue
			}
			if first, taken := users[account]; taken {
				c.reportInFile(agent.table().child(tableOf(channel.Plugin)...), Fatal,
					fmt.Sprintf("the agents %s and %s have the same %s bot; give each its own, or leave the channel to one of them", first, agent.ID(), name))
			}
			users[account] = agent.ID()
		}
	}
}

// credentials joins what names a channel's account: the settings that set-up asks for, with the first secret among them.
// A channel that asks for nothing has one account, unless that is linked.
func (c *Config) credentials(channel *Channel) (joined string, known bool) {
	table, _ := c.pluginTable(channel.Plugin) // Loading has checked its schema.
	settings := channel.Plugin.Settings()
	asked := channel.Plugin.AskedSettings()
	secret := slices.IndexFunc(asked, func(key string) bool { return settings[key].Secret })
	for i, key := range asked {
		if value, set := table[key]; set && value != "" && (!settings[key].Secret || i == secret) {
			joined += strings.TrimSpace(fmt.Sprint(value)) + "\n"
		}
	}
	return joined, joined != "" || len(asked) == 0 && !channel.Terms.Links
}
