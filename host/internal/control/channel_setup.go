package control

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/reef/reef/host/internal/config"
	"github.com/reef/reef/host/internal/dispatch"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/registry"
)

func describeSettings(cfg *config.Config, p *registry.Plugin) (described []*reefv1.ChannelSetting) {
	var values map[string]json.RawMessage
	encoded, _ := cfg.PluginSettings(p) // The plugin's launch reports the error.
	_ = json.Unmarshal([]byte(encoded), &values)
	settings, asked := p.Settings(), p.AskedSettings()
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(settings)), func(key string) bool { return slices.Contains(asked, key) })
	for i, key := range slices.Concat(asked, others) {
		setting := settings[key]
		d := &reefv1.ChannelSetting{Key: key, Description: setting.Description, Secret: setting.Secret, Asked: i < len(asked)}
		if json.Unmarshal(values[key], &d.Value) != nil {
			d.Value = string(values[key])
		}
		if d.Set = d.GetValue() != "" && d.GetValue() != fmt.Sprint(setting.Default); setting.Secret {
			d.Value = ""
		}
		if setting.Type == "boolean" {
			setting.Enum = []any{false, true}
		}
		for _, choice := range setting.Enum {
			d.Choices = append(d.Choices, fmt.Sprint(choice))
		}
		described = append(described, d)
	}
	return described
}

// ConfigureChannel makes one edit, so that a running daemon never starts on half of the settings.
func (s *Service) ConfigureChannel(ctx context.Context, req *reefv1.ChannelValues) (*reefv1.Empty, error) {
	p := s.catalog().OfKind(manifest.Channel, req.GetName())
	if p == nil {
		return nil, reefv1.NoChannel(req.GetName())
	}
	return s.edit(ctx, func(e *config.Editor) error {
		errs := []error{e.Set(p.ConfigTable()+".enabled", "true")}
		for _, key := range slices.Sorted(maps.Keys(req.GetValues())) {
			set := e.Set
			if req.GetValues()[key] == "" {
				set = func(key, _ string) error { return e.Unset(key) }
			} else if p.Settings()[key].Secret {
				set = e.SetSecret
			}
			errs = append(errs, set(p.ConfigTable()+"."+key, req.GetValues()[key]))
		}
		return errors.Join(errs...)
	})
}

// LinkChannel passes on the steps of a channel's sign-in.
func (s *Service) LinkChannel(req *reefv1.ChannelName, owner reefv1.Control_LinkChannelServer) error {
	_, err := withCore(s, func(c *core) (*reefv1.Empty, error) {
		channel, err := configuredChannel(c, req.GetName())
		if err != nil {
			return nil, err
		} else if !channel.Terms.Links {
			return nil, fmt.Errorf("with its settings, %s has no account to link; to link your own chat as the owner's, run `host channel pair %[1]s`", req.GetName())
		}
		s.plugins.Refresh(c.agent.Catalog)
		steps, err := reefv1.NewChannelClient(s.plugins.Conn(channel.Plugin)).Link(owner.Context(), &reefv1.Empty{})
		for err == nil {
			var step *reefv1.LinkStep
			if step, err = steps.Recv(); err == nil {
				err = owner.Send(step)
			}
		}
		if errors.Is(err, io.EOF) {
			err = nil
		}
		return nil, err
	})
	return err
}

// AllowSender adds someone to an allow-list.
func (s *Service) AllowSender(ctx context.Context, req *reefv1.ChannelSender) (*reefv1.Empty, error) {
	return &reefv1.Empty{}, s.allow(ctx, req)
}

func (s *Service) allow(ctx context.Context, req *reefv1.ChannelSender) error {
	_, err := withCore(s, func(c *core) (*reefv1.Empty, error) {
		channel, err := configuredChannel(c, req.GetChannel())
		sender := strings.TrimPrefix(strings.TrimSpace(req.GetSender()), req.GetChannel()+":")
		switch {
		case err != nil:
			return nil, err
		case sender == "":
			return nil, errors.New("say whom to allow: an id, a username, or * for anyone")
		case !channel.Terms.CanAdmit(sender):
			return nil, fmt.Errorf("no sender on %s can be %q; `host channel pair %[1]s --member` admits someone without their id, and the log has that of anyone who was refused", req.GetChannel(), sender)
		case req.GetOwner() && !channel.Terms.IsID(sender):
			return nil, fmt.Errorf("the owner must be named by id, since any other name can change hands; `host channel pair %s` finds it", req.GetChannel())
		}
		sender = channel.Terms.IDs.Canonical(sender)
		return s.edit(ctx, func(e *config.Editor) error {
			if err := e.Append(channel.Plugin.ConfigTable()+"."+config.AllowKey(channel.Plugin), sender); err != nil || !req.GetOwner() {
				return err
			}
			return e.Append("owner", req.GetChannel()+":"+sender)
		})
	})
	return err
}

// PairChannel makes a code for /bind.
func (s *Service) PairChannel(_ context.Context, req *reefv1.ChannelSender) (*reefv1.PairingCode, error) {
	return withCore(s, func(c *core) (*reefv1.PairingCode, error) {
		channel, err := configuredChannel(c, req.GetChannel())
		if err != nil {
			return nil, err
		}
		return dispatch.Invite(s.journal, channel, req.GetOwner())
	})
}

// RemoveChannel removes a channel's table, and the owner's identities on it unless a profile may inherit them.
func (s *Service) RemoveChannel(ctx context.Context, req *reefv1.ChannelName) (*reefv1.Empty, error) {
	return withCore(s, func(c *core) (*reefv1.Empty, error) {
		channel, err := configuredChannel(c, req.GetName())
		if err != nil {
			return nil, err
		}
		if err := dispatch.ForgetCursor(s.journal, req.GetName()); err != nil {
			return nil, err
		}
		others := slices.DeleteFunc(slices.Clone(c.config.Owner), func(id string) bool { return strings.HasPrefix(id, req.GetName()+":") })
		inherited := s.isHome() && slices.ContainsFunc(c.config.HomeAgents()[1:], func(p *config.Config) bool { return p.Channels()[req.GetName()] != nil })
		return s.edit(ctx, func(e *config.Editor) error {
			if err := e.Unset(channel.Plugin.ConfigTable()); err != nil || len(others) == len(c.config.Owner) || inherited {
				return err
			}
			encoded, _ := json.Marshal(others) // A list of strings.
			return e.Set("owner", string(encoded))
		})
	})
}
