package runner

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// joinDesktop adds the variables, sockets and files through which a server reaches the user's desktop session.
func (s *Server) joinDesktop() {
	runtimeDir := os.Getenv("XDG_RUNTIME_DIR")
	if s.Display {
		s.Env = slices.Concat(hostVariables("DISPLAY WAYLAND_DISPLAY XDG_RUNTIME_DIR XDG_SESSION_TYPE XDG_CURRENT_DESKTOP"), s.Env)
		if screen, local := strings.CutPrefix(os.Getenv("DISPLAY"), ":"); local {
			number, _, _ := strings.Cut(screen, ".")
			s.Sockets = append(s.Sockets, "/tmp/.X11-unix/X"+number)
		}
		if cookie := resolve(cmp.Or(os.Getenv("XAUTHORITY"), home(".Xauthority"))); cookie != "" {
			s.Read, s.Env = append(s.Read, cookie), append(s.Env, "XAUTHORITY="+cookie)
		}
		if socket := os.Getenv("WAYLAND_DISPLAY"); filepath.IsAbs(socket) {
			s.Sockets = append(s.Sockets, socket)
		} else if socket != "" {
			s.Sockets = append(s.Sockets, filepath.Join(runtimeDir, socket))
		}
	}
	if s.ControlsApps {
		address, _, _ := strings.Cut(cmp.Or(os.Getenv("DBUS_SESSION_BUS_ADDRESS"), "unix:path="+filepath.Join(runtimeDir, "bus")), ",")
		if socket, ok := strings.CutPrefix(address, "unix:path="); ok && resolve(socket) != "" {
			s.Sockets, s.Env = append(s.Sockets, socket), append(s.Env, "DBUS_SESSION_BUS_ADDRESS="+address)
		}
	}
}
