package apply

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"

	"github.com/reef/reef/plugins/service/migrate/internal/report"
)

// kind is a sort of thing, as the report names it.
type kind string

const (
	agents        kind = "agents"
	settings      kind = "settings"
	keys          kind = "keys"
	files         kind = "files"
	skills        kind = "skills"
	memories      kind = "memories"
	conversations kind = "conversations"
	jobs          kind = "jobs"
)

const (
	reefsOwn     = "Reef has its own"
	changedSince = "changed in Reef since it was brought"
	removedSince = "removed from Reef since it was brought"
	sourceMoved  = "changed in the source since it was brought; make the same change in Reef if you want it"
)

// thing is something to bring, by a name that the source keeps from run to run.
type thing struct {
	kind kind
	name string
}

// digest is short, and tells values apart.
func digest(values ...any) string {
	sum := sha256.New()
	_ = json.NewEncoder(sum).Encode(values) // They came from JSON or are plain.
	return hex.EncodeToString(sum.Sum(nil)[:12])
}

func (a *agent) entry(it thing) string { return digest(a.id, it.kind, it.name) }

// recall gives the mark that a thing had when it was brought, or "".
func (a *agent) recall(it thing) string { return a.ledger.recall(a.entry(it)) }

// wanted decides on a thing from its mark in the source and in Reef, where "" is none, and reports it unless it is wanted.
// A file or a memory follows the folder that it came from for as long as nobody has changed it in Reef.
func (a *agent) wanted(it thing, mark, held string) (bool, error) {
	switch brought := a.recall(it); {
	case held == mark:
		a.count(it).Already++
		return false, a.ledger.note(a.entry(it), mark)
	case held == brought && (held == "" || (it.kind == files || it.kind == memories) && a.ledger.marks[a.entry(it)] == brought):
		return true, nil
	case held == brought:
		a.keep(it, sourceMoved)
	case held == "":
		a.keep(it, removedSince)
	case brought == "":
		a.keep(it, reefsOwn)
	default:
		a.keep(it, changedSince)
	}
	return false, nil
}

// brought records a thing that Reef now has.
func (a *agent) brought(it thing, mark string) error {
	a.count(it).Brought++
	return a.ledger.note(a.entry(it), mark)
}

func (a *agent) count(it thing) *report.Count { return a.report.Count(a.id, string(it.kind)) }

func (a *agent) keep(it thing, why string) {
	a.report.Kept = append(a.report.Kept, report.Item{What: a.describe(it), Why: why})
}

func (a *agent) leave(it thing, why string) {
	a.report.LeftOut = append(a.report.LeftOut, report.Item{What: a.describe(it), Why: why})
}

func (a *agent) note(format string, args ...any) {
	a.report.Notes = append(a.report.Notes, fmt.Sprintf(format, args...))
}

func (a *agent) describe(it thing) string {
	name := string(it.kind[:len(it.kind)-1]) + " " + it.name
	switch it.kind {
	case agents:
		return name
	case settings:
		name = it.name
	case memories:
		name = "memory " + it.name
	default:
	}
	if a.isMain {
		return name
	}
	return name + " (" + a.id + ")"
}

// command is how the owner runs one of the host's commands for this agent.
func (a *agent) command(args string) string {
	if a.id == defaultAgent {
		return "`host " + args + "`"
	}
	return "`host --agent-id " + a.id + " " + args + "`"
}
