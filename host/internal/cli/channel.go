package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reef/reef/host/internal/control"
	"github.com/reef/reef/proto/reefv1"
)

func (a *app) channel() *cobra.Command {
	return group("channel", "Run, check and manage the chat channels",
		a.serve("start", "Run the daemon with only its channels", control.DaemonOptions{ChannelsOnly: true}),
		a.listing("list", "List the channels, and how each is doing", a.listChannels),
		a.listing("doctor [NAME]", "Try each channel's credentials", func(ctx context.Context, service *control.Service, args []string) error {
			return a.printFindings(service.DiagnoseChannels(ctx, &reefv1.ChannelName{Name: strings.Join(args, "")}))
		}),
		a.addChannel(),
		a.command("link NAME", "Sign a channel in to its account, as by a QR code", func(ctx context.Context, _ *control.Service, args []string) error {
			return a.lendTerminal(ctx, "link", args[0])
		}),
		a.pairChannel(), a.allowSender(), a.sendToChannel(),
		a.command("bind-telegram SENDER", "The same as allow telegram", func(ctx context.Context, service *control.Service, args []string) error {
			return done(service.AllowSender(ctx, &reefv1.ChannelSender{Channel: "telegram", Sender: args[0]}))
		}),
		a.command("resend", "Queue again the messages that were given up on", func(ctx context.Context, service *control.Service, _ []string) error {
			queues, err := service.ResendFailed(ctx, nil)
			if err == nil {
				fmt.Printf("Queued %d again.\n", queues.GetUnsent())
			}
			return err
		}),
		a.command("remove NAME", "Remove a channel's settings", func(ctx context.Context, service *control.Service, args []string) error {
			return done(service.RemoveChannel(ctx, &reefv1.ChannelName{Name: args[0]}))
		}),
	)
}

func (a *app) listChannels(ctx context.Context, service *control.Service, _ []string) error {
	all, err := service.ListChannels(ctx, nil)
	if err != nil {
		return err
	}
	return list(a, all.GetChannels(), "NAME STATUS ALLOWED OWNER PROBLEM", func(c *reefv1.ChannelInfo) []string {
		allowed := strings.Join(c.GetAllowed(), ", ")
		if len(c.GetAllowed()) > 4 {
			allowed = fmt.Sprintf("%d senders", len(c.GetAllowed()))
		}
		return []string{c.GetName(), c.GetStatus(), cmp.Or(allowed, "nobody"), cmp.Or(strings.Join(c.GetOwners(), ", "), "-"), c.GetError()}
	})
}

func (a *app) pairChannel() *cobra.Command {
	var member bool
	cmd := a.listing("pair NAME", "Make a code that links your chat as the owner's", func(ctx context.Context, service *control.Service, args []string) error {
		code, err := service.PairChannel(ctx, &reefv1.ChannelSender{Channel: args[0], Owner: !member})
		if err != nil {
			return err
		}
		return a.show(code, func() error {
			_, err := fmt.Printf("Within an hour, and with the daemon running, send the bot this:\n\n  %s\n", code.GetCommand())
			return err
		})
	})
	cmd.Flags().BoolVar(&member, "member", false, "admit someone else, without the owner's rights")
	return cmd
}

func (a *app) allowSender() *cobra.Command {
	request := &reefv1.ChannelSender{}
	cmd := a.command("allow NAME SENDER", "Add a sender's id or username to the allow-list", func(ctx context.Context, service *control.Service, args []string) error {
		request.Channel, request.Sender = args[0], args[1]
		return done(service.AllowSender(ctx, request))
	})
	cmd.Flags().BoolVar(&request.Owner, "owner", false, "also link this id as the owner")
	return cmd
}

func (a *app) sendToChannel() *cobra.Command {
	request := &reefv1.ChannelMessage{}
	cmd := a.command("send TEXT", "Send a message in Markdown, by default to the owner", func(ctx context.Context, service *control.Service, args []string) error {
		request.Text = args[0]
		return done(service.SendToChannel(ctx, request))
	})
	cmd.Flags().StringVar(&request.Channel, "channel-id", "", "the channel's name")
	cmd.Flags().StringVar(&request.Recipient, "recipient", "", "a chat's id, CHAT/THREAD or user:ID")
	return cmd
}
