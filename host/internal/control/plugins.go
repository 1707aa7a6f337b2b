package control

import (
	"context"
	"errors"
	"fmt"

	"github.com/reef/reef/host/internal/agent"
	"github.com/reef/reef/host/internal/gate"
	"github.com/reef/reef/host/internal/policy"
	"github.com/reef/reef/host/internal/sandbox"
	"github.com/reef/reef/host/internal/telemetry"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/registry"
)

// ListPlugins describes every plugin from its manifest.
func (s *Service) ListPlugins(context.Context, *reefv1.Empty) (*reefv1.PluginList, error) {
	list := &reefv1.PluginList{Signers: s.catalog().Signers()}
	for _, p := range s.catalog().All() {
		list.Plugins = append(list.Plugins, s.describePlugin(p))
	}
	return list, nil
}

func (s *Service) describePlugin(p *registry.Plugin) *reefv1.PluginInfo {
	info := &reefv1.PluginInfo{
		Name: s.Mask(p.Name), Kind: string(p.Kind), Version: p.Version, Runtime: string(p.Runtime), Description: p.Description, Path: s.Mask(p.Dir),
		Status: "ready", Confinement: confinement(p), Permissions: s.catalog().AsksOf(p), Source: s.Mask(p.Source), Signer: p.Signer,
	}
	if p.Err != nil {
		info.Status, info.Reason, info.Confinement = unusable(p.Err), s.Mask(p.Err.Error()), ""
	} else if s.plugins.Running(p) {
		info.Status = "running"
	}
	if p.Config.Schema != "" {
		info.ConfigTable = p.ConfigTable()
	}
	for _, tool := range p.Tools {
		info.Tools = append(info.Tools, &reefv1.ToolInfo{Name: tool.Name, Effect: string(tool.Effect), Description: tool.Description})
	}
	for _, preset := range p.Presets {
		info.Providers = append(info.Providers, preset.ID)
	}
	for _, command := range p.Commands {
		info.Commands = append(info.Commands, command.Name)
	}
	return info
}

func confinement(p *registry.Plugin) string {
	mechanism, err := sandbox.Mechanism()
	switch {
	case len(p.Commands) > 0 && (len(p.Routes) > 0 || p.Role != "") && err == nil:
		return mechanism + ", but none for its commands"
	case len(p.Commands) > 0:
		return "none (it gets your terminal)"
	case p.Runtime == manifest.WASM && err != nil:
		return "wasm"
	case p.Runtime == manifest.WASM:
		return "wasm, " + mechanism
	case err != nil:
		return fmt.Sprintf("none (%v)", err)
	}
	return mechanism
}

func unusable(err error) string {
	switch {
	case errors.Is(err, registry.ErrDisabled):
		return "disabled"
	case errors.Is(err, registry.ErrUnapproved):
		return "unapproved"
	}
	return "broken"
}

func (s *Service) findPlugin(name string) (*registry.Plugin, error) {
	if p := s.catalog().Find(name); p != nil {
		return p, nil
	}
	return nil, fmt.Errorf("no plugin is named %q; see `host plugins list`", name)
}

// GetPluginLog gives the newest lines of the log that are by or about a plugin.
func (s *Service) GetPluginLog(_ context.Context, query *reefv1.PluginLogQuery) (*reefv1.PluginLog, error) {
	if _, err := s.findPlugin(query.GetName()); err != nil {
		return nil, err
	}
	lines, err := telemetry.PluginLines(s.at.Home, query.GetName(), int(query.GetLines()))
	return &reefv1.PluginLog{Lines: lines}, err
}

// CallTool runs one tool, on the owner's own word.
func (s *Service) CallTool(ctx context.Context, call *reefv1.ToolCall) (*reefv1.ToolActivity, error) {
	in := agent.Input{Caller: &gate.Caller{Who: policy.AtTerminal, Conversation: "(plugins call)"}, Source: "terminal"}
	return withCore(s, func(c *core) (*reefv1.ToolActivity, error) { return c.agent.CallDirectly(ctx, in, call) })
}
