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
func (p *Plugin) Asks() []string {
	if p.asks != nil {
		return p.asks
	}
	a := &asking{Plugin: p, settings: p.Settings()}
	a.add(!p.Bundled, "run as a %s, in %s", p.Kind, map[manifest.Runtime]string{manifest.Process: "a confined process", manifest.WASM: "the WASM sandbox"}[p.Runtime])
	if p.Runtime == manifest.Process {
		a.asProcess()
	} else {
		a.asModule()
	}
	a.forBoards()
	a.forFoldersAndCalls()
	if !p.Bundled {
		a.forOffers()
		a.forSettings()
	}
	return a.sentences
}

// asking gathers the sentences of [Plugin.Asks].
type asking struct {
	*Plugin
	settings  map[string]manifest.Setting
	sentences []string
}

func (a *asking) add(wanted bool, format string, args ...any) {
	if ask := fmt.Sprintf(format, args...); wanted && !slices.Contains(a.sentences, ask) {
		a.sentences = append(a.sentences, ask)
	}
}

func (a *asking) place(kind, permission string) string {
	key, follows := manifest.SettingIn(permission)
	switch fallback := a.settings[key].Default; {
	case permission == "*":
		return "any public host"
	case !follows:
		return permission
	case fallback != nil:
		return fmt.Sprintf("the %s in its setting %s (by default %v)", kind, key, fallback)
	}
	return fmt.Sprintf("the %s in its setting %s", kind, key)
}

func verb(access manifest.Access) string {
	return map[manifest.Access]string{manifest.Read: "read", manifest.Write: "read and change"}[access]
}

func (a *asking) asProcess() {
	a.add(a.Permissions.Network, "reach any host on the network")
	a.add(a.Permissions.Data, "keep files in a folder of its own")
	a.add(a.Permissions.Workspace, "keep notes in the workspace")
	a.add(a.Permissions.Roots != "", "%s the workspace and the allowed roots", verb(a.Permissions.Roots))
}

func (a *asking) asModule() {
	for _, host := range a.Permissions.Hosts {
		a.add(true, "reach %s", a.place("host", host))
	}
	for _, secret := range a.Permissions.Secrets {
		for _, host := range secret.Hosts {
			a.add(true, "have its secret %s sent to %s, without seeing it", secret.Name, a.place("host", host))
		}
	}
	a.add(a.Permissions.Data, "keep data in a store of its own")
	a.add(a.Permissions.Roots != "", "%s the files that a call to it names", verb(a.Permissions.Roots))
	a.add(a.Permissions.MemoryMB > manifest.DefaultMemoryMB, "use %d MB of memory", a.Permissions.MemoryMB)
}

func (a *asking) forBoards() {
	a.add(a.Drives(), "drive your boards that have the transport %s", a.Transport.Name)
	a.add(len(a.Transport.Prefixes) > 0, "drive those whose path starts with %s", strings.Join(a.Transport.Prefixes, " or "))
	a.add(a.Transport.Device, "use the device of each such board")
	for _, program := range a.Transport.Programs {
		a.add(true, "run %s", program)
	}
	for _, folder := range a.Transport.System {
		a.add(true, "%s %s", verb(folder.Access), folder.Path)
	}
	a.add(a.Permissions.Datasheets, "read your datasheets")
}

func (a *asking) forFoldersAndCalls() {
	for _, folder := range a.Permissions.Folders {
		a.add(!folder.OfFile, "%s %s", verb(folder.Access), a.place("folder", folder.Path))
		a.add(folder.OfFile, "%s the whole folder that holds %s", verb(folder.Access), a.place("file", folder.Path))
	}
	for _, method := range a.Permissions.Host {
		a.add(true, "%s", hostMethodInWords(method))
	}
	a.add(len(a.Permissions.Control) > 0, "control Reef through: %s", strings.Join(a.Permissions.Control, ", "))
}

func (a *asking) forOffers() {
	// The policy goes by a tool's declared effect, so a version that declares less is asking for more.
	for _, tool := range a.Tools {
		a.add(len(tool.ReadsWhen) == 0, "offer the tool %s, which it says %s", tool.Name, tool.Effect)
		a.add(len(tool.ReadsWhen) > 0, "offer the tool %s, which it says %s, or only reads when %v", tool.Name, tool.Effect, tool.ReadsWhen)
	}
	for _, preset := range a.Presets {
		a.add(true, "be the provider %s, and get its key and your conversations when you choose it", strings.Join(append([]string{preset.ID}, preset.Aliases...), " or "))
		for _, variable := range append(slices.Clip(preset.KeyEnv), preset.URLEnv) {
			a.add(variable != "", "read the variable %s, when it is your provider", variable)
		}
	}
	for _, route := range a.Routes {
		a.add(true, "%s", routeInWords(route))
	}
}

func (a *asking) forSettings() {
	// A table may be left from another plugin of this name, and a secret in it is one only if this schema says so.
	for _, key := range slices.Sorted(maps.Keys(a.settings)) {
		a.add(!a.settings[key].Secret, "read its setting %s", key)
		a.add(a.settings[key].Secret && a.Runtime == manifest.Process, "read its secret %s", key)
	}
	a.add(a.Config.Schema != "" && len(a.settings) == 0, "read its settings")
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
