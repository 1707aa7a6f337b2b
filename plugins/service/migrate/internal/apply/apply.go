// Package apply carries a plan out through Control. What Reef has stays, and what was brought once isn't brought again.
package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"google.golang.org/grpc/metadata"

	"github.com/reef/reef/plugins/service/migrate/internal/plan"
	"github.com/reef/reef/plugins/service/migrate/internal/report"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk"
)

const defaultAgent = "default"

// Methods are those of Control that [Run] calls.
func Methods() []string {
	return []string{
		"GetConfigSchema", "GetInitialConfig", "GetConfig", "ChangeConfig", "ValidateConfig", "ListAgents", "ListPlugins",
		"ListKeyProfiles", "SaveKeyProfile", "UseKeyProfile", "ListPromptFiles", "ListSkills", "AuditSkill", "InstallSkill",
		"ListMemories", "GetMemory", "ImportMemories", "ListJobs", "AddJob", "CheckPolicy", "ListSessions", "ImportSession",
	}
}

// run is one migration.
type run struct {
	control reefv1.ControlClient
	report  *report.Report
	ledger  *ledger
	config  reefConfig
	// homeless says that a dry run found no home. Asking about one would create it.
	homeless bool
	// shared says that the source answered others than its owner.
	shared bool
	main   *agent
	// changed has, by agent, the settings that this run has written.
	changed map[string][]plan.Setting
}

// agent is one agent's part of a run.
type agent struct {
	*run
	*plan.Agent
	id     string
	isMain bool
	// absent says that a dry run would have created it, so that it has nothing yet.
	absent bool
	// units are the source's settings, and held those that Reef had before.
	units, held []*unit
	// written is the source's settings as it has them, and fitted as Reef can take them.
	written, fitted table
	// unmet are the source's restrictions that don't hold in Reef, and lostLimits those of them that it has no key for.
	unmet, lostLimits []string
}

// Run carries out a plan as the head of the report says, and fills in the rest. The main agent goes to mainID.
// After an error the report tells how far it came.
func Run(ctx context.Context, control reefv1.ControlClient, p *plan.Plan, mainID string, outcome *report.Report) (err error) {
	_, noConfig := os.Stat(filepath.Join(outcome.Home, "config.toml"))
	r := &run{control: control, report: outcome, homeless: outcome.DryRun && noConfig != nil, shared: admitsOthers(p), changed: map[string][]plan.Setting{}}
	for _, item := range p.LeftOut {
		outcome.LeftOut = append(outcome.LeftOut, report.Item(item))
	}
	outcome.Enforced, outcome.Notes = slices.Clone(p.Enforced), slices.Clone(p.Notes)
	for _, key := range p.Keys {
		outcome.Hide(key.Secret)
	}
	if err := r.readConfig(ctx); err != nil {
		return err
	}
	if err := r.denyUnlisted(ctx, p); err != nil {
		return err
	}
	if r.ledger, err = openLedger(outcome); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.ledger.close()) }()

	for i, id := range agentIDs(p.Agents, mainID) {
		a := &agent{run: r, Agent: p.Agents[i], id: id, isMain: i == 0}
		r.main = cmp.Or(r.main, a)
		if err := a.bring(ctx, p.Keys); err != nil {
			return err
		}
	}
	return r.validate(ctx)
}

// agentIDs makes the source's names into distinct ids.
func agentIDs(agents []*plan.Agent, mainID string) []string {
	const longest = 58
	ids := []string{mainID}
	for _, a := range agents[1:] {
		words := strings.FieldsFunc(strings.ToLower(a.ID), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '_' })
		base := strings.TrimLeft(strings.Join(words, "-"), "_-")
		if base == "" {
			base = "agent-" + digest(a.ID)[:6]
		}
		base = base[:min(len(base), longest)]
		id := base
		for n := 2; id == defaultAgent || id == "active" || slices.Contains(ids, id); n++ {
			id = fmt.Sprintf("%s-%d", base, n)
		}
		ids = append(ids, id)
	}
	return ids
}

// addressed has calls go to an agent. The command's own gets them without that, and only it knows of the terminal.
func (a *agent) addressed(ctx context.Context) context.Context {
	if a.isMain {
		return ctx
	}
	return metadata.AppendToOutgoingContext(ctx, reefv1.AgentKey, a.id)
}

func (a *agent) bring(ctx context.Context, keys []plan.Key) error {
	if exists, err := a.create(ctx); !exists || err != nil {
		return err
	}
	if err := a.bringSettings(ctx); err != nil {
		return err
	}
	if a.isMain {
		if err := a.bringKeys(ctx, keys); err != nil {
			return err
		}
	}
	for _, step := range []func(context.Context) error{a.bringFiles, a.bringSkills, a.bringMemories, a.bringConversations, a.bringJobs} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// create gives a further agent its profile, unless the owner has removed that or made one of the same id.
func (a *agent) create(ctx context.Context) (exists bool, err error) {
	_, has := a.config.profile(a.id)
	has = has || a.id == defaultAgent
	a.absent = a.homeless || a.report.DryRun && !has
	it := thing{agents, a.id}
	switch known := a.recall(it) != ""; {
	case a.isMain, has && known:
		return true, nil
	case has:
		a.keep(it, "Reef has an agent of that id, and nothing was added to it; to bring this one, rename either")
		return false, nil
	case known:
		a.keep(it, removedSince)
		return false, nil
	}
	start := &unit{leaves: []leaf{{[]string{"description"}, "From " + a.report.Product}, {[]string{ownerKey}, []any{}}}} // Or it would inherit the owner.
	if a.record(start); a.report.DryRun {
		return true, nil
	}
	// The note comes first, or after a crash the profile would seem to be the owner's.
	if err := a.ledger.note(a.entry(it), "profile"); err != nil {
		return false, err
	}
	if err := a.change(ctx, start); err != nil {
		return false, errors.Join(a.refused(ctx, it, err), a.ledger.note(a.entry(it), ""))
	}
	return true, nil
}

// validate tells of what keeps the config from working, such as a provider that Reef lacks.
func (r *run) validate(ctx context.Context) error {
	if r.report.DryRun {
		return nil
	}
	diagnosis, err := r.control.ValidateConfig(ctx, &reefv1.Empty{})
	for _, finding := range diagnosis.GetFindings() {
		if finding.GetSeverity() != "ok" {
			r.report.Notes = append(r.report.Notes, finding.GetMessage())
		}
	}
	return err
}

// refused lists a thing that the host wouldn't take, unless the run itself has ended.
func (a *agent) refused(ctx context.Context, it thing, err error) error {
	if ctx.Err() == nil {
		a.leave(it, sdk.ErrorText(err))
	}
	return ctx.Err()
}
