// Package openclaw reads a home of OpenClaw, whose state is in SQLite databases or, formerly, in JSON files.
package openclaw

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reef/reef/plugins/service/migrate/internal/plan"
	"github.com/reef/reef/plugins/service/migrate/internal/source"
)

// Product is OpenClaw.
func Product() plan.Product { return plan.Product{Name: "openclaw", Home: home, Read: read} }

func home() (string, error) {
	user := source.Expand(cmp.Or(os.Getenv("OPENCLAW_HOME"), "~"), "")
	dir := filepath.Join(user, ".openclaw")
	if profile := os.Getenv("OPENCLAW_PROFILE"); profile != "" && !strings.EqualFold(profile, "default") {
		dir += "-" + profile
	} else if older := filepath.Join(user, ".clawdbot"); !source.Exists(dir) && source.Exists(older) {
		dir = older
	}
	return filepath.Abs(source.Expand(cmp.Or(os.Getenv("OPENCLAW_STATE_DIR"), dir), ""))
}

type reader struct {
	*plan.Plan
	home      string
	config    *source.Node
	state     *source.DB // Nil in the older layout.
	variables *variables
	agents    []*agent
	providers map[string]*source.Provider // Nil for one that Reef can't reach.
	// admitted are the identities that may write in private, and approved those whose pairing was approved.
	admitted, approved []string
}

type agent struct {
	*plan.Agent
	name, workspace, stateDir string
	own, defaults             *source.Node
	db                        *source.DB // Nil in the older layout.
	model                     string     // As PROVIDER/MODEL.
	checklist                 string     // The heartbeat's, where that is no file.
}

// setting is the agent's own, or else the one for all agents.
func (a *agent) setting(keys ...string) *source.Node {
	return cmp.Or(a.own.At(keys...), a.defaults.At(keys...))
}

func read(ctx context.Context, dir string) (*plan.Plan, error) {
	r := &reader{Plan: &plan.Plan{}, home: dir}
	r.Enforced = source.NewLimits()
	var err error
	if path := configPath(dir); path != "" {
		err = r.readHome(ctx, path)
	} else {
		err = r.readLoneWorkspace(ctx, dir)
	}
	if err = cmp.Or(err, ctx.Err()); err != nil {
		for _, open := range r.Open {
			err = errors.Join(err, open.Close())
		}
		return nil, err
	}
	return r.Plan, nil
}

// configPath is empty for a folder that isn't a home.
func configPath(dir string) string {
	paths := []string{filepath.Join(dir, "openclaw.json"), filepath.Join(dir, "clawdbot.json")}
	if chosen := os.Getenv("OPENCLAW_CONFIG_PATH"); chosen != "" {
		if usual, err := home(); err == nil && sameFolder(usual, dir) {
			return source.Expand(chosen, "")
		}
	}
	if i := slices.IndexFunc(paths, source.Exists); i >= 0 {
		return paths[i]
	}
	return ""
}

