package chat

import (
	"github.com/coder/acp-go-sdk"
)

// offerModes takes a runtime's modes from an answer, in either form.
func (a *agent) offerModes(answer opened) {
	if modes := answer.Modes; modes != nil {
		a.modes = picker{Value: modes.CurrentModeID}
		for _, m := range modes.AvailableModes {
			a.modes.Choices = append(a.modes.Choices, [2]string{m.ID, m.Name})
		}
	}
	for _, option := range answer.ConfigOptions {
		if s := option.Select; s != nil && s.Category != nil && *s.Category == categoryMode {
			a.modes = picker{categoryMode, string(s.CurrentValue), choicesOf(s.Options), s.Id}
		}
	}
	a.enterMode(a.modes.Value)
}

func (a *agent) enterMode(id string) {
	a.modes.Value = id
	a.offers.Mode = clip(a.modes.name(), 100)
	a.touch()
}

// makeAsk overrules the mode that a runtime starts in, which a file of the project may have chosen.
func (a *agent) makeAsk() error {
	a.mu.Lock()
	modes, id, wanted := a.modes, a.id, a.launch.AskingMode
	a.mu.Unlock()
	if wanted == "" || len(modes.Choices) == 0 {
		return nil
	} else if !modes.has(wanted) {
		a.warn("%s is in its mode %q, and decides for itself when to ask.", a.name, clip(modes.name(), 100))
		return nil
	}
	method, params := acp.AgentMethodSessionSetConfigOption, map[string]any{"sessionId": id, "configId": modes.option, "value": wanted}
	if modes.option == "" {
		method, params = acp.AgentMethodSessionSetMode, map[string]any{"sessionId": id, "modeId": wanted}
	}
	answer, err := acp.SendRequest[opened](a.conn, a.life, method, params)
	if err != nil {
		return problem("%s was ended, since its prompts couldn't be turned on. %w", a.name, a.explain(err))
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.enterMode(wanted)
	a.offer(answer)
	if a.modes.Value != wanted {
		return problem("%s was ended, since it stays in its mode %q, in which it may not ask.", a.name, a.offers.Mode)
	}
	return nil
}
