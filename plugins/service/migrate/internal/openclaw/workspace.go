package openclaw

import (
	"path/filepath"
	"slices"

	"github.com/reef/reef/plugins/service/migrate/internal/plan"
	"github.com/reef/reef/plugins/service/migrate/internal/source"
)

func (r *reader) readWorkspace(a *agent) {
	skip := []string{".openclaw", ".clawhub", ".agents", "openclaw-workspace-state.json"}
	if sameFolder(a.workspace, r.home) && r.config != nil {
		skip = append(skip, "*.json*", "*.key", ".env", "agents", "credentials", "cron", "devices", "identity", "logs", "state", "tmp", "workspace*")
	}
	for _, other := range r.agents {
		if rel, err := filepath.Rel(a.workspace, other.workspace); err == nil && rel != "." && filepath.IsLocal(rel) {
			skip = append(skip, filepath.ToSlash(rel))
		}
	}
	source.Workspace(r.Plan, a.Agent, a.workspace, skip...)
	source.Skills(r.Plan, a.Agent, filepath.Join(a.workspace, ".agents", "skills"), a.workspace)
	source.Notes(r.Plan, a.Agent)
}

// readSkills adds those that all agents share, unless the agent has its own of that name.
func (r *reader) readSkills(a *agent) {
	shared := &plan.Agent{}
	for _, dir := range append([]string{"skills"}, r.config.At("skills", "load", "extraDirs").Texts()...) {
		dir = source.Rehome(dir, r.home, ".openclaw")
		source.Skills(r.Plan, shared, dir, dir)
	}
	var kept, names, off []string
	chosen := a.setting("skills")
	for _, folder := range append(a.Skills, shared.Skills...) {
		name := filepath.Base(folder)
		if slices.Contains(names, name) {
			continue
		}
		kept, names = append(kept, folder), append(names, name)
		entry := r.config.At("skills", "entries", name)
		if !entry.At("enabled").Bool(true) || chosen != nil && !slices.Contains(chosen.Texts(), name) {
			off = append(off, name)
			continue
		}
		for variable, value := range entry.At("env").Fields() {
			a.Set(value.Text(), "envs", variable)
		}
	}
	a.Skills = kept
	r.config.At("skills").SkipKeys("install")
	source.SetOwn(r.Plan, a.Agent, off, "skills", "disabled")
}
