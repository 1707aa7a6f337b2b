package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reef/reef/host/internal/config"
	"github.com/reef/reef/host/internal/control"
	"github.com/reef/reef/host/internal/policy"
	"github.com/reef/reef/proto/reefv1"
)

func (a *app) agent() *cobra.Command {
	request := &reefv1.SendRequest{}
	var cmd *cobra.Command
	cmd = a.command("agent", "Chat in the terminal, or ask once with -m", func(ctx context.Context, service *control.Service, _ []string) error {
		asked := cmd.Flags().Changed("message")
		if !asked && isTerminal(os.Stdin) {
			return a.chat(ctx, request.GetSession())
		}
		piped, err := a.readPiped(ctx)
		switch {
		case err != nil:
			return err
		case asked:
			request.Context = piped
		case piped == "":
			if _, err := service.ResolveModel(ctx, nil); err != nil {
				return err
			}
			return errors.New("a chat needs a terminal; to ask once, pass -m TEXT (or MSG=TEXT to make run)")
		default:
			request.Text, request.Piped = piped, true
		}
		return a.askOnce(ctx, request)
	})
	cmd.Example = `  host agent
  host agent -m "What is in notes.txt?"
  git diff | host agent -m "Review this"
  host agent --session trip -m "And the day after?"`
	flags := cmd.Flags()
	flags.StringVarP(&request.Text, "message", "m", "", "ask once, and print only the reply; piped input is added as context")
	flags.StringVar(&request.Session, "session", "", "start or continue the conversation of this name")
	flags.BoolVar(&a.options.PassLimits, "override", false, "pass the spending limits, where cost.allow_override permits")
	a.overrideFlag(cmd, "provider", "p", "default_provider", "use this provider")
	a.overrideFlag(cmd, "model", "", "default_model", "use this model")
	a.overrideFlag(cmd, "temperature", "t", "default_temperature", "use this temperature, from 0 to 2")
	a.overrideFlag(cmd, "peripheral", "", config.ExtraBoard, "also use this board, given as BOARD:PATH; may be repeated")
	a.completeProvider(cmd)
	return cmd
}

func (a *app) chat(ctx context.Context, session string) error {
	if !isTerminal(os.Stdout) {
		return errors.New("a chat needs a terminal for its output too; to ask once, pass -m TEXT")
	}
	if session == "" {
		return a.lendTerminal(ctx, "chat")
	}
	return a.lendTerminal(ctx, "chat", "--session", session)
}

func (a *app) lendTerminal(ctx context.Context, command string, args ...string) error {
	a.lendsTerminal.Store(true)
	defer a.lendsTerminal.Store(false)
	return a.service.RunSubcommand(ctx, command, args...)
}

// askOnce keeps stdout for the reply. A person who watches gets the turn's progress on stderr, and its questions.
func (a *app) askOnce(ctx context.Context, request *reefv1.SendRequest) error {
	watched := isTerminal(os.Stderr)
	prompt := &prompt{app: a}
	defer prompt.close()
	request.CanAnswer = watched && (isTerminal(os.Stdin) || request.GetContext() != "") && prompt.connect() == nil
	request.Folder, _ = os.Getwd() // Without one, the workspace serves.

	var withdraw func()
	done, err := a.service.Ask(ctx, policy.AtTerminal, request, func(event *reefv1.Event) {
		switch {
		case event.GetNotice() != nil:
			a.tell("note: %s", event.GetNotice().GetText())
		case event.GetApproval() != nil:
			withdraw = prompt.open(ctx, event.GetApproval())
		case event.GetSettled() != "":
			withdraw()
		case !watched:
		case event.GetRetry() != nil:
			a.tell("note: %s", event.GetRetry().GetText())
		case event.GetToolFinished() != nil:
			tool := event.GetToolFinished()
			a.tell("%s %s %s", map[bool]string{false: "✓", true: "✗"}[tool.GetFailed()], tool.GetName(), tool.GetSummary())
		}
	})
	if err != nil {
		return err
	}
	reply := done.GetReply()
	if isTerminal(os.Stdout) {
		reply = visible(reply)
	}
	_, err = fmt.Println(strings.TrimRight(reply, "\n"))
	return err
}
