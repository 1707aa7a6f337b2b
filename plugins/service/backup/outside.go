package backup

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"google.golang.org/grpc/metadata"

	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/proto/system"
)

// findOutside lists what the agents use that isn't in the home.
func findOutside(ctx context.Context, control reefv1.ControlClient, home string) []string {
	agents, err := control.ListAgents(ctx, &reefv1.Empty{})
	if err != nil {
		return []string{"whatever the config keeps outside the home, which can't be listed, since the config doesn't load"}
	}
	s := &survey{home: home}
	for _, agent := range agents.GetAgents() {
		s.place("the workspace", agent.GetWorkspace(), home)
		s.links(agent.GetWorkspace())
		if config, err := control.GetConfig(metadata.AppendToOutgoingContext(ctx, reefv1.AgentKey, agent.GetId()), &reefv1.ConfigKey{}); err == nil {
			s.config(gjson.Parse(config.GetJson()), agent.GetWorkspace())
		}
	}
	for _, dir := range filepath.SplitList(os.Getenv("REEF_PLUGIN_PATH")) {
		s.place("the plugins in", dir, home)
	}
	if exists(filepath.Join(home, "workbench")) {
		s.add("the workbench's projects and chats that lie in other folders; `host workbench backup` saves those")
	}
	return s.found
}

type survey struct {
	home  string
	found []string
}

func (s *survey) config(config gjson.Result, workspace string) {
	switch config.Get("memory.backend").String() {
	case "postgres":
		s.add("the memories in PostgreSQL; save them with pg_dump")
	case "lucid":
		s.add("lucid's own store")
	}
	for _, root := range config.Get("autonomy.allowed_roots").Array() {
		s.place("the allowed root", root.String(), workspace)
	}
	for _, key := range []string{"workbench.data_dir", "channels_config.whatsapp.session_path", "security.estop.state_file"} {
		s.place(key+",", config.Get(key).String(), s.home)
	}
}

// links lists those among the prompt files, skills and notes. The agent can make links, so a backup follows none of them.
func (s *survey) links(workspace string) {
	for _, folder := range []string{"", "skills", "memory"} {
		entries, _ := os.ReadDir(filepath.Join(workspace, folder))
		for _, entry := range entries {
			if link := filepath.Join(workspace, folder, entry.Name()); entry.Type() == fs.ModeSymlink {
				s.place(link+", which is a link to", link, "")
			}
		}
	}
}

// place takes a path as the config does.
func (s *survey) place(what, path, base string) {
	if user, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(path, "~/")) {
		path = filepath.Join(user, path[1:])
	} else if !filepath.IsAbs(path) {
		path = filepath.Join(base, path)
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil && !system.Within(resolved, s.home) {
		s.add(what + " " + resolved)
	}
}

func (s *survey) add(line string) {
	if !slices.Contains(s.found, line) {
		s.found = append(s.found, line)
	}
}
