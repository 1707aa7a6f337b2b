package control

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/reef/reef/host/internal/config"
	"github.com/reef/reef/host/internal/daemon"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/registry"
)

const (
	channelPart = "channel:"
	// channelPatience is how long a person at a terminal waits for a chat service.
	channelPatience = 20 * time.Second
)

// channelPlugins are those that are switched on.
func channelPlugins(cfg *config.Config) (plugins []*registry.Plugin) {
	for _, name := range slices.Sorted(maps.Keys(cfg.Channels())) {
		if channel := cfg.Channels()[name]; channel.On() {
			plugins = append(plugins, channel.Plugin)
		}
	}
	return plugins
}

func (r *resident) channelParts(c *core) (parts []daemon.Part) {
	for _, p := range channelPlugins(c.config) {
		settings, _ := c.config.PluginSettings(p) // The plugin's launch reports the error.
		parts = append(parts, daemon.Part{
			Name: channelPart + p.Name, Settings: []any{p, settings, c.config.PluginProxy(p)},
			Run: func(ctx context.Context, ready func(string)) error {
				return r.hub.Listen(ctx, p.Name, func() { ready("") })
			},
		})
	}
	return parts
}

// ListChannels describes every usable channel, set up or not.
func (s *Service) ListChannels(ctx context.Context, _ *reefv1.Empty) (*reefv1.ChannelList, error) {
	return withCore(s, func(c *core) (*reefv1.ChannelList, error) {
		state, err := s.GetDaemon(ctx, nil)
		list := &reefv1.ChannelList{}
		for _, p := range c.agent.Catalog.Usable() {
			if p.Kind == manifest.Channel {
				list.Channels = append(list.Channels, describeChannel(c.config, p, state))
			}
		}
		return list, err
	})
}

// UnpairedChannels names those that the daemon runs and that admit nobody.
func (s *Service) UnpairedChannels() (names []string) {
	for name, channel := range s.lastCore().config.Channels() {
		if channel.On() && len(channel.Allowed) == 0 {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func describeChannel(cfg *config.Config, p *registry.Plugin, state *reefv1.DaemonState) *reefv1.ChannelInfo {
	info := &reefv1.ChannelInfo{Name: p.Name, Description: p.Description, Status: "not set up", ConfigTable: p.ConfigTable()}
	info.Settings = describeSettings(cfg, p)
	if channel := cfg.Channels()[p.Name]; channel != nil {
		info.Status, info.Allowed, info.Links = "disabled", channel.Allowed, channel.Terms.Links
		if channel.On() {
			info.Status = "stopped"
		}
		// A profile inherits the owner's ids, and no allow-list.
		info.Owners = slices.DeleteFunc(cfg.OwnerIDs(p.Name), func(id string) bool {
			return channel.On() && (!channel.Terms.IsID(id) || !channel.Admits(config.Sender{ID: id}))
		})
	}
	for _, part := range state.GetComponents() {
		if part.GetName() == cfg.Qualify(channelPart+p.Name) && cfg.Channels()[p.Name].On() {
			if info.Status = part.GetStatus(); info.GetStatus() == "error" {
				info.Error = part.GetLastError()
			}
		}
	}
	return info
}

// DiagnoseChannels tries the channels' credentials, and looks for what would leave people unanswered.
func (s *Service) DiagnoseChannels(ctx context.Context, req *reefv1.ChannelName) (*reefv1.Diagnosis, error) {
	return withCore(s, func(c *core) (*reefv1.Diagnosis, error) {
		if req.GetName() != "" {
			if _, err := configuredChannel(c, req.GetName()); err != nil {
				return nil, err
			}
		}
		s.plugins.Refresh(c.agent.Catalog) // The wizard tries one token after another.
		d := &diagnosis{mask: s.Mask}
		if s.checkChannels(ctx, d, c, req.GetName()); len(d.GetFindings()) == 0 {
			d.add("channels", warning, "none is set up; run `host channel add NAME`, with a name from `host channel list`")
		}
		return &d.Diagnosis, nil
	})
}

func (s *Service) checkChannels(ctx context.Context, d *diagnosis, c *core, only string) {
	list, err := s.ListChannels(ctx, nil)
	if err != nil {
		d.add("daemon", failing, "%v", err)
	}
	for _, info := range list.GetChannels() {
		name := info.GetName()
		channel := c.config.Channels()[name]
		if channel == nil || cmp.Or(only, name) != name {
			continue
		} else if !channel.On() {
			d.add(name, warning, "%s is disabled; run `host config set %s.enabled true`", name, info.GetConfigTable())
			continue
		}
		s.checkAccount(ctx, d, c.config, channel)
		checkPeople(d, c.config, channel, info)
		if info.GetStatus() == "stopped" {
			d.add("daemon", warning, "none runs, so no chat is answered; run `host service install`, or `host daemon`")
		} else if info.GetError() != "" {
			d.add(name, failing, "%s", info.GetError())
		}
	}
}

func (s *Service) checkAccount(ctx context.Context, d *diagnosis, cfg *config.Config, channel *config.Channel) {
	ctx, cancel := context.WithTimeoutCause(ctx, channelPatience, fmt.Errorf("no answer within %s; check the network and the proxy", channelPatience))
	defer cancel()
	account, err := reefv1.NewChannelClient(s.plugins.Conn(channel.Plugin)).Check(ctx, &reefv1.Empty{})
	name, bot := channel.Plugin.Name, ""
	if account.GetName() != "" {
		bot = ": the bot is " + account.GetName()
	}
	d.check(name, err, "%s accepts the settings%s", name, bot)
	if path := account.GetWebhook(); path != "" {
		if cfg.AgentID != "" {
			path = "/agents/" + cfg.AgentID + path
		}
		d.add(name, fine, "the service must post to the gateway's public URL, followed by %s", path)
	}
	for _, text := range account.GetWarnings() {
		d.add(name, warning, "%s", text)
	}
}

func checkPeople(d *diagnosis, cfg *config.Config, channel *config.Channel, info *reefv1.ChannelInfo) {
	const subject = "senders"
	name := info.GetName()
	pair := "run `host channel pair " + name + cfg.Flag() + "`"
	switch {
	case len(channel.Allowed) == 0:
		d.add(subject, warning, "%s admits nobody yet; %s", name, pair)
	case len(cfg.Owner) == 0:
		d.add(subject, warning, "no chat is the owner's, so questions can be answered only at a terminal; %s", pair)
	case len(info.GetOwners()) < len(cfg.OwnerIDs(name)):
		d.add(subject, warning, "`owner` has an entry for %s that is no id, or that its allow-list lacks; %s", name, pair)
	}
	for _, entry := range channel.Allowed {
		if !channel.Terms.CanAdmit(entry) {
			d.add(subject, warning, "no sender on %s can be %q, so that entry of %s admits nobody", name, entry, config.AllowKey(channel.Plugin))
		}
	}
}

func configuredChannel(c *core, name string) (*config.Channel, error) {
	if channel := c.config.Channels()[name]; channel != nil {
		return channel, nil
	} else if c.agent.Catalog.OfKind(manifest.Channel, name) == nil {
		return nil, reefv1.NoChannel(name)
	}
	return nil, fmt.Errorf("the channel %s isn't set up; run `host channel add %[1]s%[2]s`", name, c.config.Flag())
}
