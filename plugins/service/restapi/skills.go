package main

import (
	"cmp"
	"context"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/reef/reef/proto/reefv1"
)

type skill struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Source      string `json:"source" enum:"customized,builtin" doc:"customized is the workspace's, and builtin that of open-skills"`
	Path        string `json:"path"`
	Enabled     bool   `json:"enabled"`
	Reason      string `json:"reason,omitempty" doc:"Why the audit keeps it from use"`
}

func skillOf(info *reefv1.SkillInfo) skill {
	s := skill{info.GetName(), info.GetDescription(), "builtin", info.GetPath(), info.GetStatus() == "ready", info.GetReason()}
	if info.GetSource() == "workspace" {
		s.Source = "customized"
	}
	return s
}

type newSkill struct {
	Lenient
	Name       string         `json:"name" pattern:"^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$"`
	Content    string         `json:"content" doc:"SKILL.md"`
	References map[string]any `json:"references,omitempty" doc:"By name, a file's text or a folder of this form"`
	Scripts    map[string]any `json:"scripts,omitempty" doc:"As for references"`
}

// flags is an answer such as {"paused": true}.
type flags map[string]bool

func (s *server) skillRoutes(t table) {
	route(t, "GET /skills", "List the skills", func(ctx context.Context, _ *nothing) ([]skill, error) { return s.skills(ctx) })
	route(t, "GET /skills/available", "List the skills in use", func(ctx context.Context, _ *nothing) ([]skill, error) {
		all, err := s.skills(ctx)
		return slices.DeleteFunc(all, func(one skill) bool { return !one.Enabled }), err
	})
	route(t, "POST /skills", "Install a skill, if it passes the audit", s.addSkill)
	route(t, "DELETE /skills/{id}", "Delete a skill", s.removeSkill)
	for verb, on := range map[string]bool{"enable": true, "disable": false} {
		route(t, "POST /skills/{id}/"+verb, "Turn a skill on or off", func(ctx context.Context, in *byID) (flags, error) {
			return flags{verb + "d": true}, s.switchSkills(ctx, on, in.ID)
		})
		route(t, "POST /skills/batch-"+verb, "Turn all of some skills on or off, or none", func(ctx context.Context, in *with[[]string]) (flags, error) {
			return flags{verb + "d": true}, s.switchSkills(ctx, on, in.Body...)
		})
	}
}

func (s *server) skills(ctx context.Context) ([]skill, error) {
	list, err := s.control.ListSkills(ctx, empty())
	return mapped(list.GetSkills(), skillOf), err
}

func findSkill(all []skill, name string) (skill, error) {
	return find(all, func(one skill) bool { return one.Name == name }, "skill", name)
}

func (s *server) switchSkills(ctx context.Context, on bool, names ...string) error {
	s.editing.Lock()
	defer s.editing.Unlock()
	all, listErr := s.skills(ctx)
	config, err := s.config(ctx)
	if err := cmp.Or(err, listErr); err != nil {
		return err
	}
	disabled := mapped(config.Get("skills.disabled").Array(), gjson.Result.String)
	for _, name := range names {
		switch one, err := findSkill(all, name); {
		case err != nil:
			return err
		case on && one.Reason != "":
			return fail(http.StatusUnprocessableEntity, "%s can't be enabled: %s", name, one.Reason)
		}
		if disabled = slices.DeleteFunc(disabled, func(other string) bool { return other == name }); !on {
			disabled = append(disabled, name)
		}
	}
	return s.change(ctx, set(disabled, "skills", "disabled"))
}

func (s *server) removeSkill(ctx context.Context, in *byID) (deleted, error) {
	all, err := s.skills(ctx)
	if err == nil {
		_, err = findSkill(all, in.ID)
	}
	if err == nil {
		_, err = s.control.RemoveSkill(ctx, &reefv1.SkillQuery{Name: in.ID})
	}
	return deleted{true}, err
}

func (s *server) addSkill(ctx context.Context, in *with[newSkill]) (flags, error) {
	staging, err := os.MkdirTemp(s.scratch, "skill")
	if err != nil {
		return nil, fail(http.StatusInternalServerError, "the skill can't be written: %v", err)
	}
	defer os.RemoveAll(staging)
	dir := filepath.Join(staging, in.Body.Name)
	if err := writeTree(dir, map[string]any{"SKILL.md": in.Body.Content, "references": in.Body.References, "scripts": in.Body.Scripts}); err != nil {
		return nil, err
	}
	_, err = s.control.InstallSkill(ctx, &reefv1.InstallSkillRequest{Dir: dir})
	return flags{"created": true}, err
}

// writeTree makes a folder, if there is anything to put in it. Its depth is limited by that of a path.
func writeTree(dir string, tree map[string]any) error {
	for name, entry := range tree {
		if !filepath.IsLocal(name) || path.Clean(name) != name {
			return invalid("%.80q can't be the name of a skill's file", name)
		}
		at := filepath.Join(dir, name)
		err := os.MkdirAll(filepath.Dir(at), 0o700)
		switch entry := entry.(type) {
		case string:
			err = cmp.Or(err, os.WriteFile(at, []byte(entry), 0o600))
		case map[string]any:
			if err == nil {
				err = writeTree(at, entry)
			}
		default:
			err = invalid("%.80q must be a file's text, or an object for a folder", name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
