package signin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/oauth2"

	"github.com/reef/reef/plugins/service/workbench/internal/bench"
	"github.com/reef/reef/plugins/service/workbench/internal/settings"
)

const githubTimeout = 20 * time.Second

// oauthApp asks for no more than a private address, which becomes the account's in git.
func oauthApp(s *settings.Settings, base string) *oauth2.Config {
	return &oauth2.Config{
		ClientID: s.GitHubClientID, ClientSecret: s.GitHubClientSecret, RedirectURL: base + CallbackPath, Scopes: []string{"user:email"},
		Endpoint: oauth2.Endpoint{AuthURL: s.GitHubURL + "/login/oauth/authorize", TokenURL: s.GitHubURL + "/login/oauth/access_token", AuthStyle: oauth2.AuthStyleInParams},
	}
}

// exchange learns whose a code is. The token isn't kept.
func exchange(ctx context.Context, s *settings.Settings, base, code, verifier string) (bench.User, error) {
	ctx, cancel := context.WithTimeout(ctx, githubTimeout)
	defer cancel()
	token, err := oauthApp(s, base).Exchange(ctx, code, oauth2.VerifierOption(verifier))
	if refused, ok := errors.AsType[*oauth2.RetrieveError](err); ok { // Its own text may have the whole answer.
		return bench.User{}, fmt.Errorf("GitHub gave no token (%s): %s %s", refused.Response.Status, refused.ErrorCode, refused.ErrorDescription)
	} else if err != nil {
		return bench.User{}, err
	}
	user, err := account(ctx, s.GitHubAPI()+"/user", token.AccessToken)
	if err != nil || user.Email != "" {
		return user, err
	}
	var addresses []struct {
		Email             string
		Primary, Verified bool
	}
	_ = get(ctx, s.GitHubAPI()+"/user/emails", token.AccessToken, &addresses) // One can sign in without.
	for _, address := range addresses {
		if address.Primary && address.Verified {
			user.Email = address.Email
		}
	}
	return user, nil
}

// LookUp finds the account that has a login now.
func LookUp(ctx context.Context, s *settings.Settings, login string) (bench.User, error) {
	ctx, cancel := context.WithTimeout(ctx, githubTimeout)
	defer cancel()
	return account(ctx, s.GitHubAPI()+"/users/"+url.PathEscape(login), s.GitHubAppToken)
}

func account(ctx context.Context, address, token string) (bench.User, error) {
	var found struct {
		ID                 int64
		Login, Name, Email string
	}
	err := get(ctx, address, token, &found)
	if err == nil && (found.ID <= 0 || found.Login == "") {
		err = fmt.Errorf("%s named no account", address)
	}
	return bench.User{ID: found.ID, Login: found.Login, Name: found.Name, Email: found.Email}, err
}

func get(ctx context.Context, address, token string, into any) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	request.Header.Set("Accept", "application/vnd.github+json")
	request.Header.Set("User-Agent", "reef-workbench")
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %s", address, response.Status)
	}
	return json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(into)
}
