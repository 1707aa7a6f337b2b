package registry

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/system"
)

// maxName is the longest tool name that model services accept.
const maxName = 64

func (p *Plugin) validate() error {
	kinds := []manifest.Kind{manifest.Provider, manifest.Channel, manifest.Memory, manifest.Skill, manifest.Board, manifest.Service}
	switch {
	case p.Protocol > manifest.Protocol:
		return fmt.Errorf("it speaks protocol %d and this Reef knows only up to %d; upgrade Reef", p.Protocol, manifest.Protocol)
	case p.Protocol < 1:
		return errors.New("its manifest lacks a protocol version")
	case !validName(p.Name):
		return fmt.Errorf("its name must be 1 to %d letters, digits, '-' or '_'", maxName)
	case !slices.Contains(kinds, p.Kind):
		return fmt.Errorf("its kind must be one of %v, not %q", kinds, p.Kind)
	case p.Version == "":
		return errors.New("its manifest lacks a version")
	case p.Runtime != manifest.Process && p.Runtime != manifest.WASM:
		return fmt.Errorf("its runtime must be %q or %q, not %q", manifest.Process, manifest.WASM, p.Runtime)
	case p.Config.Schema != "" && !json.Valid([]byte(p.Config.Schema)):
		return errors.New("its config schema is not JSON")
	case (p.Config.Table != "" || len(p.Config.Env) > 0) && !p.Bundled:
		return errors.New("only a bundled plugin may choose its config table or variables, which could be another's and hold secrets")
	}
	return cmp.Or(p.validateOffers(), p.validateRoutes(), p.validateTransport(), p.validatePermissions(), p.validateProgram(os.Stat))
}

func (p *Plugin) validatePermissions() error {
	wants := p.Permissions
	valid := func(access manifest.Access) bool { return access == manifest.Read || access == manifest.Write }
	switch {
	case wants.Roots != "" && !valid(wants.Roots):
		return fmt.Errorf("permissions.roots must be %q or %q", manifest.Read, manifest.Write)
	case !p.Bundled && (p.Dynamic || len(wants.Control) > 0 || slices.Contains(wants.Host, "Attach")):
		return errors.New("only a bundled plugin may have dynamic tools, start servers or call Control")
	case !p.Bundled && slices.ContainsFunc(wants.Host, func(method string) bool { return method == "Delegate" || strings.HasSuffix(method, "Routing") }):
		return errors.New("only a bundled plugin may delegate, or see and change the models")
	case !p.Bundled && slices.ContainsFunc(wants.Host, func(method string) bool { return strings.HasSuffix(method, "Console") }):
		return errors.New("only a bundled plugin may use the daemon's terminal")
	case wants.Workspace && (!p.Bundled || p.Kind != manifest.Memory):
		return errors.New("only a bundled memory plugin may have permissions.workspace; ask for roots instead")
	case wants.MemoryMB < 0 || wants.MemoryMB > manifest.MaxMemoryMB:
		return fmt.Errorf("permissions.memory_mb may be at most %d", manifest.MaxMemoryMB)
	case p.Runtime == manifest.WASM && wants.Network && len(wants.Hosts) == 0:
		return errors.New("a module must name the hosts that it reaches in permissions.hosts")
	}
	for _, host := range wants.Hosts {
		if _, follows := manifest.SettingIn(host); !follows && host != "*" && !validHost(strings.TrimPrefix(host, "*.")) {
			return fmt.Errorf("the host %q must be written like api.example.com, *.example.com or {setting}", host)
		}
	}
	for _, secret := range wants.Secrets {
		if !p.Settings()[secret.Name].Secret {
			return fmt.Errorf("permissions.secrets names %q, which is not a secret in its config schema", secret.Name)
		}
		if slices.ContainsFunc(secret.Hosts, func(host string) bool { return !slices.Contains(wants.Hosts, host) }) {
			return fmt.Errorf("each host of the secret %s must be in permissions.hosts", secret.Name)
		}
	}
	for _, folder := range wants.Folders {
		_, follows := manifest.SettingIn(folder.Path)
		if !valid(folder.Access) || !follows && (!filepath.IsAbs(strings.TrimPrefix(folder.Path, "~")) || filepath.Clean(folder.Path) != folder.Path) {
			return fmt.Errorf("the folder %q must be a plain absolute path, ~/... or {setting}, with the access %q or %q", folder.Path, manifest.Read, manifest.Write)
		}
	}
	return nil
}

func validHost(host string) bool {
	return host != "" && strings.Trim(host, "abcdefghijklmnopqrstuvwxyz0123456789.-") == ""
}

func (p *Plugin) validateOffers() error {
	switch {
	case len(p.Tools) > 0 && p.Kind != manifest.Skill && p.Kind != manifest.Board:
		return errors.New("only a skill or a board may offer tools")
	case len(p.Presets) > 0 != (p.Kind == manifest.Provider):
		return errors.New("a provider must list presets, and no other kind may")
	case len(p.Commands) > 0 && (p.Kind != manifest.Service || !p.Bundled):
		return errors.New("only a bundled service may add commands, which run unconfined")
	}
	effects := []manifest.Effect{manifest.Reads, manifest.Writes, manifest.Runs, manifest.Sends}
	seen := map[string]bool{}
	for _, tool := range p.Tools {
		switch {
		case seen[tool.Name]:
			return fmt.Errorf("it declares the tool %s twice", tool.Name)
		case !validName(tool.Name):
			return fmt.Errorf("tool name %q must be 1 to %d letters, digits, '-' or '_'", tool.Name, maxName)
		case !slices.Contains(effects, tool.Effect):
			return fmt.Errorf("tool %s must declare an effect, one of %v", tool.Name, effects)
		case tool.Parameters != "" && !json.Valid([]byte(tool.Parameters)):
			return fmt.Errorf("the parameters of tool %s are not JSON", tool.Name)
		}
		seen[tool.Name] = true
	}
	return nil
}

func (p *Plugin) validateProgram(stat func(string) (fs.FileInfo, error)) error {
	// Bundled plugins share one binary, which lies beside their folders.
	if len(p.Exec) == 0 || !p.Bundled && !filepath.IsLocal(p.Exec[0]) {
		return errors.New("exec must name a program inside the plugin's folder")
	}
	info, err := stat(p.Program())
	switch {
	case err != nil:
		return fmt.Errorf("its program %s is missing", p.Exec[0])
	case info.IsDir() || p.Runtime == manifest.Process && !system.IsExecutable(info):
		return fmt.Errorf("its program %s is not executable", p.Exec[0])
	}
	p.program = system.IdentityOf(p.Program(), info)
	return nil
}

func validName(name string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"
	return name != "" && len(name) <= maxName && strings.Trim(name, allowed) == ""
}
