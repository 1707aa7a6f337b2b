package wizard

import (
	"context"
	"errors"
	"fmt"

	"charm.land/huh/v2"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/reef/reef/plugins/service/internal/ask"
	"github.com/reef/reef/plugins/service/internal/display"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk"
)

// offerService leads on to linking, whatever becomes of the service.
func (c *connector) offerService(ctx context.Context) (step, error) {
	if c.daemonRuns(ctx) {
		return c.link, nil
	}
	state, err := c.control.ManageService(ctx, &reefv1.ServiceRequest{Action: "status"})
	if err != nil { // There is no service manager to offer.
		return c.linkLater, ctx.Err()
	}
	question := "Install Reef as a service, and start it?"
	if state.GetInstalled() {
		question = "Start Reef's service?"
	}
	if yes, err := agree(ctx, question, "It answers in the chat only while its daemon runs."); err != nil || !yes {
		return c.linkLater, err
	}
	if state.GetInstalled() {
		err = c.manage(ctx, &reefv1.ServiceRequest{Action: "start"})
	} else {
		err = c.install(ctx)
	}
	switch {
	case errors.Is(err, huh.ErrUserAborted) || ctx.Err() != nil:
		return nil, err
	case err != nil:
		failed(err)
		return c.linkLater, nil
	}
	succeeded("The service has started; `host service` manages it.")
	return c.link, nil
}

func (c *connector) install(ctx context.Context) error {
	err := c.manage(ctx, &reefv1.ServiceRequest{Action: "install"})
	if status.Code(err) != codes.FailedPrecondition {
		return err
	}
	ask.Say(display.Line(sdk.ErrorText(err)))
	if yes, err := agree(ctx, "Save that copy now?", ""); err != nil {
		return err
	} else if !yes {
		return errors.New("the service wasn't installed")
	}
	return c.manage(ctx, &reefv1.ServiceRequest{Action: "install", SaveEnv: true})
}

func (c *connector) manage(ctx context.Context, request *reefv1.ServiceRequest) error {
	state, err := c.control.ManageService(ctx, request)
	for _, note := range state.GetNotes() {
		ask.Answered("Note", note)
	}
	return err
}

func agree(ctx context.Context, question, hint string) (bool, error) {
	return ask.Choose(ctx, question, hint, true, huh.NewOption("Yes", true), huh.NewOption("No", false))
}

func (c *connector) daemonRuns(ctx context.Context) bool {
	state, _ := c.control.GetDaemon(ctx, &reefv1.Empty{}) // One that doesn't answer is as good as none.
	return state.GetPid() != 0
}

// showCode reports false if the owner is linked already.
func (c *connector) showCode(ctx context.Context, before string) (bool, error) {
	if owners := c.channel.GetOwners(); len(owners) > 0 {
		succeeded(fmt.Sprintf("You are linked already, as %s.", owners[0]))
		return false, nil
	}
	pairing, err := c.control.PairChannel(ctx, &reefv1.ChannelSender{Channel: c.channel.GetName(), Owner: true})
	if err != nil {
		return false, err
	}
	ask.Say(fmt.Sprintf("\n%s this to your bot on %s, within an hour.\nIt makes the sender Reef's owner.\n", before, c.name()))
	ask.Say("  " + display.Accent.Styled(display.Line(pairing.GetCommand())) + "\n")
	return true, nil
}

func (c *connector) linkLater(ctx context.Context) (step, error) {
	ask.Say("\nRun `host daemon`, and leave it running.")
	_, err := c.showCode(ctx, "Then send")
	return nil, err
}

func (c *connector) link(ctx context.Context) (step, error) {
	if shown, err := c.showCode(ctx, "Send"); !shown {
		return nil, err
	}
	err := ask.Await(ctx, "Waiting for your message…", "Skip; I'll send it later", c.linked)
	if err == nil && c.linked(ctx) {
		succeeded("You are linked. Say hello to your bot.")
	}
	return nil, err
}

func (c *connector) linked(ctx context.Context) bool {
	now, _ := c.find(ctx, c.channel.GetName()) // The next try may work.
	return len(now.GetOwners()) > 0
}
