//go:build unix

package system

import (
	"context"
	"errors"
	"net"
	"strings"
	"syscall"
)

// Listen serves local processes at a path, which must be in a folder that only its owner can enter.
func Listen(path string) (net.Listener, error) { return net.Listen("unix", path) }

// Dial connects to a path that [Listen] was given, or to the address of a plugin.
func Dial(ctx context.Context, socket string) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "unix", socket)
}

// CheckPluginAddress admits only a socket in the plugin's own folder, so that it can't aim the host at another.
func CheckPluginAddress(network, address, dir string) error {
	if network != "unix" || !strings.HasPrefix(address, dir+"/") || strings.Contains(address, "/../") {
		return errors.New("it must listen on a Unix socket in PLUGIN_UNIX_SOCKET_DIR")
	}
	return nil
}

// IsAddressInUse reports whether listening failed because another program has the port.
func IsAddressInUse(err error) bool { return errors.Is(err, syscall.EADDRINUSE) }
