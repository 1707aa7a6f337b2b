package wizard

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"charm.land/huh/v2"

	"github.com/reef/reef/plugins/service/internal/ask"
	"github.com/reef/reef/plugins/service/internal/display"
	"github.com/reef/reef/proto/reefv1"
)

// erase removes a secret, which can't be shown to be rubbed out.
const erase = "-"

// askSettings asks for those that the channel's schema marks.
func (c *connector) askSettings(ctx context.Context) (step, error) {
	now, err := c.find(ctx, c.channel.GetName())
	if err != nil {
		return nil, err
	}
	return c.ask(ctx, slices.DeleteFunc(now.GetSettings(), func(s *reefv1.ChannelSetting) bool { return !s.GetAsked() }))
}

func (c *connector) askOther(ctx context.Context) (step, error) {
	now, err := c.find(ctx, c.channel.GetName())
	if err != nil || len(now.GetSettings()) == 0 {
		return c.mend, err
	}
	var options []huh.Option[*reefv1.ChannelSetting]
	for _, setting := range now.GetSettings() {
		options = append(options, huh.NewOption(display.Line(setting.GetKey()), setting))
	}
	setting, err := ask.Choose(ctx, "Which setting?", "", nil, options...)
	if err != nil {
		return nil, err
	}
	return c.ask(ctx, []*reefv1.ChannelSetting{setting})
}

// ask saves the answers that change something. If the host refuses one, it asks again with the others filled in.
func (c *connector) ask(ctx context.Context, settings []*reefv1.ChannelSetting) (step, error) {
	values := map[string]string{}
	for {
		for _, setting := range settings {
			value, err := c.askOne(ctx, setting, values[setting.GetKey()], len(settings) == 1 && setting.GetAsked())
			if err != nil {
				return nil, err
			}
			if values[setting.GetKey()] = value; value == setting.GetValue() {
				delete(values, setting.GetKey())
			} else if value == erase && setting.GetSet() {
				values[setting.GetKey()] = ""
			}
		}
		_, err := c.control.ConfigureChannel(ctx, &reefv1.ChannelValues{Name: c.channel.GetName(), Values: values})
		if err == nil || ctx.Err() != nil || len(values) == 0 {
			return c.check, err
		}
		failed(err)
	}
}

func (c *connector) askOne(ctx context.Context, setting *reefv1.ChannelSetting, earlier string, needed bool) (string, error) {
	subject, hint := display.Line(strings.ReplaceAll(setting.GetKey(), "_", " ")), display.Line(strings.TrimSuffix(setting.GetDescription(), "."))
	title, value := c.name()+": "+subject, cmp.Or(earlier, setting.GetValue())
	if hint != "" {
		hint += ". "
	}
	if choices := setting.GetChoices(); len(choices) > 0 {
		var options []huh.Option[string]
		for _, choice := range choices {
			options = append(options, huh.NewOption(display.Line(choice), choice))
		}
		return ask.Choose(ctx, title, hint, value, options...)
	}
	field := huh.NewInput().Title(title)
	if setting.GetSecret() {
		field, hint = field.EchoMode(huh.EchoModePassword), hint+"It stays hidden."
		if setting.GetSet() {
			hint += " Leave it empty for no change, or type " + erase + " to remove it."
		}
	}
	return ask.Enter(ctx, field.Description(hint), value, func(value string) error {
		if value == "" && needed && !setting.GetSet() {
			return errors.New(c.name() + " needs its " + subject)
		}
		return nil
	})
}
