package apply

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/reef/reef/proto/reefv1"
)

// bringSkills installs those that pass the audit. Only the owner accepts a finding.
func (a *agent) bringSkills(ctx context.Context) error {
	hashes := map[string]string{}
	if len(a.Skills) > 0 && !a.absent {
		held, err := a.control.ListSkills(a.addressed(ctx), &reefv1.Empty{})
		if err != nil {
			return err
		}
		for _, skill := range held.GetSkills() {
			if skill.GetSource() == "workspace" {
				hashes[skill.GetName()] = digest(skill.GetHash())
			}
		}
	}
	for _, dir := range a.Skills {
		if err := a.bringSkill(ctx, dir, hashes); err != nil {
			if err := a.refused(ctx, thing{skills, filepath.Base(dir)}, err); err != nil {
				return err
			}
		}
	}
	return nil
}

func (a *agent) bringSkill(ctx context.Context, dir string, hashes map[string]string) error {
	if a.homeless {
		a.note("Skills are audited when they are brought, and one with scripts waits for your word.")
		return a.brought(thing{skills, dir}, "unaudited")
	}
	skill, err := a.control.AuditSkill(ctx, &reefv1.SkillQuery{Name: dir})
	if err != nil {
		return err
	}
	it, mark := thing{skills, skill.GetName()}, digest(skill.GetHash())
	if it.name == "" {
		it.name = filepath.Base(dir)
	}
	if wanted, err := a.wanted(it, mark, hashes[it.name]); !wanted {
		return err
	}
	switch findings := skill.GetFindings(); {
	case skill.GetStatus() == "refused":
		a.leave(it, "it fails the audit: "+skill.GetReason())
		return nil
	case len(findings) > 0:
		a.leave(it, fmt.Sprintf("the audit needs your word (%s: %s); to see all findings and decide, run %s",
			findings[0].GetFile(), findings[0].GetProblem(), a.command("skills install "+quote(dir))))
		return nil
	case !a.report.DryRun:
		if _, err := a.control.InstallSkill(a.addressed(ctx), &reefv1.InstallSkillRequest{Dir: dir}); err != nil {
			return err
		}
	}
	hashes[it.name] = mark
	return a.brought(it, mark)
}

// quote keeps a folder's name one word in a command that the owner may paste.
func quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }
