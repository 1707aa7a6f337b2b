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

// inform answers /help or /status at once, even while a turn is being followed.
func (s *session) inform(command string) (err error) {
	text := help()
	if command == "status" {
		if text, err = s.status(); err != nil {
			return err
		}
	}
	if t := s.current(); t != nil && t.prompted {
		<-t.ended // This prompt has stopped it.
	} else if t != nil {
		text = "\n\n" + text + "\n\n"
	}
	s.update(acp.UpdateAgentMessageText(text))
	return nil
}

func (s *session) status() (string, error) {
	state, err := s.control.GetStatus(s.life, &reefv1.Empty{})
	return fenced(fmt.Sprintf("Session:   %s\nProvider:  %s\nModel:     %s\nAutonomy:  %s\nWorkspace: %s\nToday:     $%.2f\nStopped:   %s",
		s.id, cmp.Or(state.GetProvider(), "detected"), cmp.Or(state.GetModel(), "the provider's default"),
		state.GetAutonomy(), state.GetWorkspace(), state.GetSpentTodayUsd(), cmp.Or(state.GetStopped(), "nothing"))), err
}
