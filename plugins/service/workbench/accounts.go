//go:build unix

package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reef/reef/plugins/service/internal/display"
	"github.com/reef/reef/plugins/service/workbench/internal/settings"
	"github.com/reef/reef/plugins/service/workbench/internal/signin"
)

func allow(ctx context.Context, in *invocation) error {
	return in.editAllowList(ctx, func(s *settings.Settings, named []int64) ([]int64, error) {
		list := slices.Clone(s.AllowedGitHubIDs)
		for _, id := range named {
			if !slices.Contains(list, id) {
				list = append(list, id)
			}
		}
		return list, nil
	})
}

func deny(ctx context.Context, in *invocation) error {
	return in.editAllowList(ctx, func(s *settings.Settings, named []int64) ([]int64, error) {
		if len(named) == 0 {
			return nil, errors.New("name an account, by its login or its id")
		}
		for _, id := range named {
			if !slices.Contains(s.AllowedGitHubIDs, id) {
				return nil, fmt.Errorf("%d isn't on the allow-list; `host workbench allow` shows it", id)
			}
		}
		list := slices.DeleteFunc(slices.Clone(s.AllowedGitHubIDs), func(id int64) bool { return slices.Contains(named, id) })
		if len(list) == 0 && s.AllowAnyGitHubUser {
			return nil, errors.New("an empty list would let everyone in; run `host config set workbench.allow_any_github_user false` first")
		} else if len(list) == 0 {
			return nil, in.unlessOutranked(anyoneKey, "an empty list would let everyone in; restart the workbench without --allow-any-github-user or its variable first")
		}
		return list, nil
	})
}

// editAllowList leaves the list alone on stdout.
func (in *invocation) editAllowList(ctx context.Context, edit func(s *settings.Settings, named []int64) ([]int64, error)) error {
	s, args, err := in.load(ctx, nil)
	if err != nil {
		return err
	}
	stored, err := in.stored(ctx)
	if err != nil {
		return err
	}
	if len(args) > 0 && !slices.Equal(s.AllowedGitHubIDs, stored.AllowedGitHubIDs) {
		return errors.New("a flag or a variable such as GITHUB_ALLOWED_USER_IDS sets the allow-list here, and outranks the config; change that, and restart the workbench")
	}
	if len(args) > 0 {
		if err := in.unlessOutranked(listKey, "nothing is changed: the running workbench has its allow-list from a flag or a variable such as GITHUB_ALLOWED_USER_IDS; change that, and restart it"); err != nil {
			return err
		}
	}
	named, err := identify(ctx, s, strings.Join(args, " "), func(line string) { tell("%s", line) })
	if err != nil {
		return err
	}
	list, err := edit(s, named)
	if err == nil && len(named) > 0 {
		err = in.save(ctx, func(s *settings.Settings) { s.AllowedGitHubIDs = list })
	}
	if err != nil {
		return err
	}
	for _, id := range list {
		fmt.Println(id)
	}
	return nil
}

// identify gives the ids of a list of ids and logins, and says whom it has found. Only ids are kept, since a login can change hands.
func identify(ctx context.Context, s *settings.Settings, list string, say func(string)) (ids []int64, err error) {
	for _, word := range settings.SplitList(list) {
		if id, err := settings.ParseIDs(word); err == nil {
			ids = append(ids, id...)
			continue
		}
		user, err := signin.LookUp(ctx, s, strings.TrimPrefix(word, "@"))
		if err != nil {
			return nil, fmt.Errorf("the account %q wasn't found (%w); its numeric id needs no looking up", word, err)
		}
		say(display.Line(fmt.Sprintf("%s %s has the id %d.", user.Login, strings.TrimSuffix("("+user.Name+")", "()"), user.ID)))
		ids = append(ids, user.ID)
	}
	return ids, nil
}
