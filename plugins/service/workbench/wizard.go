//go:build unix

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"charm.land/huh/v2"

	"github.com/reef/reef/plugins/service/internal/ask"
	"github.com/reef/reef/plugins/service/internal/display"
	"github.com/reef/reef/plugins/service/workbench/internal/settings"
	"github.com/reef/reef/plugins/service/workbench/internal/signin"
	"github.com/reef/reef/proto/reefv1"
)

// setUp asks how people sign in, and then how to run. It reports whether a service now runs the workbench.
func setUp(ctx context.Context, in *invocation, s *settings.Settings) (inBackground bool, err error) {
	ask.Say(display.Bold.Styled("Set up the workbench") + "\nPeople sign in with GitHub. Each account that you list can run commands here, as you.\n")
	if err = askSignIn(ctx, s); err == nil {
		err = in.save(ctx, func(stored *settings.Settings) {
			stored.PublicBaseURL, stored.GitHubURL, stored.GitHubAPIURL = s.PublicBaseURL, s.GitHubURL, s.GitHubAPIURL
			stored.GitHubClientID, stored.GitHubClientSecret = s.GitHubClientID, s.GitHubClientSecret
			stored.AllowedGitHubIDs, stored.GitHubAppToken = s.AllowedGitHubIDs, s.GitHubAppToken
		})
	}
	if errors.Is(err, huh.ErrUserAborted) {
		return false, errors.New("set-up was cancelled, and nothing is saved")
	} else if err != nil {
		return false, err
	}
	ask.Say(display.Good.Styled("✓ ") + "Saved under [workbench] in Reef's config.\n")
	if err := in.offerTasks(ctx); err != nil {
		return false, err
	}
	if _, err := in.control.ManageService(ctx, &reefv1.ServiceRequest{Command: "workbench", Action: "status"}); err != nil {
		return false, nil //nolint:nilerr // There is no service manager, and so nothing to choose.
	}
	if inBackground, err = askRunMode(ctx, s); !inBackground || err != nil {
		return false, err
	}
	return true, in.install(ctx, s, &reefv1.ServiceRequest{Command: "workbench", Action: "install"})
}

func (in *invocation) offerTasks(ctx context.Context) error {
	wanted, err := ask.Choose(ctx, "Let your Reef agent start coding tasks here?", "Each needs your approval. The setting is coding.enabled, which is off at first.", false,
		huh.NewOption("Leave it as it is", false), huh.NewOption("Turn it on", true))
	if wanted && err == nil {
		_, err = in.control.ChangeConfig(ctx, &reefv1.ConfigChanges{Changes: []*reefv1.ConfigChange{{Key: []string{"coding", "enabled"}, Json: "true"}}})
	}
	return err
}

func listIDs(ids []int64) string {
	words := make([]string, len(ids))
	for i, id := range ids {
		words[i] = strconv.FormatInt(id, 10)
	}
	return strings.Join(words, ", ")
}

func required(text string) error {
	if text == "" {
		return errors.New("this one is needed")
	}
	return nil
}

func input(title, hint string) *huh.Input { return huh.NewInput().Title(title).Description(hint) }

func askSignIn(ctx context.Context, s *settings.Settings) (err error) {
	usual := s.BaseURL(s.Port)
	address, err := ask.Enter(ctx, input("Public base URL", "Where browsers reach the workbench. Other devices need a name that they can find.").Placeholder(usual), "",
		func(text string) error {
			_, err := settings.Origin(cmp.Or(text, usual))
			return err
		})
	if err != nil {
		return err
	}
	if address, _ = settings.Origin(cmp.Or(address, usual)); address != usual { // The default goes on following the port.
		s.PublicBaseURL = address
	}
	ask.Answered("Base URL", address)
	ask.Say(fmt.Sprintf("\nRegister an OAuth app at %s, with\n  Homepage URL  %s\n  Callback URL  %[2]s%s\n", newAppURL(s), address, signin.CallbackPath))

	if s.GitHubClientID, err = ask.Enter(ctx, input("GitHub OAuth client ID", "It is on the app's page."), s.GitHubClientID, required); err != nil {
		return err
	}
	ask.Answered("Client ID", s.GitHubClientID)
	if err := askSecret(ctx, "GitHub OAuth client secret", "Generate one on the same page.", &s.GitHubClientSecret, required); err != nil {
		return err
	}
	if err := askAccounts(ctx, s); err != nil {
		return err
	}
	return askSecret(ctx, "GitHub App token", "Only for looking logins up, where GitHub wants one. Enter skips it.", &s.GitHubAppToken, func(string) error { return nil })
}

func askSecret(ctx context.Context, title, hint string, secret *string, check func(string) error) error {
	if *secret != "" {
		hint = "Enter keeps the one that is set."
	}
	text, err := ask.Enter(ctx, input(title, hint).EchoMode(huh.EchoModePassword), "", func(text string) error { return check(cmp.Or(text, *secret)) })
	*secret = cmp.Or(text, *secret)
	return err
}

func askAccounts(ctx context.Context, s *settings.Settings) (err error) {
	list := listIDs(s.AllowedGitHubIDs)
	for {
		if list, err = ask.Enter(ctx, input("Who may sign in?", "GitHub's numeric ids, or logins to look up, with commas."), list, func(text string) error {
			if len(settings.SplitList(text)) == 0 {
				return errors.New("an empty list lets nobody in")
			}
			return nil
		}); err != nil {
			return err
		}
		if s.AllowedGitHubIDs, err = identify(ctx, s, list, ask.Say); err == nil {
			ask.Answered("Allowed", listIDs(s.AllowedGitHubIDs))
			return nil
		}
		ask.Say(display.Bad.Styled("✗ ") + display.Line(err.Error()))
	}
}

// askRunMode sets the working folder, if the answer is a service.
func askRunMode(ctx context.Context, s *settings.Settings) (inBackground bool, err error) {
	if inBackground, err = ask.Choose(ctx, "How should it run?", "", false,
		huh.NewOption("Here, until Ctrl-C", false), huh.NewOption("As a service, which starts with the machine", true)); !inBackground || err != nil {
		return false, err
	}
	here, _ := os.Getwd() // Without one, there is no suggestion.
	for folder, agreed := cmp.Or(s.WorkingDir, here), false; !agreed; {
		if folder, err = ask.Enter(ctx, input("Working folder", "Users can pick folders, and browse files, only below it."), folder, func(text string) error {
			_, err := settings.Folder(text)
			return cmp.Or(required(text), err)
		}); err != nil {
			return false, err
		}
		if s.WorkingDir, err = settings.Folder(folder); err != nil {
			return false, err
		}
		if agreed, err = ask.Choose(ctx, "Show "+display.Line(s.WorkingDir)+" to everyone who may sign in?", "They can read and change all files below it, hidden ones too.", true,
			huh.NewOption("Yes", true), huh.NewOption("No, pick another", false)); err != nil {
			return false, err
		}
	}
	return true, nil
}
