package config

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reef/reef/host/internal/redact"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/registry"
)

// ExtraBoard is the key of an [Override] that adds a board, written as BOARD:PATH.
const ExtraBoard = "peripherals.boards"

const (
	defaultTransport = "serial"
	defaultBaud      = 115200
)

// Peripherals is the [peripherals] table.
type Peripherals struct {
	Enabled      bool                  `json:"enabled" jsonschema:"Offer the boards' tools to the agent."`
	Boards       []manifest.Peripheral `json:"boards"`
	DatasheetDir string                `json:"datasheet_dir" jsonschema:"A folder of datasheets, relative to the workspace."`
}

// DatasheetDirs are the folders of datasheets, as they are written.
func (c *Config) DatasheetDirs() (dirs []string) {
	if c.Peripherals.DatasheetDir != "" {
		dirs = append(dirs, c.Peripherals.DatasheetDir)
	}
	if c.Hardware.WorkspaceDatasheets {
		dirs = append(dirs, "datasheets")
	}
	return dirs
}

// checkBoards settles Boards. One that can't be used is left out, and stops nothing else.
func (c *Config) checkBoards(catalog *registry.Catalog, secrets *redact.Secrets) {
	for i := range c.Peripherals.Boards {
		board := &c.Peripherals.Boards[i]
		AddURLSecrets(secrets, board.Path)
		if problem := settleBoard(board, catalog); problem != "" {
			c.bar(key{"peripherals", "boards"}, "%s", problem)
		} else if first := sameDevice(c.Peripherals.Boards[:i], *board); first != "" {
			c.bar(key{"peripherals", "boards"}, "the board %s has the device of %s, and isn't used; remove one", board.Name, first)
		} else if c.Peripherals.Enabled {
			board.Name = c.attach(*board)
		}
	}
	if board, described := c.Hardware.Board(); described && c.Hardware.Enabled {
		if problem := settleBoard(&board, catalog); problem != "" {
			c.report(key{"hardware"}, Warning, problem)
		} else {
			c.attach(board)
		}
	}
	for _, o := range c.Overrides {
		if o.Key == ExtraBoard {
			c.attachExtra(o, catalog, secrets)
		}
	}
}

func (c *Config) attachExtra(o Override, catalog *registry.Catalog, secrets *redact.Secrets) {
	var board manifest.Peripheral
	board.Board, board.Path, _ = strings.Cut(o.Text, ":")
	AddURLSecrets(secrets, board.Path)
	if problem := settleBoard(&board, catalog); problem != "" {
		c.Problems = append(c.Problems, Problem{Severity: Fatal, Key: o.Key, Where: o.Source, Message: problem + "; write BOARD:PATH"})
	} else {
		c.attach(board)
	}
}

// attach adds a board under a name of its own, which it returns. A device that is described twice keeps the first description.
func (c *Config) attach(board manifest.Peripheral) string {
	if first := sameDevice(c.Boards, board); first != "" {
		return first
	}
	taken := func(other manifest.Peripheral) bool { return strings.EqualFold(other.Name, board.Name) }
	for n, name := 2, board.Name; slices.ContainsFunc(c.Boards, taken); n++ {
		board.Name = fmt.Sprintf("%s-%d", name, n)
	}
	c.Boards = append(c.Boards, board)
	return board.Name
}

// sameDevice names the one of some boards that is reached as another is, if any.
func sameDevice(boards []manifest.Peripheral, board manifest.Peripheral) string {
	for _, other := range boards {
		if other.Transport == board.Transport && other.Path == board.Path {
			return other.Name
		}
	}
	return ""
}

// settleBoard fills in what an entry leaves out, and says what is wrong with it.
func settleBoard(board *manifest.Peripheral, catalog *registry.Catalog) (problem string) {
	board.Board, board.Path = strings.TrimSpace(board.Board), strings.TrimSpace(board.Path)
	board.Name, board.Baud = cmp.Or(strings.TrimSpace(board.Name), board.Board), cmp.Or(board.Baud, defaultBaud)
	board.Transport = cmp.Or(strings.ToLower(board.Transport), transportFor(board.Path, catalog))
	driver := catalog.Driver(board.Transport)
	switch {
	case board.Board == "":
		return "a board lacks its type"
	case driver == nil:
		var known []string
		for _, p := range catalog.Drivers() {
			known = append(known, p.Transport.Name)
		}
		return fmt.Sprintf("the board %s has the transport %q, which no usable plugin drives; there are %s", board.Name, board.Transport, strings.Join(known, ", "))
	case board.Path == "" || board.Path == board.Transport:
		board.Path = driver.Transport.DefaultPath
	}
	if driver.Transport.Device && !filepath.IsAbs(board.Path) {
		return fmt.Sprintf("the board %s needs the absolute path of its device, which `host hardware discover` shows", board.Name)
	}
	return ""
}

// transportFor is for a board that names none. A transport's name may stand in place of a path.
func transportFor(path string, catalog *registry.Catalog) string {
	for _, p := range catalog.Drivers() {
		if path == p.Transport.Name || slices.ContainsFunc(p.Transport.Prefixes, func(prefix string) bool { return strings.HasPrefix(path, prefix) }) {
			return p.Transport.Name
		}
	}
	return defaultTransport
}

// switchForHardware is [Config.SwitchFor] for a plugin that needs a board. Only its copies for configured boards are on.
func (c *Config) switchForHardware(p *registry.Plugin) string {
	switch lacksBoard := p.Drives() || len(c.Boards) == 0; {
	case p.Driver != nil:
		return ""
	case lacksBoard && !c.Peripherals.Enabled && len(c.Peripherals.Boards) > 0:
		return fmt.Sprintf("`host config set peripherals.enabled true%s`", c.Flag())
	case lacksBoard:
		return fmt.Sprintf("`host peripheral add BOARD PATH%s`", c.Flag())
	case len(c.DatasheetDirs()) == 0:
		return fmt.Sprintf("`host config set peripherals.datasheet_dir FOLDER%s`", c.Flag())
	}
	return ""
}
