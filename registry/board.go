package registry

import (
	"errors"
	"slices"

	"github.com/reef/reef/proto/manifest"
)

// ForBoard is a copy of a board plugin that serves one board. To the supervisor it is another plugin, with a process of its own.
func (p *Plugin) ForBoard(board manifest.Peripheral) *Plugin {
	twin := *p
	twin.Driver, twin.Board = p, board
	return &twin
}

// Driver returns the board plugin that drives a transport, or nil.
func (c *Catalog) Driver(transport string) *Plugin { return c.claims[claim{"transport", transport}] }

// Drivers lists the board plugins that drive a transport.
func (c *Catalog) Drivers() []*Plugin {
	return slices.DeleteFunc(slices.Clone(c.usable), func(p *Plugin) bool { return !p.Drives() })
}

// shares reports whether two plugins may both have a name. The host tells the tools of boards apart by an argument.
func (wanted claim) shares(p, holder *Plugin) bool {
	return wanted.kind == "tool" && p.Kind == manifest.Board && holder.Kind == manifest.Board && (p.Drives() || holder.Drives())
}

func (p *Plugin) validateTransport() error {
	transport := p.Transport
	switch {
	case p.Runtime == manifest.WASM && (transport.Device || p.Permissions.Datasheets):
		return errors.New("a module can't open a device or read the datasheets; build this plugin as a process")
	case !p.Drives():
		return nil
	case p.Kind != manifest.Board || !validName(transport.Name):
		return errors.New("only a board may drive a transport, whose name must be letters, digits, '-' or '_'")
	case p.Config.Schema != "":
		return errors.New("a plugin that drives a transport gets a board's entry as its settings, and can't have a config schema")
	case !p.Bundled && (len(transport.Programs)+len(transport.System) > 0 || transport.DefaultPath != ""):
		return errors.New("only a bundled plugin's transport may name programs, system folders or a default path")
	}
	return nil
}
