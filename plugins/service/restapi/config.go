package main

import (
	"context"
	"encoding/json"
	"regexp"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/reef/reef/proto/reefv1"
)

// mask stands for a secret in an answer. In a request it keeps the secret as it is.
const mask = "******"

// config is the agent's settings as they are in force, with secrets masked.
func (s *server) config(ctx context.Context) (gjson.Result, error) {
	value, err := s.control.GetConfig(ctx, &reefv1.ConfigKey{})
	return gjson.Parse(value.GetJson()), err
}

// change makes all of the changes or none.
func (s *server) change(ctx context.Context, changes ...*reefv1.ConfigChange) (err error) {
	if len(changes) > 0 {
		_, err = s.control.ChangeConfig(ctx, &reefv1.ConfigChanges{Changes: changes})
	}
	return err
}

var reference = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$?\$\{[A-Za-z_]\w*\}`) })

// set takes a value literally, where the config would read ${NAME} as a variable.
func set(value any, key ...string) *reefv1.ConfigChange {
	encoded, _ := json.Marshal(value) // It came as JSON.
	return &reefv1.ConfigChange{Key: key, Json: reference().ReplaceAllString(string(encoded), "$$$0")}
}

func unset(key ...string) *reefv1.ConfigChange { return &reefv1.ConfigChange{Key: key} }
