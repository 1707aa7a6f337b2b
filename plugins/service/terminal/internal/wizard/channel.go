package wizard

import (
	"context"
	"fmt"

	"charm.land/huh/v2"

	"github.com/reef/reef/plugins/service/internal/ask"
	"github.com/reef/reef/plugins/service/internal/display"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk"
)

const notSetUp = "not set up"

// connector sets up one chat app. Unlike the provider's, its answers are saved as they are given, since only then can the host try them.
type connector struct {
	control reefv1.ControlClient
	// channel is as it was before any change.
	channel *reefv1.ChannelInfo
	// named says that the command line chose it.
	named bool
}

// Connect sets up a chat app, which it asks for if none is named, and offers to run the daemon as a service and to link the owner.
func Connect(ctx context.Context, control reefv1.ControlClient, name string) error {
	c := &connector{control: control, named: name != ""}
	first, again := c.askChannel, "host onboard --channels-only"
	if c.named {
		var err error
		if c.channel, err = c.find(ctx, name); err != nil {
			return err
		}
		first, again = c.askSettings, "host channel add "+name
	}
	cancelled, err := interruptibly(ctx, func(ctx context.Context) error { return walk(ctx, first) })
	if cancelled {
		return fmt.Errorf("the chat app's set-up was cancelled; `%s` takes it up again", again)
	}
	return err
}

func (c *connector) find(ctx context.Context, name string) (*reefv1.ChannelInfo, error) {
	list, err := c.control.ListChannels(ctx, &reefv1.Empty{})
	if err != nil {
		return nil, err
	}
	return list.Find(name)
}

func (c *connector) askChannel(ctx context.Context) (step, error) {
	list, err := c.control.ListChannels(ctx, &reefv1.Empty{})
	if err != nil || len(list.GetChannels()) == 0 {
		return nil, err
	}
	options := []huh.Option[*reefv1.ChannelInfo]{huh.NewOption[*reefv1.ChannelInfo]("Not now", nil)}
	for _, channel := range list.GetChannels() {
		label := display.Line(channel.GetName())
		if channel.GetStatus() != notSetUp {
			label += " · set up"
		}
		options = append(options, huh.NewOption(label, channel))
	}
	c.channel, err = ask.Choose(ctx, "Reach Reef from a chat app?", "`host onboard --channels-only` asks again.", nil, options...)
	if err != nil || c.channel == nil {
		return nil, err
	}
	ask.Answered("Chat app", c.name())
	return c.askSettings, nil
}

func (c *connector) name() string { return display.Line(c.channel.GetName()) }

func (c *connector) check(ctx context.Context) (step, error) {
	ask.Say(display.Dim.Styled("Checking " + c.name() + "…"))
	diagnosis, err := c.control.DiagnoseChannels(ctx, &reefv1.ChannelName{Name: c.channel.GetName()})
	if ctx.Err() != nil {
		return nil, err
	}
	var notes []string
	if err == nil {
		notes, err = diagnosis.Verdict(c.channel.GetName())
	}
	if err != nil {
		failed(err)
		return c.mend, nil
	}
	succeeded(notes[0])
	for _, note := range notes[1:] {
		ask.Answered("Note", note)
	}
	return c.offerService, nil
}

func (c *connector) mend(ctx context.Context) (step, error) {
	now, err := c.find(ctx, c.channel.GetName())
	if err != nil {
		return nil, err
	}
	var (
		options []huh.Option[int]
		steps   []step
	)
	offer := func(label string, next step) {
		options, steps = append(options, huh.NewOption(label, len(steps))), append(steps, next)
	}
	if now.GetLinks() {
		offer("Link the account", c.linkAccount)
	}
	offer("Change the answers", c.askSettings)
	offer("Change another setting", c.askOther)
	offer("Try again", c.check)
	offer("Keep it anyway", c.offerService)
	if c.channel.GetStatus() == notSetUp {
		offer("Do without "+c.name(), c.remove)
	}
	chosen, err := ask.Choose(ctx, "It doesn't work yet. What now?", "", 0, options...)
	return steps[chosen], err
}

func (c *connector) linkAccount(ctx context.Context) (step, error) {
	if err := LinkAccount(ctx, c.control, c.channel.GetName()); err != nil && ctx.Err() == nil {
		failed(err)
		return c.mend, nil
	}
	return c.check, ctx.Err()
}

func (c *connector) remove(ctx context.Context) (step, error) {
	_, err := c.control.RemoveChannel(ctx, &reefv1.ChannelName{Name: c.channel.GetName()})
	if c.named {
		return nil, err
	}
	return c.askChannel, err
}

func succeeded(text string) { ask.Say(display.Good.Styled("✓ ") + display.Line(text)) }

func failed(err error) { ask.Say(display.Bad.Styled("✗ ") + display.Line(sdk.ErrorText(err))) }
