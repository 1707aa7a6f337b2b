//go:build unix

package main

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"

	"github.com/reef/reef/plugins/service/workbench/internal/app"
	"github.com/reef/reef/plugins/service/workbench/internal/settings"
	"github.com/reef/reef/proto/pause"
)

// A server holds a shared lock for each of these keys that its flags or variables outrank, so that `allow` and `deny` can tell.
// The locks are in Reef's home, since those commands may not know its data directory.
const listKey, anyoneKey = "allowed_github_ids", "allow_any_github_user"

func (in *invocation) lockOf(key string) *flock.Flock {
	return flock.New(filepath.Join(in.sources.Home, ".workbench."+key+".lock"))
}

// given has only what this command's flags and variables say. They have been parsed before, and needn't be complete.
func (in *invocation) given() *settings.Settings {
	s, _, _ := settings.Resolve(in.sources)
	return s
}

// announceOutranked takes a server's locks.
func (in *invocation) announceOutranked() (release func(), err error) {
	list, anyone, given := in.lockOf(listKey), in.lockOf(anyoneKey), in.given()
	if len(given.AllowedGitHubIDs) > 0 {
		err = list.RLock()
	}
	if given.AllowAnyGitHubUser {
		err = errors.Join(err, anyone.RLock())
	}
	return func() { _, _ = list.Close(), anyone.Close() }, err
}

// unlessOutranked fails with a complaint while a running server doesn't take a key from the config.
func (in *invocation) unlessOutranked(key, complaint string) error {
	lock := in.lockOf(key)
	defer lock.Close()
	if free, err := lock.TryLock(); free || err != nil {
		return err
	}
	return errors.New(complaint)
}

// watchOutranked logs each edit of the config's allow-list that has no effect.
func (in *invocation) watchOutranked(ctx context.Context, a *app.App) {
	given := in.given().AllowedGitHubIDs
	for last := given; len(given) > 0 && pause.For(ctx, followEvery) == nil; {
		if stored, err := in.stored(ctx); err == nil && !slices.Equal(stored.AllowedGitHubIDs, last) {
			if last = stored.AllowedGitHubIDs; len(last) > 0 && !slices.Equal(last, given) {
				a.Bench.Log.Warn("the config's allow-list isn't in force, since a flag or a variable outranks it", "allowed", given)
			}
		}
	}
}
