// Package copaw reads a home of CoPaw: one with an agent in each of its workspaces, or the older one that is a single agent.
package copaw

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/reef/reef/plugins/service/migrate/internal/plan"
	"github.com/reef/reef/plugins/service/migrate/internal/source"
)

const (
	mainID = "default"
	helpID = "CoPaw_QA_Agent_0.1beta1"
)

// Product is CoPaw.
func Product() plan.Product { return plan.Product{Name: "copaw", Home: home, Read: read} }

func home() (string, error) {
	return filepath.Abs(source.Expand(cmp.Or(os.Getenv("COPAW_WORKING_DIR"), "~/.copaw"), ""))
}

type reader struct {
	*plan.Plan
	home, secrets string
	config        *source.Node
	folders       source.Workspaces
	providers     map[string]*provider
	active        *source.Node // The model of agents that chose none.
}

// agent is one workspace. In the older layout its settings are the config's own, some of them under "agents".
type agent struct {
	*plan.Agent
	name, dir           string
	settings, behaviour *source.Node
	guardsServers       bool // It restricts a tool that may be an MCP server's.
}

func read(ctx context.Context, home string) (*plan.Plan, error) {
	name := cmp.Or(os.Getenv("COPAW_CONFIG_FILE"), "config.json")
	config, err := source.JSONTree(source.Expand(name, home))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s has no %s, so it isn't CoPaw's home", home, name)
	} else if err != nil {
		return nil, err
	}
	r := &reader{Plan: &plan.Plan{}, home: home, config: config, folders: source.Workspaces{Home: home, Own: ".copaw"}}
	r.secrets = source.Expand(cmp.Or(os.Getenv("COPAW_SECRET_DIR"), filepath.Clean(home)+".secret"), "")
	r.Enforced = source.NewLimits()
	r.readProviders()
	for _, id := range r.agentIDs() {
		if err := cmp.Or(ctx.Err(), r.readAgent(id)); err != nil {
			return nil, err
		}
	}
	r.readShared(r.Agents[0])
	config.LeaveUnread(r.Plan, name)
	return r.Plan, nil
}

// agentIDs has the main agent first.
func (r *reader) agentIDs() []string {
	others := slices.DeleteFunc(r.config.At("agents", "profiles").Keys(), func(id string) bool { return id == mainID })
	return append([]string{mainID}, others...)
}

func (r *reader) readAgent(id string) error {
	ref := r.config.At("agents", "profiles", id)
	a, err := r.openAgent(id, ref)
	if err != nil && id == mainID {
		return err
	} else if ref.Skip(); err != nil {
		r.Leave("the agent "+id, err.Error())
		return nil
	}
	if sessions, _ := os.ReadDir(filepath.Join(a.dir, "sessions")); id == helpID && len(sessions) == 0 {
		r.Leave("the agent "+id, "it is CoPaw's help about itself, and was never used")
		return nil
	}
	r.Agents = append(r.Agents, a.Agent)
	enabled := ref.At("enabled").Bool(true)
	if id != mainID {
		a.ID = id
		a.Set(enabled, "enabled")
		a.settings.Copy(a.Agent, "name description")
		if r.config.At("agents", "active_agent").Text() == id && enabled {
			r.Note("CoPaw's active agent was %s. To make it Reef's, see `host agents use`.", id)
		}
	}
	r.readModel(a)
	r.readRunning(a)
	r.readChannels(a, enabled)
	r.readTools(a)
	r.readServers(a)
	r.readHeartbeat(a)
	r.readWorkspace(a)
	r.readJobs(a)
	r.readConversations(a)
	if a.settings != r.config {
		a.settings.SkipKeys("id", "name", "description", "workspace_dir", "last_dispatch")
		a.settings.LeaveUnread(r.Plan, a.name+"'s agent.json")
	}
	return nil
}

func (r *reader) openAgent(id string, ref *source.Node) (*agent, error) {
	a := &agent{Agent: &plan.Agent{}, name: id, settings: r.config, behaviour: r.config.At("agents")}
	a.dir = r.folders.Find(cmp.Or(ref.At("workspace_dir").Text(), filepath.Join("workspaces", id)))
	own, err := source.JSONTree(filepath.Join(a.dir, "agent.json"))
	switch {
	case err == nil:
		a.settings, a.behaviour = own, own
		// CoPaw keeps the older layout's copies of these only so that it can be downgraded.
		r.config.SkipKeys("channels", "mcp", "tools")
		r.config.At("agents").SkipKeys("defaults", "running", "llm_routing", "language", "system_prompt_files")
	case !errors.Is(err, fs.ErrNotExist) || id != mainID:
		return nil, err
	case ref == nil || !source.Exists(a.dir):
		a.dir = r.home
	}
	return a, nil
}

// readShared reads what holds for every agent. Profiles inherit it from the main one.
func (r *reader) readShared(main *plan.Agent) {
	r.config.Copy(main, "user_timezone show_tool_details")
	r.config.SkipKeys("last_api", "last_dispatch")
	r.config.At("agents").SkipKeys("active_agent", "agent_order", "installed_md_files_language")
	r.readVariables(main)
	for _, part := range [][2]string{
		{filepath.Join(r.home, "custom_channels"), "channels in Python don't run in Reef"},
		{filepath.Join(r.home, "plugins"), "plugins in Python don't run in Reef"},
		{filepath.Join(r.home, "models"), "serve these models with Ollama or llama.cpp"},
		{filepath.Join(r.home, "local_models"), "serve these models with Ollama or llama.cpp"},
		{filepath.Join(r.home, "skill_pool"), "only the skills that an agent has are copied; add others with `host skills install`"},
		{filepath.Join(r.home, "token_usage.json"), "Reef counts spending from now on"},
		{filepath.Join(r.secrets, "auth.json"), "Reef's console pairs by a code, not a password"},
	} {
		source.LeaveIfThere(r.Plan, part[0], part[1])
	}
}

// optional reads a file that need not exist, and reports one that can't be read.
func (r *reader) optional(path string) *source.Node { return source.OptionalTree(r.Plan, path) }
