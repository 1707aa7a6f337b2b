package main

import (
	"context"
	"encoding/json"
	"reflect"
	"strings"

	"github.com/reef/reef/proto/reefv1"
)

// Each field of these types is the setting that its tag `config` names.
type (
	runningConfig struct {
		MaxIters       int `json:"max_iters" config:"agent.max_tool_iterations" minimum:"1"`
		MaxInputLength int `json:"max_input_length" config:"agent.max_input_length"`
	}
	language struct {
		Language string `json:"language" config:"language"`
	}
	timezone struct {
		Timezone string `json:"timezone" config:"user_timezone" doc:"Empty for the machine's"`
	}
	heartbeat struct {
		Enabled     bool        `json:"enabled" config:"heartbeat.enabled"`
		Every       string      `json:"every" config:"heartbeat.every" doc:"Empty leaves it to heartbeat.interval_minutes"`
		Target      string      `json:"target" config:"heartbeat.target"`
		ActiveHours activeHours `json:"activeHours,omitzero" config:"heartbeat.active_hours"`
	}
	activeHours struct {
		Start string `json:"start"`
		End   string `json:"end"`
	}
)

func (s *server) settingRoutes(t table) {
	settings[runningConfig](s, t, "/agent/running-config", "the limits of a turn")
	settings[language](s, t, "/agent/language", "the language of new prompt files")
	settings[timezone](s, t, "/config/user-timezone", "the user's time zone")
	settings[heartbeat](s, t, "/config/heartbeat", "the heartbeat")
}

func settings[T any](s *server, t table, path, what string) {
	read := func(ctx context.Context, _ *nothing) (out T, err error) {
		config, err := s.config(ctx)
		for field, value := range reflect.ValueOf(&out).Elem().Fields() {
			if err == nil {
				err = json.Unmarshal([]byte(config.Get(field.Tag.Get("config")).Raw), value.Addr().Interface())
			}
		}
		return out, err
	}
	route(t, "GET "+path, "Read "+what, read)
	route(t, "PUT "+path, "Set "+what, func(ctx context.Context, in *with[T]) (T, error) {
		var changes []*reefv1.ConfigChange
		for field, value := range reflect.ValueOf(in.Body).Fields() {
			change := set(value.Interface(), strings.Split(field.Tag.Get("config"), ".")...)
			if value.IsZero() && value.Kind() != reflect.Bool {
				change = unset(change.GetKey()...)
			}
			changes = append(changes, change)
		}
		if err := s.change(ctx, changes...); err != nil {
			return in.Body, err
		}
		return read(ctx, nil)
	})
}
