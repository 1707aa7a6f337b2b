package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/reef/reef/host/internal/clip"
	"github.com/reef/reef/host/internal/gate"
	"github.com/reef/reef/host/internal/policy"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/proto/schema"
	"github.com/reef/reef/proto/system"
	"github.com/reef/reef/registry"
)

const (
	// groupSeparator follows the server's name in that of a dynamic tool.
	groupSeparator = "__"
	// dynamicTimeout is only a backstop: a dynamic plugin keeps the limits that its own settings give.
	dynamicTimeout = 15 * time.Minute
)

// listing is a dynamic plugin's tools. It is kept on disk, so that a turn which doesn't use them starts nothing.
type listing struct {
	// Key stands for the settings under which the plugin gave it.
	Key      string
	Tools    []manifest.Tool
	Problems []string
	// At is when it was given, and Took how long that took.
	At   time.Time
	Took time.Duration

	plugin *registry.Plugin
}

// expired is soon true of a listing with problems, but later where a server that hangs makes each try costly.
func (l *listing) expired() bool {
	life := 24 * time.Hour
	if len(l.Problems) > 0 {
		life = max(time.Minute, 50*l.Took)
	}
	age := time.Since(l.At)
	return age < 0 || age > life
}

// affordable reports whether a doubt about the listing is worth the wait for a new one.
func (l *listing) affordable() bool { return l.Took < 5*time.Second || time.Since(l.At) > 10*l.Took }

// gatherTools settles the turn's tools, and asks each dynamic plugin anew if its listing is stale.
func (t *turn) gatherTools(ctx context.Context, stale func(*listing) bool) {
	var listings []*listing
	for _, p := range t.Catalog.Usable() {
		if !p.Dynamic || !p.Bundled {
			continue
		}
		if t.Config.SourceOf(p.ConfigTable()) != "" {
			listings = append(listings, t.renew(ctx, t.storedListing(p), stale))
		}
		if t.offer != nil {
			listings = append(listings, t.renew(ctx, t.offeredListing(p), stale))
		}
	}
	t.toolset.Store(t.newToolset(listings))
}

func (t *turn) renew(ctx context.Context, l *listing, stale func(*listing) bool) *listing {
	mayAsk := ctx.Err() == nil && (!servesFromAfar(l.plugin) || t.stopped(networked("")) == nil)
	if mayAsk && (l.At.IsZero() || stale(l)) {
		if fresh := t.askForListing(ctx, l); ctx.Err() == nil {
			l = fresh
			t.storeListing(l)
		}
	}
	t.tell(l, append(t.idleDenials(l), l.Problems...))
	return l
}

// idleDenials finds the denied tools that their server doesn't have, which the config can't know as it loads.
func (t *turn) idleDenials(l *listing) (problems []string) {
	for _, denied := range t.Config.Autonomy.DeniedTools {
		server, _, dynamic := strings.Cut(denied, groupSeparator)
		var names []string
		for _, tool := range l.Tools {
			if own, _, _ := strings.Cut(tool.Name, groupSeparator); dynamic && strings.EqualFold(own, server) {
				names = append(names, tool.Name)
			}
		}
		if len(names) > 0 && !slices.Contains(names, denied) {
			problems = append(problems, fmt.Sprintf("autonomy.denied_tools lists %q, which denies nothing; write %q, or another of that server's tools.", denied, schema.Nearest(denied, names)))
		}
	}
	return problems
}

func (t *turn) tell(l *listing, problems []string) {
	if t.Who.Role != policy.Owner {
		return
	}
	told := &t.told
	if l.plugin.Offered != "" {
		told = &t.offer.told
	}
	for _, problem := range problems {
		if _, before := told.LoadOrStore(problem, true); !before {
			t.Emit(gate.Notice("%s", problem))
		}
	}
}

func (a *Agent) listingFile(p *registry.Plugin) string {
	return filepath.Join(a.Config.State(), "cache", "tools", p.Name+".json")
}

