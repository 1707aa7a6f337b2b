package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/coder/acp-go-sdk"

	"github.com/reef/reef/proto/reefv1"
)

func commands() []acp.AvailableCommand {
	return []acp.AvailableCommand{
		{Name: "compact", Description: "Replace the conversation so far with a summary"},
		{Name: "status", Description: "Show the model, the autonomy level and today's spend"},
		{Name: "help", Description: "List the commands"},
	}
}

func (s *session) offerCommands() {
	s.update(acp.SessionUpdate{AvailableCommandsUpdate: &acp.SessionAvailableCommandsUpdate{AvailableCommands: commands()}})
}

// commandIn is what follows the slash of a message that has nothing attached.
func commandIn(send *reefv1.SendRequest) string {
	if name, ok := strings.CutPrefix(strings.TrimSpace(send.GetText()), "/"); ok && len(send.GetFiles()) == 0 {
		return name
	}
	return ""
}

func help() string {
	var list strings.Builder
	for _, command := range commands() {
		fmt.Fprintf(&list, "- `/%s`: %s\n", command.Name, command.Description)
	}
	return list.String()
}

func (t *turn) showStatus() error {
	state, err := t.control.GetStatus(t.ctx, &reefv1.Empty{})
	if err != nil {
		return err
	}
	t.say(fenced(fmt.Sprintf("Session:   %s\nProvider:  %s\nModel:     %s\nAutonomy:  %s\nWorkspace: %s\nToday:     $%.2f\nStopped:   %s",
		t.id, cmp.Or(state.GetProvider(), "detected"), cmp.Or(state.GetModel(), "the provider's default"),
		state.GetAutonomy(), state.GetWorkspace(), state.GetSpentTodayUsd(), cmp.Or(state.GetStopped(), "nothing"))))
	return nil
}
