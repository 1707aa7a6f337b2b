package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"strings"

	"github.com/reef/reef/proto/reefv1"
)

type agent struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	Description string `json:"description"`
	Workspace   string `json:"workspace_dir"`
	Enabled     bool   `json:"enabled"`
}

func agentOf(info *reefv1.AgentInfo) agent {
	return agent{info.GetId(), cmp.Or(info.GetName(), info.GetId()), info.GetDescription(), info.GetWorkspace(), info.GetEnabled()}
}

type agentList struct {
	Agents []agent `json:"agents"`
}

type newAgent struct {
	Lenient
	Name        string `json:"name" minLength:"1"`
	Description string `json:"description,omitempty"`
	Workspace   string `json:"workspace_dir,omitempty" doc:"The default is a folder in Reef's home"`
	Language    string `json:"language,omitempty" doc:"Must be the configured one"`
}

type removedAgent struct {
	Success bool   `json:"success"`
	AgentID string `json:"agent_id"`
}

type release struct {
	Version string `json:"version"`
}

func (s *server) agentRoutes(t table) {
	route(t, "GET /version", "Give Reef's version", func(ctx context.Context, _ *nothing) (release, error) {
		state, err := s.control.GetStatus(ctx, empty())
		return release{state.GetVersion()}, err
	})
	route(t, "GET /agents", "List the agents", s.listAgents)
	route(t, "POST /agents", "Add an agent", s.addAgent, created)
	route(t, "GET /agents/{id}", "Describe an agent", s.agent)
	route(t, "DELETE /agents/{id}", "Remove an agent, and keep its files", func(ctx context.Context, in *byID) (removedAgent, error) {
		_, err := s.agent(ctx, in)
		if err == nil {
			_, err = s.control.RemoveAgent(ctx, &reefv1.AgentInfo{Id: in.ID})
		}
		return removedAgent{true, in.ID}, err
	})
}

func (s *server) listAgents(ctx context.Context, _ *nothing) (agentList, error) {
	list, err := s.control.ListAgents(ctx, empty())
	return agentList{mapped(list.GetAgents(), agentOf)}, err
}

func (s *server) agent(ctx context.Context, in *byID) (agent, error) {
	list, err := s.listAgents(ctx, nil)
	if err != nil {
		return agent{}, err
	}
	return find(list.Agents, func(one agent) bool { return one.ID == in.ID }, "agent", in.ID)
}

func (s *server) addAgent(ctx context.Context, in *with[newAgent]) (agent, error) {
	config, err := s.config(ctx)
	switch usual := config.Get("language").String(); {
	case err != nil:
		return agent{}, err
	case cmp.Or(in.Body.Language, usual) != usual:
		return agent{}, cannot("a new agent's prompt files are in the configured language, %s; leave language out", usual)
	}
	const idLength = 6
	info, err := s.control.AddAgent(ctx, &reefv1.AgentInfo{
		Id: strings.ToLower(rand.Text()[:idLength]), Name: in.Body.Name, Description: in.Body.Description, Workspace: in.Body.Workspace,
	})
	return agentOf(info), err
}
