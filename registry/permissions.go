package registry

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/reef/reef/proto/manifest"
)

// Unconfined is what a process asks for on a machine that can't confine one.
const Unconfined = "run with all your rights, because this machine can't confine it"

// Asks puts all that the plugin may do in plain words. A grant is a list of
// these same sentences, so what the owner was shown is what a later version is held to.
func (p *Plugin) Asks() (asks []string) {
	if p.cached {
		return p.asks
	}
	settings, wants := p.Settings(), p.Permissions
	add := func(wanted bool, format string, args ...any) {
		if ask := fmt.Sprintf(format, args...); wanted && !slices.Contains(asks, ask) {
			asks = append(asks, ask)
		}
	}
	place := func(kind, permission string) string {
		key, follows := manifest.SettingIn(permission)
		switch fallback := settings[key].Default; {
		case permission == "*":
			return "any public host"
		case !follows:
			return permission
		case fallback != nil:
			return fmt.Sprintf("the %s in its setting %s (by default %v)", kind, key, fallback)
		}
		return fmt.Sprintf("the %s in its setting %s", kind, key)
	}
	verbs := map[manifest.Access]string{manifest.Read: "read", manifest.Write: "read and change"}

	add(!p.Bundled, "run as a %s, in %s", p.Kind, map[manifest.Runtime]string{manifest.Process: "a confined process", manifest.WASM: "the WASM sandbox"}[p.Runtime])
	if p.Runtime == manifest.Process {
		add(wants.Network, "reach any host on the network")
		add(wants.Data, "keep files in a folder of its own")
		add(wants.Workspace, "keep notes in the workspace")
		add(wants.Roots != "", "%s the workspace and the allowed roots", verbs[wants.Roots])
	} else {
		for _, host := range wants.Hosts {
			add(true, "reach %s", place("host", host))
		}
		for _, secret := range wants.Secrets {
			for _, host := range secret.Hosts {
				add(true, "have its secret %s sent to %s, without seeing it", secret.Name, place("host", host))
			}
		}
		add(wants.Data, "keep data in a store of its own")
		add(wants.Roots != "", "%s the files that a call to it names", verbs[wants.Roots])
		add(wants.MemoryMB > manifest.DefaultMemoryMB, "use %d MB of memory", wants.MemoryMB)
	}
	add(p.Drives(), "drive your boards that have the transport %s", p.Transport.Name)
	add(len(p.Transport.Prefixes) > 0, "drive those whose path starts with %s", strings.Join(p.Transport.Prefixes, " or "))
	add(p.Transport.Device, "use the device of each such board")
	for _, program := range p.Transport.Programs {
		add(true, "run %s", program)
	}
	for _, folder := range p.Transport.System {
		add(true, "%s %s", verbs[folder.Access], folder.Path)
	}
	add(wants.Datasheets, "read your datasheets")
	for _, folder := range wants.Folders {
		add(!folder.OfFile, "%s %s", verbs[folder.Access], place("folder", folder.Path))
		add(folder.OfFile, "%s the whole folder that holds %s", verbs[folder.Access], place("file", folder.Path))
	}
	for _, method := range wants.Host {
		add(true, "%s", hostMethodInWords(method))
	}
	add(len(wants.Control) > 0, "control Reef through: %s", strings.Join(wants.Control, ", "))
	// The policy goes by a tool's declared effect, so a version that declares less is asking for more.
	for _, tool := range p.Tools {
		add(!p.Bundled && len(tool.ReadsWhen) == 0, "offer the tool %s, which it says %s", tool.Name, tool.Effect)
		add(!p.Bundled && len(tool.ReadsWhen) > 0, "offer the tool %s, which it says %s, or only reads when %v", tool.Name, tool.Effect, tool.ReadsWhen)
	}
	for _, preset := range p.Presets {
		add(!p.Bundled, "be the provider %s, and get its key and your conversations when you choose it", strings.Join(append([]string{preset.ID}, preset.Aliases...), " or "))
		for _, variable := range append(slices.Clip(preset.KeyEnv), preset.URLEnv) {
			add(variable != "" && !p.Bundled, "read the variable %s, when it is your provider", variable)
		}
	}
	for _, route := range p.Routes {
		add(!p.Bundled, "%s", routeInWords(route))
	}
	// A table may be left from another plugin of this name, and a secret in it is one only if this schema says so.
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		add(!p.Bundled && !settings[key].Secret, "read its setting %s", key)
		add(!p.Bundled && settings[key].Secret && p.Runtime == manifest.Process, "read its secret %s", key)
	}
	add(!p.Bundled && p.Config.Schema != "" && len(settings) == 0, "read its settings")
	return asks
}

// AsksOf is all that the plugin needs to be granted on this machine.
func (c *Catalog) AsksOf(p *Plugin) []string {
	if c.unconfined && !p.Bundled && p.Runtime == manifest.Process {
		return append(slices.Clip(p.Asks()), Unconfined)
	}
	return p.Asks()
}

func hostMethodInWords(method string) string {
	switch method {
	case "Spawn":
		return "run commands, as far as the policy allows"
	case "ClearUrl":
		return "ask the policy about the addresses that it would fetch"
	case "Attach":
		return "start the servers that your config names"
	case "StoreMemory":
		return "add to the caller's memories"
	case "RecallMemory":
		return "search the caller's memories"
	case "ForgetMemory":
		return "delete the caller's memories"
	case "ListTools", "LoadTools":
		return "list and load the agent's tools"
	case "SendFile":
		return "send files to the chat that a call came from"
	case "SearchHistory":
		return "read the conversation that calls it"
	case "Delegate":
		return "hand tasks to your sub-agents"
	case "GetRouting", "ChangeRouting":
		return "see which models you use, and change that if you agree"
	case "ReadConsole", "WriteConsole":
		return "use the daemon's terminal"
	case "ReadSkill":
		return "read your instruction skills"
	}
	return "ask the host to " + method
}
