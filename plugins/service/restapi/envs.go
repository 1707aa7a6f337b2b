package main

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/reef/reef/proto/reefv1"
)

type variable struct {
	Key   string `json:"key"`
	Value string `json:"value" doc:"Always a mask. Put back, it keeps the value"`
}

func (s *server) envRoutes(t table) {
	route(t, "GET /envs", "List the variables that commands get", func(ctx context.Context, _ *nothing) ([]variable, error) { return s.listEnvs(ctx) })
	route(t, "PUT /envs", "Replace all of the variables", s.replaceEnvs)
	route(t, "DELETE /envs/{id}", "Remove a variable", s.deleteEnv)
}

func (s *server) envNames(ctx context.Context) ([]string, error) {
	config, err := s.config(ctx)
	return slices.Sorted(maps.Keys(config.Get("envs").Map())), err
}

func (s *server) listEnvs(ctx context.Context) ([]variable, error) {
	names, err := s.envNames(ctx)
	return mapped(names, func(name string) variable { return variable{name, mask} }), err
}

func (s *server) replaceEnvs(ctx context.Context, in *with[map[string]string]) ([]variable, error) {
	s.editing.Lock()
	defer s.editing.Unlock()
	present, err := s.envNames(ctx)
	if err != nil {
		return nil, err
	}
	var changes []*reefv1.ConfigChange
	named := map[string]bool{}
	for _, key := range slices.Sorted(maps.Keys(in.Body)) {
		name, value := strings.TrimSpace(key), in.Body[key]
		_, exists := slices.BinarySearch(present, name)
		switch named[name] = true; {
		case name == "":
			return nil, invalid("a variable needs a name")
		case value != mask:
			changes = append(changes, set(value, "envs", name))
		case !exists:
			return nil, invalid("%.80q has no value that the mask could keep; send its value", name)
		}
	}
	return s.editEnvs(ctx, changes, slices.DeleteFunc(present, func(name string) bool { return named[name] }))
}

func (s *server) deleteEnv(ctx context.Context, in *byID) ([]variable, error) {
	s.editing.Lock()
	defer s.editing.Unlock()
	present, err := s.envNames(ctx)
	if err != nil {
		return nil, err
	} else if !slices.Contains(present, in.ID) {
		return nil, missing("there is no variable %.80q", in.ID)
	}
	return s.editEnvs(ctx, nil, []string{in.ID})
}

func (s *server) editEnvs(ctx context.Context, changes []*reefv1.ConfigChange, removed []string) ([]variable, error) {
	for _, name := range removed {
		changes = append(changes, unset("envs", name))
	}
	if err := s.change(ctx, changes...); err != nil {
		return nil, err
	}
	left, err := s.listEnvs(ctx)
	for _, one := range left {
		if _, stays := slices.BinarySearch(removed, one.Key); stays {
			return nil, fail(http.StatusConflict, "%s stays, since this agent inherits it from the agent default; any other change was made", one.Key)
		}
	}
	return left, err
}
