// Package zeroclaw reads a ZeroClaw home. Its config has had three layouts: the first, whose keys Reef shares;
// the second, of 0.7, which moved the providers and the channels; and the third, of 0.8, which has several agents.
package zeroclaw

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/pelletier/go-toml/v2"

	"github.com/reef/reef/plugins/service/migrate/internal/plan"
	"github.com/reef/reef/plugins/service/migrate/internal/source"
)

const (
	homeName, configName = ".zeroclaw", "config.toml"
	latestLayout         = 3
)

// Product is ZeroClaw.
func Product() plan.Product { return plan.Product{Name: "zeroclaw", Home: findHome, Read: read} }

func findHome() (string, error) {
	if dir := os.Getenv("ZEROCLAW_CONFIG_DIR"); dir != "" {
		return dir, nil
	} else if home, _ := fromWorkspace(); home != "" {
		return home, nil
	}
	user, err := os.UserHomeDir()
	if err != nil {
		return "", err
	}
	usual := filepath.Join(user, homeName)
	marker, err := readTOML(filepath.Join(usual, "active_workspace.toml"))
	if errors.Is(err, fs.ErrNotExist) {
		return usual, nil
	}
	return source.Expand(text(marker, "config_dir"), usual), err
}

// fromWorkspace reads the variables that may name either a home or a workspace beside one.
func fromWorkspace() (home, workspace string) {
	dir := cmp.Or(os.Getenv("ZEROCLAW_DATA_DIR"), os.Getenv("ZEROCLAW_WORKSPACE"))
	if dir == "" {
		return "", ""
	}
	dir, _ = filepath.Abs(source.Expand(dir, ""))
	if !source.Exists(filepath.Join(dir, configName)) {
		for _, home := range []string{filepath.Join(dir, "..", homeName), filepath.Dir(dir)} {
			if source.Exists(filepath.Join(home, configName)) {
				return home, dir
			}
		}
	}
	return dir, ""
}

func readTOML(path string) (values table, err error) {
	content, err := source.Text(path)
	if err != nil {
		return nil, err
	}
	values = table{}
	if err = toml.Unmarshal(content, &values); err == nil {
		return values, nil
	} else if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := syntax.Position()
		return nil, fmt.Errorf("%s isn't valid TOML, at line %d", path, line)
	}
	return nil, fmt.Errorf("%s isn't valid TOML: it has a key or a table twice", path)
}

// reader is one reading of a home.
type reader struct {
	*plan.Plan
	home   string
	layout int64
	vault  vault
	// data is the folder of the databases.
	data string
	// aliases are the agents by their names in the third layout.
	aliases map[string]*plan.Agent
	// declared are the jobs that the config holds, as rows of the database would.
	declared []source.Row
}

func read(ctx context.Context, home string) (*plan.Plan, error) {
	config, err := readTOML(filepath.Join(home, configName))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s has no %s; name ZeroClaw's home, usually ~/%s, with --source", home, configName, homeName)
	} else if err != nil {
		return nil, err
	}
	r := &reader{Plan: &plan.Plan{}, home: home, vault: vault(filepath.Join(home, ".secret_key")), aliases: map[string]*plan.Agent{}}
	if r.layout, _ = take(config, "schema_version").(int64); r.layout > latestLayout {
		return nil, fmt.Errorf("%s has schema_version %d, and this Reef reads up to %d; upgrade Reef", filepath.Join(home, configName), r.layout, latestLayout)
	}
	source.MapText(config, r.vault.setting)
	r.enforced(config)
	if r.layout == latestLayout {
		r.data = filepath.Join(home, "data")
		r.readAgents(config)
	} else {
		r.data = filepath.Join(home, "workspace")
		r.readSingle(config)
	}
	r.readKeys()
	r.readMemories(ctx)
	r.readJobs(ctx)
	r.readSessions(ctx)
	return r.Plan, ctx.Err()
}

// readSingle reads the first two layouts, whose one workspace also holds the databases.
func (r *reader) readSingle(config table) {
	if named, workspace := fromWorkspace(); workspace != "" {
		if resolved, _ := filepath.EvalSymlinks(named); resolved == r.home {
			r.data = workspace
		}
	}
	main := &plan.Agent{}
	r.Agents = []*plan.Agent{main}
	r.liftProviders(config)
	for _, job := range list(sub(config, "cron"), "jobs") {
		r.declare(asTable(job), text(asTable(job), "id"), "")
	}
	delete(sub(config, "cron"), "jobs")
	rename(config, "channels", "channels_config")
	r.setAll(main, config)
	r.readWorkspace(main, r.data)
}

func (r *reader) readWorkspace(agent *plan.Agent, dir string) {
	source.Workspace(r.Plan, agent, dir, "cron", "sessions", "state", "memory/*.db", "memory/*.db-*", "devices.db*")
	source.Rename(agent, "MEMORY_SNAPSHOT.md", "memory/MEMORY_SNAPSHOT.md") // There it is private.
	r.readPushover(agent)
}

// agent finds one by its alias, where none is the main one. What belongs to an agent that is gone goes to no other, and is listed.
func (r *reader) agent(alias string) *plan.Agent {
	if alias == "" || r.layout < latestLayout {
		return r.Agents[0]
	} else if r.aliases[alias] == nil {
		r.Leave("the memories, jobs and conversations of "+alias, "the config has no such agent")
		return &plan.Agent{}
	}
	return r.aliases[alias]
}

// state finds one of ZeroClaw's own files, which its agent may have replaced with a link. It gives "" if there is none.
func (r *reader) state(parts ...string) string {
	path, err := source.Inside(r.data, filepath.Join(r.data, filepath.Join(parts...)))
	source.Failed(r.Plan, filepath.Join(parts...), err)
	return path
}
