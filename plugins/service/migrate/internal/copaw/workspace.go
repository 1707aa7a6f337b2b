package copaw

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reef/reef/plugins/service/migrate/internal/source"
)

// state has the patterns of what CoPaw keeps for itself in a workspace, which in the older layout is its home.
func state() []string {
	return []string{
		"agent.json*", "config*.json*", "config*.bak", "providers.json*", "envs.json*", ".env", "skill.json*", ".skill.json*", "token_usage.json",
		"dingtalk*.json", "feishu_receive_ids.json", "weixin_*", "copaw*.log*", "debug_history.jsonl", ".bootstrap_completed", ".telemetry_collected", ".reme_store*",
		jobsFile() + "*", chatsFile() + "*", "copaw_file_metadata.json", "compact_invalid_*",
		"sessions", "dialog", "browser", "file_store", "embedding_cache", "tool_result", "logs",
		"skill", "active_skills", "customized_skills", "skill_pool", "workspaces", "custom_channels", "plugins", "models", "local_models", "venv", "bin",
	}
}

func (r *reader) readWorkspace(a *agent) {
	skip := append(state(), r.sensitive(a)...)
	if source.Exists(filepath.Join(a.dir, ".bootstrap_completed")) {
		skip = append(skip, "BOOTSTRAP.md")
	}
	source.Workspace(r.Plan, a.Agent, a.dir, skip...)
	source.Notes(r.Plan, a.Agent)
	source.LeaveIfThere(r.Plan, filepath.Join(a.dir, "dialog"), "CoPaw moved these messages out of their conversations, which keep a summary of them")
	source.LeaveIfThere(r.Plan, filepath.Join(a.dir, "browser"), "sign in again in Reef's browser")
	source.Rename(a.Agent, os.Getenv("COPAW_HEARTBEAT_FILE"), "HEARTBEAT.md")
	for _, name := range a.behaviour.At("system_prompt_files").Texts() {
		if !slices.Contains([]string{"AGENTS.md", "SOUL.md", "TOOLS.md", "IDENTITY.md", "USER.md", "PROFILE.md", "MEMORY.md"}, name) {
			r.Leave(name+" in "+a.name+"'s prompt", "Reef's prompt files have fixed names; move its text into AGENTS.md")
		}
	}
	r.readSkills(a)
}

// sensitive gives the guarded paths that lie in the workspace. No tool of Reef's reaches the others.
func (r *reader) sensitive(a *agent) (patterns []string) {
	literal := strings.NewReplacer(`*`, `\*`, `?`, `\?`, `[`, `\[`)
	for _, security := range r.guards(a) {
		security.At("file_guard").SkipKeys("enabled")
		for _, written := range security.At("file_guard", "sensitive_files").Texts() {
			path := source.Rehome(written, r.home, ".copaw")
			if filepath.IsLocal(written) && written[0] != '~' {
				path = filepath.Join(a.dir, written)
			}
			if rel, err := filepath.Rel(a.dir, path); err == nil && filepath.IsLocal(rel) {
				patterns = append(patterns, literal.Replace(filepath.ToSlash(rel)))
				r.Leave(path, "the file guard kept it from the agent, and in Reef's workspace nothing would")
			}
		}
	}
	return patterns
}

// readSkills keeps the user's own. A workspace lists them in skill.json, or formerly kept those in use in active_skills.
func (r *reader) readSkills(a *agent) {
	listed := r.optional(filepath.Join(a.dir, "skill.json")).At("skills")
	if listed == nil {
		for _, folder := range []string{"customized_skills", "active_skills"} {
			source.Skills(r.Plan, a.Agent, filepath.Join(a.dir, folder), a.dir)
		}
	}
	var kept, names, off, stock []string
	for _, folder := range a.Skills {
		name := filepath.Base(folder)
		entry := listed.At(name)
		if slices.Contains(names, name) {
			continue
		}
		names = append(names, name)
		if cmp.Or(entry.At("source").Text(), likelySource(folder)) == "builtin" {
			stock = append(stock, name)
			continue
		}
		kept = append(kept, folder)
		if channels := entry.At("channels").Texts(); len(channels) > 0 && !slices.Contains(channels, "all") {
			off = append(off, name)
			r.Leave("the channels of "+a.name+"'s skill "+name, "Reef's skills serve every channel, so it is switched off; see `host skills config`")
		} else if !entry.At("enabled").Bool(listed == nil && source.Exists(filepath.Join(a.dir, "active_skills", name))) {
			off = append(off, name)
		}
		if len(entry.At("config").Keys()) > 0 {
			r.Leave("the config of "+a.name+"'s skill "+name, "give a skill's commands their variables with `host envs set`")
		}
	}
	if a.Skills = kept; len(stock) > 0 {
		r.Leave(a.name+"'s skills "+strings.Join(stock, ", "), "they came with CoPaw, and are written for its tools; Reef has tools for schedules, documents, mail, news and the browser")
	}
	source.SetOwn(r.Plan, a.Agent, off, "skills", "disabled")
}

// likelySource tells the skills that came with CoPaw, where it hasn't recorded that.
func likelySource(folder string) string {
	stock := strings.Fields(`agent_message browser_cdp browser_visible channel_message copaw_source_index cron dingtalk_channel docx
		file_reader guidance himalaya multi_agent_collaboration news pdf pptx xlsx`)
	if filepath.Base(filepath.Dir(folder)) != "customized_skills" && slices.Contains(stock, filepath.Base(folder)) {
		return "builtin"
	}
	return "customized"
}
