package supervisor

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"time"

	"github.com/reef/reef/proto/lines"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/schema"
	"github.com/reef/reef/registry"
)

// compilePatience is for a large module on a small board, when its compiled code isn't cached.
const compilePatience = 5 * time.Minute

// CompiledDir is where a module's compiled code is kept, out of reach of every tool and of other modules' runners.
func CompiledDir(home, plugin string) string { return filepath.Join(home, "cache", "wasm", plugin) }

// planRunner makes the process the runner, and the plugin's own program its module.
func (s *Supervisor) planRunner(l *launch, p *registry.Plugin) error {
	l.request.Wasm = lines.NewGrant(&p.Manifest, l.argv, CompiledDir(s.opts.Home, p.Name))
	l.request.Wasm.CompileOnly = p.Staged
	l.argv, l.patience = []string{s.opts.WasmRunner}, compilePatience
	l.allow(manifest.Read, s.opts.WasmRunner)
	return l.allowOwn(l.request.GetWasm().GetCacheDir())
}

// grantModule gives the runner the module's hosts and secrets, and takes every secret out of what the module is told.
func (l *launch) grantModule(p *registry.Plugin, settings map[string]any, proxy []string) error {
	wasm := l.request.GetWasm()
	if lines.GrantHosts(wasm, &p.Manifest, settings); len(wasm.GetHosts()) > 0 {
		l.allowNetwork(proxy)
	}
	var described schema.Schema
	if err := json.Unmarshal([]byte(cmp.Or(p.Config.Schema, "{}")), &described); err != nil {
		return err
	}
	encoded, err := json.Marshal(schema.WithoutSecrets(&described, settings))
	l.request.Config = string(encoded)
	return err
}
