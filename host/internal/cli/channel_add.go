package cli

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reef/reef/host/internal/control"
	"github.com/reef/reef/proto/reefv1"
)

func (a *app) addChannel() *cobra.Command {
	cmd := a.command("add NAME [KEY=VALUE...]", "Set up a channel, or change its settings", func(ctx context.Context, _ *control.Service, args []string) error {
		if !isTerminal(os.Stdin) || !isTerminal(os.Stdout) {
			return a.connectChannel(ctx, args[0], args[1:])
		}
		if len(args) > 1 {
			if _, err := a.saveChannel(ctx, args[0], args[1:]); err != nil {
				return err
			}
		}
		return a.lendTerminal(ctx, "wizard", "--channel="+args[0])
	})
	cmd.Long = "At a terminal, it asks for the settings. A script gives them as arguments, and the secrets on stdin: one KEY=VALUE a line, or just the first secret."
	cmd.Example = "  host channel add slack\n  host channel add mattermost url=https://chat.example.com < token.txt"
	return cmd
}

// connectChannel is the wizard's second part, for scripts.
func (a *app) connectChannel(ctx context.Context, name string, args []string) error {
	channel, err := a.saveChannel(ctx, name, args)
	if err != nil {
		return err
	}
	if err := a.tryChannel(ctx, name); err != nil {
		return err
	}
	if len(channel.GetOwners()) > 0 {
		fmt.Printf("Connected %s. You are linked as its owner already.\n", name)
		return nil
	}
	pairing, err := a.service.PairChannel(ctx, &reefv1.ChannelSender{Channel: name, Owner: true})
	if err == nil {
		fmt.Printf("Connected %s. While `host daemon` or its service runs, send the bot this within an hour, to be linked as its owner:\n%s\n", name, pairing.GetCommand())
	}
	return err
}

// saveChannel returns the channel as it was before.
func (a *app) saveChannel(ctx context.Context, name string, args []string) (*reefv1.ChannelInfo, error) {
	all, err := a.service.ListChannels(ctx, nil)
	if err != nil {
		return nil, err
	}
	channel, err := all.Find(name)
	if err != nil {
		return nil, err
	}
	values, err := a.readSettings(ctx, channel, args)
	if err == nil {
		_, err = a.service.ConfigureChannel(ctx, &reefv1.ChannelValues{Name: name, Values: values})
	}
	return channel, err
}

// readSettings takes secrets only from stdin, since other users can read a command's arguments.
func (a *app) readSettings(ctx context.Context, channel *reefv1.ChannelInfo, args []string) (map[string]string, error) {
	values := map[string]string{}
	for _, arg := range args {
		key, value, ok := strings.Cut(arg, "=")
		if !ok || channel.Setting(key).GetSecret() {
			return nil, fmt.Errorf("write each argument as KEY=VALUE, and pipe the secrets in; or run `host channel add %s` alone, which asks", channel.GetName())
		}
		values[key] = value
	}
	piped, err := a.readPiped(ctx)
	if err != nil {
		return nil, err
	}
	lines := slices.DeleteFunc(strings.Split(piped, "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
	first := slices.IndexFunc(channel.GetSettings(), func(s *reefv1.ChannelSetting) bool { return s.GetAsked() && s.GetSecret() })
	// A lone secret may end in "=", as base64 does.
	assignment := regexp.MustCompile(`^([a-z_]+) *= *(?:"(.*)"|'(.*)'|([^=].*))$`)
	for i, line := range lines {
		if pair := assignment.FindStringSubmatch(strings.TrimSpace(line)); pair != nil {
			values[pair[1]] = pair[2] + pair[3] + pair[4]
		} else if len(lines) == 1 && first >= 0 {
			values[channel.GetSettings()[first].GetKey()] = strings.TrimSpace(line)
		} else { // It may be a secret, and so isn't quoted.
			return nil, fmt.Errorf("line %d of the input isn't KEY=VALUE", i+1)
		}
	}
	answered := slices.ContainsFunc(channel.GetSettings(), func(s *reefv1.ChannelSetting) bool { return s.GetAsked() && s.GetSet() })
	if len(values) == 0 && first >= 0 && !answered {
		return nil, fmt.Errorf("no settings were given; pipe in %s, or run `host channel add %s` at a terminal", channel.GetSettings()[first].GetKey(), channel.GetName())
	}
	return values, nil
}

func (a *app) tryChannel(ctx context.Context, name string) error {
	diagnosis, err := a.service.DiagnoseChannels(ctx, &reefv1.ChannelName{Name: name})
	if err != nil {
		return err
	}
	notes, err := diagnosis.Verdict(name)
	if err != nil {
		return fmt.Errorf("%s is saved, and doesn't work yet: %w", name, err)
	}
	for _, note := range notes[1:] {
		a.tell("note: %s", note)
	}
	return nil
}