func sameFolder(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

// readLoneWorkspace reads the home that a workspace lies in, or else only its files.
func (r *reader) readLoneWorkspace(ctx context.Context, dir string) error {
	if path := configPath(filepath.Dir(dir)); path != "" {
		r.home = filepath.Dir(dir)
		r.Note("%s lies in OpenClaw's home, so all of that is brought.", dir)
		return r.readHome(ctx, path)
	}
	if !slices.ContainsFunc([]string{"AGENTS.md", "SOUL.md", "MEMORY.md", "memory"}, func(name string) bool { return source.Exists(filepath.Join(dir, name)) }) {
		return fmt.Errorf("%s has no openclaw.json, prompt files or memory, so it is neither OpenClaw's home nor a workspace", dir)
	}
	a := &agent{Agent: &plan.Agent{}, workspace: dir}
	r.Agents = []*plan.Agent{a.Agent}
	r.readWorkspace(a)
	r.Note("%s is a workspace. For settings, keys, jobs and conversations, name OpenClaw's home with --source.", dir)
	return nil
}

func (r *reader) readHome(ctx context.Context, path string) (err error) {
	if err := r.readConfig(path); err != nil {
		return err
	}
	// Without the databases, restrictions could be missed, so one that is damaged ends the run.
	if r.state, err = r.open(ctx, filepath.Join(r.home, "state", "openclaw.sqlite")); err != nil {
		return err
	}
	r.findAgents()
	for _, a := range r.agents {
		if a.db, err = r.open(ctx, filepath.Join(a.stateDir, "openclaw-agent.sqlite")); err != nil {
			return err
		}
	}
	approvals, err := r.approvals(ctx)
	if err != nil {
		return err
	}
	r.readProviders(ctx)
	r.readChannels(ctx)
	r.readJobs(ctx)
	for _, a := range r.agents {
		r.readModel(ctx, a)
		r.readTools(a, approvals)
		r.readHeartbeat(a)
		r.readWorkspace(a)
		r.readSkills(a)
		r.readConversations(ctx, a)
	}
	r.readShared(ctx)
	r.config.LeaveUnread(r.Plan, filepath.Base(path))
	return nil
}

func (r *reader) findAgents() {
	agents := r.config.At("agents")
	add := func(name string, own *source.Node) {
		r.agents = append(r.agents, &agent{Agent: &plan.Agent{ID: name}, name: strings.ToLower(name), own: own, defaults: agents.At("defaults")})
	}
	for name, own := range agents.At("entries").Fields() {
		add(name, own)
	}
	for _, own := range agents.At("list").Items() {
		add(own.At("id").Text(), own)
	}
	if len(r.agents) == 0 {
		add("main", nil)
	}
	system := cmp.Or(agents.At("defaults", "systemAgent", "agentId").Text(), "main")
	first := slices.IndexFunc(r.agents, func(a *agent) bool { return a.own.At("default").Bool(false) })
	if first < 0 && agents.At("list") == nil {
		first = slices.IndexFunc(r.agents, func(a *agent) bool { return a.name == system })
	}
	main := r.agents[max(first, 0)]
	r.agents = slices.Insert(slices.DeleteFunc(r.agents, func(a *agent) bool { return a == main }), 0, main)
	main.ID = ""
	folders := &source.Workspaces{Home: r.home, Own: ".openclaw"}
	for _, a := range r.agents {
		r.locate(a, folders)
		a.model = a.primary()
		r.Agents = append(r.Agents, a.Agent)
		if a.own.SkipKeys("name", "default", "identity"); a != main { // IDENTITY.md says who it is.
			a.own.Copy(a.Agent, "name description")
		}
	}
}

func (r *reader) locate(a *agent, folders *source.Workspaces) {
	find := func(path string) string { return source.Rehome(path, r.home, ".openclaw") }
	a.stateDir = find(cmp.Or(a.own.At("agentDir").Text(), filepath.Join("agents", a.name, "agent")))
	own, shared := a.own.At("workspace").Text(), a.defaults.At("workspace").Text()
	switch {
	case own != "":
		a.workspace = own
	case a.ID == "":
		a.workspace = cmp.Or(shared, os.Getenv("OPENCLAW_WORKSPACE_DIR"), "workspace")
	case shared != "" && source.Exists(filepath.Join(find(shared), a.name)):
		a.workspace = filepath.Join(find(shared), a.name)
	default:
		a.workspace = "workspace-" + a.name
	}
	a.workspace = folders.Find(a.workspace)
}

// agent finds one by its id. With none, it is the main one.
func (r *reader) agent(id string) *agent {
	if i := slices.IndexFunc(r.agents, func(a *agent) bool { return id == "" || strings.EqualFold(a.name, id) }); i >= 0 {
		return r.agents[i]
	}
	return nil
}

// readShared reads what holds for every agent. Profiles inherit it from the main one.
func (r *reader) readShared(ctx context.Context) {
	main := r.Agents[0]
	r.config.Copy(main, "agents.defaults.userTimezone:user_timezone cron.enabled")
	r.readSearch(ctx)
	r.variables.bring(r.Plan)
	r.config.SkipKeys("$schema", "meta", "wizard", "update", "telemetry")
	if gateway := r.config.At("gateway"); gateway != nil {
		gateway.Skip()
		r.Leave("the gateway's settings and paired devices", "Reef's gateway has another protocol, listens on this machine only, and pairs its clients anew")
	}
	source.LeaveIfThere(r.Plan, filepath.Join(r.home, "extensions"), "OpenClaw's plugins don't run in Reef")
	source.LeaveIfThere(r.Plan, filepath.Join(r.home, "hooks"), "OpenClaw's hooks don't run in Reef")
	source.LeaveIfThere(r.Plan, filepath.Join(r.home, "media"), "conversations keep their text only")
	source.LeaveIfThere(r.Plan, filepath.Join(r.home, "browser"), "sign in again in Reef's browser")
	r.each(ctx, r.state, "secret_store_entries", "WHERE deleted_at_ms IS NULL", func(row source.Row) {
		if !r.variables.used[row["name"]] {
			r.Leave("the stored secret "+row["name"], "no setting refers to it; give it to commands with `host envs set`")
		}
	})
	folders, _ := os.ReadDir(filepath.Join(r.home, "agents")) // There may be none.
	for _, folder := range folders {
		if r.agent(folder.Name()) == nil {
			source.LeaveIfThere(r.Plan, filepath.Join(r.home, "agents", folder.Name()), "the config has no such agent")
		}
	}
}
