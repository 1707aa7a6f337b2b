package agent

import (
	"context"
	"strings"

	"github.com/reef/reef/host/internal/gate"
	"github.com/reef/reef/host/internal/policy"
	"github.com/reef/reef/host/internal/skills"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/reefv1"
)

// shelf holds this turn's skills. They are the workspace's, so a guest has none unless guest_tools lets them be read.
func (t *turn) shelf() *skills.Shelf {
	if t.Who.Role == policy.Guest && !t.Gate.Rules.Offers(t.Who, &manifest.Tool{Name: "skill_read"}) {
		return &skills.Shelf{}
	}
	return t.loadSkills()
}

// skillsSection is the skills' part of the system message. Unless it is empty, it starts with a blank line.
func (t *turn) skillsSection() string {
	shelf := t.shelf()
	if t.Who.Role == policy.Owner {
		for _, notice := range t.Skills.News(shelf) {
			t.Emit(gate.Notice("%s", notice))
		}
	}
	if section := t.Skills.Prompt(shelf); section != "" {
		return "\n\n" + section
	}
	return ""
}

// hasSkills reports whether there is a skill for this person to read.
func (t *turn) hasSkills() bool { return len(t.shelf().Ready()) > 0 }

// ReadSkill gives a skill's text or, without a name, searches the skills.
func (h *Host) ReadSkill(ctx context.Context, req *reefv1.SkillQuery) (*reefv1.SkillText, error) {
	return serve(ctx, h, func(call *runningCall) (*reefv1.SkillText, error) {
		var text string
		var err error
		if req.GetName() == "" {
			text = call.Skills.Load().Search(req.GetSearch())
		} else {
			text, err = call.Skills.Read(req.GetName(), req.GetFile())
		}
		// Masked here, since the tool may cut the text in the middle of a secret.
		return &reefv1.SkillText{Text: strings.ToValidUTF8(call.Secrets.String(text), "?")}, err
	})
}
