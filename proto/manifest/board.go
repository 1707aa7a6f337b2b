package manifest

import "strings"

// Transport is the way to a device that a board plugin drives. Such a plugin has no config table:
// it runs once for each configured board with that transport, and gets that [Peripheral] as its settings.
type Transport struct {
	// Name is the value of a board's transport. A board plugin without one runs once, like a skill.
	Name string `toml:"name"`
	// Prefixes choose it for a board that names no transport, and whose path starts with one.
	Prefixes []string `toml:"prefixes,omitempty"`
	// DefaultPath is for a board that has none.
	DefaultPath string `toml:"default_path,omitempty"`
	// Device says that the path is a character device, and lets the process use that one.
	// After the device was unplugged, the next call goes to a new process.
	Device bool `toml:"device,omitempty"`
	// Stays keeps the process when it is idle, because to let go of the device would change its pins.
	Stays bool `toml:"stays,omitempty"`
	// Programs are found in the host's PATH, and may be run. Only a bundled plugin may have these, or System.
	Programs []string `toml:"programs,omitempty"`
	// System are folders under /sys and /dev that it needs.
	System []Folder `toml:"system,omitempty,inline"`
}

// Peripheral is one of [[peripherals.boards]].
type Peripheral struct {
	Board     string `json:"board" jsonschema:"The type of board."`
	Name      string `json:"name,omitempty" jsonschema:"What the agent calls it. When unset, its type."`
	Transport string `json:"transport,omitempty" jsonschema:"What a board plugin drives. When unset, serial, unless the path shows another."`
	Path      string `json:"path,omitempty" jsonschema:"Its device or address."`
	Baud      int    `json:"baud,omitempty" default:"115200" min:"1" max:"100000000" jsonschema:"A serial port's speed."`
	Chip      string `json:"chip,omitempty" jsonschema:"The target of a debug probe."`
}

// Hardware is the [hardware] table, a short way to describe one board.
type Hardware struct {
	Enabled             bool   `json:"enabled" jsonschema:"Use the board that this table describes."`
	Transport           string `json:"transport" default:"none" jsonschema:"none, or what a board plugin drives."`
	SerialPort          string `json:"serial_port" jsonschema:"The device of a serial board."`
	BaudRate            int    `json:"baud_rate" default:"115200" min:"1" max:"100000000" jsonschema:"Its speed."`
	ProbeTarget         string `json:"probe_target" jsonschema:"The chip behind a debug probe."`
	WorkspaceDatasheets bool   `json:"workspace_datasheets" jsonschema:"Read datasheets from the workspace's folder datasheets."`
}

// Board is the one that the table describes, if it does, whether or not that is enabled.
func (h Hardware) Board() (board Peripheral, described bool) {
	transport := strings.ToLower(h.Transport) // ZeroClaw saves it with a capital.
	board = Peripheral{Board: "board", Name: "board", Transport: transport, Baud: h.BaudRate, Chip: h.ProbeTarget}
	if transport == "serial" {
		board.Path = h.SerialPort
	}
	return board, transport != "none" && transport != ""
}

// Drives reports whether the plugin runs once for each configured board.
func (m *Manifest) Drives() bool { return m.Transport.Name != "" }
