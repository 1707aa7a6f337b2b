package supervisor

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/system"
	"github.com/reef/reef/registry"
)

// hardware is what a plugin may reach for the sake of boards, as the machine has it at one moment.
type hardware struct {
	device               string
	programs, datasheets []string
	boardTypes           map[string]string
	// stamp changes when one of these is replaced. The kernel grants an inode, and a device that is plugged in again is a new one.
	stamp string
}

func (s *Supervisor) hardwareFor(p *registry.Plugin) (h hardware, err error) {
	if p.Staged {
		return h, nil
	}
	// A path that is a file or a folder grants nothing, whatever the config says.
	if p.Transport.Device {
		if info, err := os.Stat(p.Board.Path); err == nil && info.Mode()&fs.ModeCharDevice != 0 {
			h.device, h.stamp = p.Board.Path, fmt.Sprint(system.IdentityOf(p.Board.Path, info)) // Pseudo-terminals reuse their numbers, but not their times.
		}
	}
	for _, name := range p.Transport.Programs {
		program, err := exec.LookPath(name)
		if err != nil {
			return h, fmt.Errorf("it needs the program %s, which isn't installed, or isn't in Reef's PATH", name)
		}
		h.programs = append(h.programs, program)
	}
	if p.Permissions.Datasheets {
		h.datasheets, err = s.opts.Datasheets()
	}
	if p.Permissions.Datasheets && p.Kind == manifest.Skill {
		h.boardTypes = map[string]string{}
		for _, board := range s.opts.Boards() {
			h.boardTypes[board.Name] = board.Board
		}
		h.stamp += fmt.Sprintln(h.boardTypes)
	}
	for _, path := range slices.Concat(h.programs, h.datasheets) {
		if info, err := os.Stat(path); err == nil {
			h.stamp += fmt.Sprintln(path, system.IdentityOf(path, info).Inode)
		}
	}
	return h, err
}

func (l *launch) allowHardware(p *registry.Plugin, h hardware) {
	l.allow(manifest.Write, h.device)
	l.allow(manifest.Read, h.programs...)
	l.allow(manifest.Read, h.datasheets...)
	l.request.Datasheets, l.request.BoardTypes = h.datasheets, h.boardTypes
	for _, folder := range p.Transport.System {
		l.allow(folder.Access, folder.Path)
	}
	var dirs []string
	for _, program := range h.programs {
		dirs = append(dirs, filepath.Dir(program))
	}
	if len(dirs) > 0 {
		l.env = append(l.env, "PATH="+strings.Join(dirs, string(filepath.ListSeparator)))
	}
}

// freeBoardLocked retires any process that has a plugin's board under other settings, since it may hold the device.
func (s *Supervisor) freeBoardLocked(p *registry.Plugin) {
	if p.Driver == nil {
		return
	}
	for in := range s.instances {
		if held := in.plugin.Board; in.plugin != p && held.Transport == p.Board.Transport && held.Path == p.Board.Path {
			s.retireLocked(in)
		}
	}
}
