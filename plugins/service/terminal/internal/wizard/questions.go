package wizard

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"charm.land/huh/v2"

	"github.com/reef/reef/plugins/service/internal/ask"
	"github.com/reef/reef/plugins/service/internal/display"
	"github.com/reef/reef/proto/reefv1"
)

const (
	custom     = "custom"
	filterHint = "Press / to search."
)

// arrange puts first the providers that are ready for use, and last the one that needs an address.
func arrange(providers []*reefv1.ProviderInfo) []*reefv1.ProviderInfo {
	if !slices.ContainsFunc(providers, func(p *reefv1.ProviderInfo) bool { return p.GetId() == custom }) {
		providers = append(providers, &reefv1.ProviderInfo{Id: custom, Title: "Another OpenAI-compatible server", KeyOptional: true})
	}
	rank := func(p *reefv1.ProviderInfo) int {
		return slices.Index([]bool{p.GetKeyFound(), p.GetLocal(), p.GetId() != custom, true}, true)
	}
	slices.SortStableFunc(providers, func(a, b *reefv1.ProviderInfo) int { return rank(a) - rank(b) })
	return providers
}

func title(p *reefv1.ProviderInfo) string { return display.Line(cmp.Or(p.GetTitle(), p.GetId())) }

// label includes the id where the title lacks it, so that a search finds either.
func label(p *reefv1.ProviderInfo) string {
	label := title(p)
	if !strings.Contains(strings.ToLower(label), p.GetId()) {
		label += " (" + display.Line(p.GetId()) + ")"
	}
	if p.GetKeyFound() {
		label += " · key found"
	}
	if p.GetLocal() {
		label += " · local"
	}
	return label
}

func (w *wizard) askProvider(ctx context.Context) (step, error) {
	var options []huh.Option[*reefv1.ProviderInfo]
	for _, provider := range w.providers {
		options = append(options, huh.NewOption(label(provider), provider))
	}
	provider, err := ask.Choose(ctx, "Which provider?", filterHint, w.providers[0], options...)
	if err != nil {
		return nil, err
	}
	// Starting afresh keeps one provider's key from being sent to another.
	w.provider, w.setup = provider, &reefv1.Setup{Provider: provider.GetId()}
	ask.Answered("Provider", title(provider))
	if provider.GetUrl() == "" {
		return w.askURL, nil
	}
	return w.askKey, nil
}

func (w *wizard) askURL(ctx context.Context) (step, error) {
	field := huh.NewInput().Title("The server's address").Description("Such as http://localhost:8000/v1")
	address, err := ask.Enter(ctx, field, cmp.Or(w.setup.GetApiUrl(), w.provider.GetUrl()), checkURL)
	if err != nil {
		return nil, err
	}
	if w.setup.ApiUrl = address; address == w.provider.GetUrl() {
		w.setup.ApiUrl = "" // The preset's own address stays out of the config.
	}
	ask.Answered("Address", address)
	if w.setup.GetApiKey() != "" {
		return w.probe, nil
	}
	return w.askKey, nil
}

func checkURL(address string) error {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return errors.New("give an address that starts with http:// or https://")
	}
	return nil
}

func (w *wizard) askKey(ctx context.Context) (step, error) {
	hint, ifEmpty := "Paste it here; it stays hidden.", ""
	if w.provider.GetKeyFound() {
		hint, ifEmpty = "Leave it empty to use "+display.Line(strings.Join(w.provider.GetKeyEnv(), " or "))+".", "from the environment"
	} else if w.provider.GetKeyOptional() {
		hint, ifEmpty = "Leave it empty if the server needs none.", "none"
	}
	field := huh.NewInput().Title("API key for " + title(w.provider)).Description(hint).EchoMode(huh.EchoModePassword)
	key, err := ask.Enter(ctx, field, "", func(key string) error { return checkKey(key, ifEmpty != "") })
	if err != nil {
		return nil, err
	}
	if w.setup.ApiKey = key; key == "" {
		ask.Answered("Key", ifEmpty)
	} else {
		ask.Answered("Key", "entered")
	}
	return w.probe, nil
}

func checkKey(key string, optional bool) error {
	switch {
	case key == "" && !optional:
		return errors.New("this provider needs a key")
	case strings.ContainsFunc(key, unicode.IsSpace):
		return errors.New("a key has no spaces in it; Ctrl-U clears the field")
	default:
		return nil
	}
}

func (w *wizard) askModel(ctx context.Context) (step, error) {
	if len(w.models) == 0 {
		return w.typeModel, nil
	}
	options := []huh.Option[string]{huh.NewOption("Type a name…", "")}
	for _, name := range modelNames(w.provider, w.models) {
		options = append(options, huh.NewOption(display.Line(name), name))
	}
	var err error
	if w.setup.Model, err = ask.Choose(ctx, "Which model?", filterHint, options[1].Value, options...); w.setup.GetModel() == "" {
		return w.typeModel, err
	}
	return nil, err
}

// modelNames puts the default first. A service may know it as an
// alias that it doesn't list, but a local server has only what it lists.
func modelNames(provider *reefv1.ProviderInfo, models []*reefv1.Model) []string {
	var others []string
	usual := provider.GetDefaultModel()
	for _, model := range models {
		if usual == "" || model.GetId() != usual {
			others = append(others, model.GetId())
		}
	}
	if usual == "" || provider.GetLocal() && len(others) == len(models) {
		return others
	}
	return append([]string{usual}, others...)
}

func (w *wizard) typeModel(ctx context.Context) (step, error) {
	field := huh.NewInput().Title("The model's name").Description("Leave it empty to let the server choose.")
	fallback := w.provider.GetDefaultModel()
	if fallback != "" {
		field.Description("Leave it empty for " + display.Line(fallback) + ".")
	}
	name, err := ask.Enter(ctx, field, "", func(string) error { return nil })
	w.setup.Model = cmp.Or(name, fallback)
	return nil, err
}
