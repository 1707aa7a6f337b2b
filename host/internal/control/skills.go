package control

import (
	"context"
	"path/filepath"

	"github.com/reef/reef/host/internal/skills"
	"github.com/reef/reef/proto/reefv1"
)

// ListSkills lists the instruction skills, with those that are left out.
func (s *Service) ListSkills(context.Context, *reefv1.Empty) (*reefv1.SkillList, error) {
	return withCore(s, func(c *core) (*reefv1.SkillList, error) {
		library := c.agent.Skills
		shelf := library.Load()
		list := &reefv1.SkillList{Notices: shelf.Notices}
		for _, skill := range shelf.Skills {
			list.Skills = append(list.Skills, s.skillInfo(library, skill))
		}
		if settings := c.config.Skills; settings.OpenSkillsEnabled {
			list.OpenSkills = &reefv1.SkillCollection{Url: settings.OpenSkillsURL, Dir: library.OpenSkillsDir(), Marker: skills.SyncMarker}
		}
		return list, nil
	})
}

// AuditSkill examines an installed skill, or at the terminal any folder.
func (s *Service) AuditSkill(ctx context.Context, req *reefv1.SkillQuery) (*reefv1.SkillInfo, error) {
	if filepath.IsAbs(req.GetName()) && !s.plugins.AtTerminal(ctx) {
		return nil, needsTerminal("a folder can be audited")
	}
	return s.withSkill(func(library *skills.Library) (*skills.Skill, error) {
		if filepath.IsAbs(req.GetName()) {
			return library.Audit(req.GetName())
		}
		return library.Load().Find(req.GetName())
	})
}

// InstallSkill copies a folder into the workspace's skills.
func (s *Service) InstallSkill(ctx context.Context, req *reefv1.InstallSkillRequest) (*reefv1.SkillInfo, error) {
	return s.withSkill(func(library *skills.Library) (*skills.Skill, error) {
		return library.Install(ctx, req.GetDir(), req.GetAcceptedHash(), req.GetReplace())
	})
}

// RemoveSkill deletes a skill of the workspace.
func (s *Service) RemoveSkill(ctx context.Context, req *reefv1.SkillQuery) (*reefv1.Empty, error) {
	return withCore(s, func(c *core) (*reefv1.Empty, error) {
		return &reefv1.Empty{}, c.agent.Skills.Remove(ctx, req.GetName())
	})
}

func (s *Service) withSkill(get func(*skills.Library) (*skills.Skill, error)) (*reefv1.SkillInfo, error) {
	return withCore(s, func(c *core) (*reefv1.SkillInfo, error) {
		skill, err := get(c.agent.Skills)
		if err != nil {
			return nil, err
		}
		return s.skillInfo(c.agent.Skills, skill), nil
	})
}

func (s *Service) skillInfo(library *skills.Library, skill *skills.Skill) *reefv1.SkillInfo {
	info := &reefv1.SkillInfo{
		Name: skill.Name, Description: s.Mask(skill.Description), Version: skill.Version,
		Status: string(skill.Status), Reason: s.Mask(skill.Reason), Source: skill.Source, Path: s.Mask(skill.Path()),
		Hash: skill.Hash, Missing: library.Missing(skill), Compatibility: s.Mask(skill.Compatibility),
	}
	for _, f := range skill.Findings {
		info.Findings = append(info.Findings, &reefv1.SkillFinding{File: s.Mask(f.File), Line: uint32(f.Line), Problem: s.Mask(f.Problem), Fatal: f.Fatal})
	}
	return info
}