func (a *Agent) listingKey(p *registry.Plugin) string {
	settings, _ := a.Config.PluginSettings(p) // The plugin's launch reports the error.
	cfg := a.Config
	return opaque(p.Name, fmt.Sprintln(p.Dir, p.Version, settings, cfg.Workspace, cfg.Envs, cfg.Autonomy.Level, cfg.Security.Sandbox.Enabled))
}

// storedListing is empty if there is none for the plugin's present settings.
func (a *Agent) storedListing(p *registry.Plugin) *listing {
	key, l := a.listingKey(p), &listing{}
	if data, err := os.ReadFile(a.listingFile(p)); err != nil || json.Unmarshal(data, l) != nil || l.Key != key {
		l = &listing{Key: key}
	}
	// A process reads its settings once. To the supervisor a copy is another plugin, which gets another process.
	twin := *p
	configured, _ := a.Host.configured.LoadOrStore(key, &twin)
	l.plugin = configured.(*registry.Plugin)
	return l
}

func (t *turn) storeListing(l *listing) {
	if l.plugin.Offered != "" {
		t.storeOffered(l)
		return
	}
	path := t.listingFile(l.plugin)
	data, _ := json.Marshal(l)                 // It holds nothing that could fail.
	_ = os.MkdirAll(filepath.Dir(path), 0o700) // The write reports the error.
	if err := system.WriteFile(path, data, 0o600); err != nil {
		t.Log.Warn("A list of tools can't be kept, so each turn will ask for it", "error", err)
	}
}

func (t *turn) askForListing(ctx context.Context, old *listing) *listing {
	ctx, cancel := context.WithTimeout(ctx, dynamicTimeout)
	defer cancel()
	began := time.Now()
	answer, err := reefv1.NewToolsClient(t.Plugins.Conn(old.plugin)).List(ctx, &reefv1.Empty{})
	l := &listing{Key: old.Key, At: time.Now(), Took: time.Since(began), plugin: old.plugin}
	mask := func(text string) string { return t.Secrets.Excerpt(t.maskOffered(l.plugin, text)) }
	problems := answer.GetProblems()
	if err != nil {
		problems = []string{fmt.Sprintf("The tools of %s are left out: %v.", l.plugin.Name, err)}
	}
	for _, tool := range answer.GetTools() {
		if holder, taken := t.Catalog.Tool(tool.GetName()); taken {
			problems = append(problems, fmt.Sprintf("A tool of %s is left out, because plugin %s has the name %s.", l.plugin.Name, holder.Plugin.Name, holder.Name))
			continue
		}
		l.Tools = append(l.Tools, manifest.Tool{
			Name: tool.GetName(), Description: mask(tool.GetDescription()), Parameters: mask(tool.GetParameters()),
			Effect: manifest.Effect(tool.GetEffect()), Everyday: tool.GetEveryday(),
			Repeatable: tool.GetEffect() == string(manifest.Reads), // What a server reads changes without the agent.
		})
	}
	for _, problem := range problems {
		l.Problems = append(l.Problems, clip.Line(mask(problem), 1500))
	}
	return l
}

// servesFromAfar reports whether even those of a plugin's tools that only read may use the network.
// Only a bundled plugin's own tools can be trusted to declare it, and a board's are the same whatever its transport.
func servesFromAfar(p *registry.Plugin) bool {
	return (p.Dynamic || !p.Bundled || p.Drives()) && (p.Permissions.Network || len(p.Permissions.Hosts) > 0)
}

// networked is how the emergency stop sees a tool that can reach any host: as a command with network access.
func networked(tool string) policy.Request {
	return policy.Request{Tool: tool, Effect: manifest.Reads, Network: true, Commands: []policy.Command{{}}}
}

// stopped is the emergency stop's refusal of a request, or nil.
func (a *Agent) stopped(req policy.Request) *policy.Decision {
	req.Stop = a.Gate.Stop.State()
	return policy.Stopped(&req)
}
