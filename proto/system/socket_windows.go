package system

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"

	"golang.org/x/sys/windows"
)

// Listen serves local processes at a path, which must be in a folder that only its owner can enter.
//
// As go-plugin does here, it listens on loopback, where only the token keeps other users out.
// The path is a file that holds the address, and is locked for as long as that is this process's.
func Listen(path string) (net.Listener, error) {
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	file, err := os.Create(path)
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	announced := &announcedListener{listener, file}
	_, err = file.WriteString(listener.Addr().String())
	if err = errors.Join(err, Lock(file, Exclusive)); err != nil {
		return nil, errors.Join(err, announced.Close())
	}
	return announced, nil
}

type announcedListener struct {
	net.Listener
	file *os.File
}

func (l *announcedListener) Close() error { return errors.Join(l.file.Close(), l.Listener.Close()) }

// Dial connects to a path that [Listen] was given, or to the address of a plugin.
func Dial(ctx context.Context, socket string) (_ net.Conn, err error) {
	if !isLoopback(socket) {
		if socket, err = announced(socket); err != nil {
			return nil, err
		}
	}
	return new(net.Dialer).DialContext(ctx, "tcp", socket)
}

// announced refuses the address of a process that has ended, since anyone may have its port by now.
func announced(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	address, err := io.ReadAll(file)
	if err == nil && (!errors.Is(Lock(file, Try), ErrLocked) || !isLoopback(string(address))) {
		err = fmt.Errorf("nothing listens at %s", path)
	}
	return string(address), err
}

// CheckPluginAddress admits only loopback, so that a plugin can't aim the host at another machine.
func CheckPluginAddress(network, address, _ string) error {
	if network != "tcp" || !isLoopback(address) {
		return errors.New("it must listen on a TCP port of 127.0.0.1")
	}
	return nil
}

func isLoopback(address string) bool {
	parsed, err := netip.ParseAddrPort(address)
	return err == nil && parsed.Addr().IsLoopback()
}

// IsAddressInUse reports whether listening failed because another program has the port.
func IsAddressInUse(err error) bool { return errors.Is(err, windows.WSAEADDRINUSE) }
