package picoclaw

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/reef/reef/plugins/service/migrate/internal/plan"
	"github.com/reef/reef/plugins/service/migrate/internal/source"
)

// readAgents gives the agents' workspaces, in their order.
func (r *reader) readAgents() (workspaces []string) {
	entries := slices.Clone(r.config.At("agents", "list").Items())
	if i := slices.IndexFunc(entries, func(n *source.Node) bool { return n.At("default").Bool(false) }); i > 0 {
		entries[0], entries[i] = entries[i], entries[0]
	} else if len(entries) == 0 {
		entries = []*source.Node{nil}
	}
	folders := source.Workspaces{Home: r.home, Own: homeName}
	for i, entry := range entries {
		agent := &plan.Agent{ID: strings.ToLower(cmp.Or(entry.At("id").Text(), "main"))}
		r.Agents, r.ids[agent.ID] = append(r.Agents, agent), agent
		dir := r.defaultWorkspace()
		if !entry.At("default").Bool(false) && agent.ID != "main" {
			dir = filepath.Join(filepath.Dir(dir), "workspace-"+filepath.Base(agent.ID))
		}
		dir = folders.Find(cmp.Or(entry.At("workspace").Text(), dir))
		if workspaces = append(workspaces, dir); i > 0 {
			entry.Copy(agent, "name")
		}
		r.readAgent(agent, entry, dir)
	}
	r.setRoutes()
	r.readDefaults(r.Agents[0])
	return workspaces
}

func (r *reader) readAgent(agent *plan.Agent, entry *source.Node, dir string) {
	r.readWorkspace(agent, dir)
	front := r.readDefinition(dir)
	model, fallbacks := entry.At("model"), r.defaults.At("model_fallbacks").Texts()
	if model.At("fallbacks") != nil {
		fallbacks = model.At("fallbacks").Texts()
	}
	r.choose(agent, cmp.Or(front.Model, model.Text(), model.At("primary").Text(), r.defaultModel()), fallbacks)
	r.limitTools(agent, front.Tools)
	source.SetMCP(r.Plan, agent, r.mcpServers(agent, front))

	source.Skills(r.Plan, agent, filepath.Join(r.home, "skills"), r.home)
	if only := slices.Concat(front.Skills, entry.At("skills").Texts()); len(only) > 0 {
		agent.Skills = slices.DeleteFunc(agent.Skills, func(skill string) bool { return !slices.Contains(only, filepath.Base(skill)) })
	}
}

func (r *reader) readWorkspace(agent *plan.Agent, dir string) {
	source.Workspace(r.Plan, agent, dir, "cron", "sessions", "state", "heartbeat.log", configName+"*", ".security.yml*", "auth.json")
	source.Rename(agent, "AGENT.md", "AGENTS.md")
	source.Rename(agent, "memory/MEMORY.md", "MEMORY.md")
	daily := regexp.MustCompile(`^memory/\d{6}/(\d{4})(\d\d)(\d\d)\.md$`)
	for _, file := range slices.Clone(agent.Files) {
		source.Rename(agent, file.Path, daily.ReplaceAllString(file.Path, "memory/$1-$2-$3.md"))
	}
	source.Notes(r.Plan, agent)                            // PicoClaw put the latest in each prompt, and Reef recalls memories.
	if !hasTasks(source.FileText(agent, "HEARTBEAT.md")) { // In Reef its instructions would cost a model call at each beat.
		source.Drop(r.Plan, agent, "HEARTBEAT.md", "it has no tasks")
	}
}

// hasTasks is false of the heartbeat's template.
func hasTasks(text string) bool {
	if _, tasks, marked := strings.Cut(text, "Add your heartbeat tasks below this line:"); marked {
		text = tasks
	}
	return regexp.MustCompile(`(?m)^\s*[^#\s]`).MatchString(text)
}

func (r *reader) readDefaults(main *plan.Agent) {
	r.defaults.Copy(main, "temperature:default_temperature restrict_to_workspace:autonomy.workspace_only max_llm_retries:reliability.provider_retries")
	for theirs, ours := range map[string]string{"max_tool_iterations": "max_tool_iterations", "max_tokens": "max_output_tokens", "context_window": "max_input_length"} {
		if n := r.defaults.At(theirs).Int(); n > 0 {
			main.Set(n, "agent", ours)
		}
	}
	heartbeat := r.config.At("heartbeat")
	if heartbeat.Skip(); heartbeat.At("enabled").Bool(true) && source.FileText(main, "HEARTBEAT.md") != "" {
		main.Set(object{"enabled": true, "target": "last", "interval_minutes": max(5, cmp.Or(heartbeat.At("interval").Int(), 30))}, "heartbeat")
	}
}
