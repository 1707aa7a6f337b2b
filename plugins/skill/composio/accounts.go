package composio

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/reef/reef/sdk/chatapi"
)

const maxAccounts = 1000

// account leaves out the rest of Composio's record, which holds the app's tokens.
type account struct{ id, app, status, alias string }

func (a account) String() string {
	return strings.TrimSpace(strings.Join([]string{a.id, a.app, a.status, a.alias}, " "))
}

func (s *skill) accounts(ctx context.Context, user, app string) (accounts []account, err error) {
	query := url.Values{"user_ids": {user}, "toolkit_slugs": {app}, "order_by": {"updated_at"}, "order_direction": {"desc"}}
	items, _, err := s.items(ctx, "/connected_accounts", query, maxAccounts)
	for _, item := range items {
		a := account{item.Get("id").Str, item.Get("toolkit.slug").Str, item.Get("status").Str, item.Get("alias").Str}
		if item.Get("is_disabled").Bool() {
			a.status = "DISABLED"
		}
		accounts = append(accounts, a)
	}
	return accounts, err
}

func (s *skill) listAccounts(ctx context.Context, user, app string) (string, error) {
	accounts, err := s.accounts(ctx, user, app)
	return cmp.Or(lines(accounts), "No account is connected; use connect."), err
}

func lines(accounts []account) string {
	var text strings.Builder
	for _, a := range accounts {
		fmt.Fprintln(&text, a)
	}
	return text.String()
}

// chooseAccount gives only an account that Composio lists as this user's, and never guesses among several.
func (s *skill) chooseAccount(ctx context.Context, user, app, asked string) (string, error) {
	accounts, err := s.accounts(ctx, user, app)
	accounts = slices.DeleteFunc(accounts, func(a account) bool { return a.status != "ACTIVE" || asked != "" && a.id != asked })
	switch {
	case err != nil:
		return "", err
	case len(accounts) == 1:
		return accounts[0].id, nil
	case len(accounts) > 1:
		return "", fmt.Errorf("several %s accounts are connected; give one as connected_account_id:\n%s", app, lines(accounts))
	case asked != "":
		return "", fmt.Errorf("%s is not an active %s account of this person; see list_accounts", asked, app)
	}
	return "", fmt.Errorf("this person has no active %s account; use connect with that app", app)
}

func (s *skill) connect(ctx context.Context, user string, args arguments) (_ string, err error) {
	config := strings.TrimSpace(args.AuthConfigID)
	if config == "" {
		if config, err = s.authConfig(ctx, args.App); err != nil {
			return "", err
		}
	}
	link, err := s.ask(ctx, "/connected_accounts/link", nil, chatapi.Object{"auth_config_id": config, "user_id": user})
	if err != nil {
		return "", err
	}
	if link.Get("redirect_url").Str == "" {
		return "", s.api.Misfit()
	}
	return fmt.Sprintf("Give the user this link to sign in; it is theirs alone, and expires at %s:\n%s\nThe account will be %s.",
		link.Get("expires_at"), link.Get("redirect_url"), link.Get("connected_account_id")), nil
}

// authConfig finds how an app is signed in to. If the project has no way yet, it adds the one that Composio manages, as its SDK does.
func (s *skill) authConfig(ctx context.Context, app string) (string, error) {
	if app == "" {
		return "", errors.New("connect needs an app or an auth_config_id")
	}
	configs, _, err := s.items(ctx, "/auth_configs", url.Values{"toolkit_slug": {app}, "show_disabled": {"true"}}, maxAccounts)
	if err != nil {
		return "", err
	}
	if i := slices.IndexFunc(configs, func(c gjson.Result) bool { return c.Get("status").Str == "ENABLED" }); i >= 0 {
		return configs[i].Get("id").Str, nil
	}
	if len(configs) > 0 {
		return "", fmt.Errorf("signing in to %s is disabled; the owner can enable its auth config in Composio's dashboard", app)
	}
	created, err := s.ask(ctx, "/auth_configs", nil, chatapi.Object{
		"toolkit": chatapi.Object{"slug": app}, "auth_config": chatapi.Object{"type": "use_composio_managed_auth"},
	})
	return created.Get("auth_config.id").Str, err
}
