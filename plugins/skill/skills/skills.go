// Package skills offers the tool with which the model finds and reads instruction skills.
package skills

import (
	"context"

	"github.com/reef/reef/plugins/internal/clip"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk"
)

// Plugin describes the skill.
func Plugin() sdk.Plugin {
	return sdk.Plugin{
		Name:        "skills",
		Kind:        manifest.Skill,
		Version:     "0.1.0",
		Description: "Finds and reads instruction skills",
		Permissions: manifest.Permissions{Host: []string{"ReadSkill"}},
		Tools: []sdk.Tool{sdk.NewTool(sdk.ToolInfo{
			Name:        "skill_read",
			Description: "Get a skill's instructions by name, or one of its files. Or find skills by a query of keywords.",
			Effect:      manifest.Reads,
			Everyday:    true,
		}, read)},
	}
}

type arguments struct {
	Name   string `json:"name,omitempty"`
	File   string `json:"file,omitempty"`
	Query  string `json:"query,omitempty"`
	Offset int    `json:"offset,omitempty"`
}

func read(ctx context.Context, call *sdk.Call, args arguments) (string, error) {
	skill, err := call.Host.ReadSkill(ctx, &reefv1.SkillQuery{Name: args.Name, File: args.File, Search: args.Query})
	if err != nil {
		return "", err
	}
	// A result that is too long would lose its middle.
	return clip.Page(skill.GetText(), args.Offset, call.MaxOutput)
}
