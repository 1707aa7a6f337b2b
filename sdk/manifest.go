//go:build !wasm

package sdk

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	"github.com/pelletier/go-toml/v2"

	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/schema"
)

// Manifest returns the plugin's plugin.toml. Exec is the program, relative to that file, and its arguments.
func (p *Plugin) Manifest(exec ...string) ([]byte, error) {
	asked := p.Permissions
	asked.Network = asked.Network || len(asked.Hosts) > 0
	asked.Hosts, asked.Secrets, asked.MemoryMB = nil, nil, 0 // Nothing could hold a process to these.
	return p.manifest(manifest.Process, asked, exec)
}

// ModuleManifest is [Plugin.Manifest] for the plugin built as a WASM module.
func (p *Plugin) ModuleManifest(exec ...string) ([]byte, error) {
	switch {
	case len(p.Commands) > 0 || len(p.Permissions.Control) > 0 || p.role() != "":
		return nil, errors.New("a module can't have commands or a role, or call Control; build this plugin as a process")
	case p.Permissions.Network && len(p.Permissions.Hosts) == 0:
		return nil, errors.New("a module reaches only the hosts that it names; set Permissions.Hosts in place of Network")
	}
	asked := p.Permissions
	asked.Network = false
	return p.manifest(manifest.WASM, asked, exec)
}

func (p *Plugin) manifest(runtime manifest.Runtime, asked manifest.Permissions, exec []string) ([]byte, error) {
	_, vectors := p.Memory.(VectorIndex)
	m := manifest.Manifest{
		Name:        p.Name,
		Kind:        p.Kind,
		Version:     p.Version,
		Description: p.Description,
		Protocol:    manifest.Protocol,
		Runtime:     runtime,
		Exec:        exec,
		Config:      manifest.Config{Table: p.ConfigTable, Env: p.ConfigEnv, Needs: p.ConfigNeeds},
		Permissions: asked,
		Dynamic:     p.Toolbox != nil,
		Transport:   p.Transport,
		Presets:     p.Presets,
		Channel:     p.Terms,
		Modes:       p.Modes,
		Routes:      p.Routes,
		Vectors:     vectors,
		Role:        p.role(),
	}
	if p.Config != nil && !m.Drives() {
		settings, err := schema.For(reflect.TypeOf(p.Config), nil)
		if err != nil {
			return nil, fmt.Errorf("config: %w", err)
		}
		if m.Config.Schema, err = encodeSchema(settings); err != nil {
			return nil, fmt.Errorf("config: %w", err)
		}
	}
	for _, tool := range p.Tools {
		declared, err := tool.declare()
		if err != nil {
			return nil, fmt.Errorf("tool %s: %w", tool.info.Name, err)
		}
		m.Tools = append(m.Tools, declared)
	}
	for _, command := range p.Commands {
		m.Commands = append(m.Commands, manifest.Command{Name: command.Name, Summary: command.Summary})
	}
	return toml.Marshal(m)
}

func (p *Plugin) role() manifest.Role {
	switch {
	case p.Listener != nil:
		return manifest.Listener
	case p.Tunnel != nil:
		return manifest.Tunnel
	case p.Exporter != nil:
		return manifest.Exporter
	case p.Transcriber != nil:
		return manifest.Transcriber
	case p.Speaker != nil:
		return manifest.Speaker
	case p.Renewer != nil:
		return manifest.Renewer
	}
	return ""
}

// encodeSchema leaves out "additionalProperties": false. The host refuses unknown
// names anyway, and every byte of a tool's schema is paid for in each model call.
func encodeSchema(s *schema.Schema) (string, error) {
	s.AdditionalProperties = nil
	data, err := json.Marshal(s)
	return string(data), err
}

func (t Tool) declare() (manifest.Tool, error) {
	declared := manifest.Tool{
		Name:        t.info.Name,
		Description: t.info.Description,
		Effect:      t.info.Effect,
		Everyday:    t.info.Everyday,
		Repeatable:  t.info.Repeatable,
		Outside:     t.info.Outside,
		Private:     t.info.Private,
		AlwaysAsks:  t.info.AlwaysAsks,
		ReadsWhen:   t.info.ReadsWhen,
		Saves:       t.info.Saves,
		Previews:    t.preview != nil,
	}
	parameters, err := schema.For(t.args, map[reflect.Type]*schema.Schema{reflect.TypeFor[Path](): {Type: "string"}})
	if err != nil {
		return declared, err
	}
	for _, field := range reflect.VisibleFields(t.args) {
		name := schema.PropertyName(field)
		switch field.Type {
		case reflect.TypeFor[Path]():
			declared.Paths = append(declared.Paths, name)
		case reflect.TypeFor[Command]():
			declared.Commands = append(declared.Commands, name)
		case reflect.TypeFor[URL]():
			declared.URLs = append(declared.URLs, name)
		case reflect.TypeFor[Network]():
			declared.Network = name
		default:
			if holdsJudged(field.Type) {
				return declared, fmt.Errorf("argument %s: a Path, Command or URL must be an argument of its own, or the policy would miss it", name)
			}
		}
	}
	declared.Parameters, err = encodeSchema(parameters)
	return declared, err
}

func holdsJudged(t reflect.Type) bool {
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[Path](), t == reflect.TypeFor[Command](), t == reflect.TypeFor[URL]():
		return true
	case kind == reflect.Pointer, kind == reflect.Slice, kind == reflect.Array, kind == reflect.Map:
		return holdsJudged(t.Elem())
	case kind == reflect.Struct:
		for field := range t.Fields() {
			if field.IsExported() && holdsJudged(field.Type) {
				return true
			}
		}
	}
	return false
}
