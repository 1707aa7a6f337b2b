//go:build unix

package link

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"go.bug.st/serial"
	"golang.org/x/sys/unix"
)

// Serial dials a serial port.
func Serial(path string, baud int) Dial {
	return func(ctx context.Context) (Wire, error) {
		file, err := Claim(ctx, path)
		if err != nil {
			return nil, err
		}
		if err := prepare(file, baud); err != nil {
			_ = file.Close()
			return nil, fmt.Errorf("%s can't be used as a serial port at %d baud: %w", path, baud, err)
		}
		return &port{file: file, lines: bufio.NewReaderSize(file, maxLine)}, nil
	}
}

// Claim opens a port, and locks it against other Reefs and such programs as picocom and esptool.
func Claim(ctx context.Context, path string) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && info.Mode()&fs.ModeCharDevice == 0 {
		return nil, fmt.Errorf("%s is not a serial port; `host hardware discover` lists those", path)
	}
	file, err := os.OpenFile(path, os.O_RDWR|unix.O_NOCTTY|unix.O_NONBLOCK, 0)
	switch {
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENXIO) || errors.Is(err, unix.ENODEV):
		return nil, fmt.Errorf("nothing is plugged in at %s; the board works again as soon as it is", path)
	case errors.Is(err, fs.ErrPermission):
		return nil, fmt.Errorf("%s may not be opened; add Reef's user to the device's group, which is often dialout", path)
	case errors.Is(err, unix.EBUSY):
		return nil, inUse(path)
	case err != nil:
		return nil, err
	}
	for range 20 { // The process that this one replaces may take a moment to end.
		if control(file, func(fd int) error { return unix.Flock(fd, unix.LOCK_EX|unix.LOCK_NB) }) == nil {
			return file, nil
		} else if ctx.Err() == nil {
			time.Sleep(25 * time.Millisecond)
		}
	}
	_ = file.Close()
	return nil, inUse(path)
}

// prepare has the library set the port up, which lasts while the file is open. The library's
// own handle has no deadline for writes, and its lock outlives a killed process on a pseudo-terminal.
func prepare(file *os.File, baud int) error {
	handle, err := serial.Open(file.Name(), &serial.Mode{BaudRate: baud})
	if err != nil {
		return err
	}
	if err := handle.Close(); err != nil {
		return err
	}
	// An Arduino restarts when DTR rises. Without HUPCL it stays up when the port is closed, so the next opening changes nothing.
	return control(file, func(fd int) error {
		settings, err := unix.IoctlGetTermios(fd, getTermios)
		if err != nil {
			return err
		}
		settings.Cflag &^= unix.HUPCL
		return unix.IoctlSetTermios(fd, setTermios, settings)
	})
}

func control(file *os.File, f func(fd int) error) (err error) {
	raw, err := file.SyscallConn()
	if err != nil {
		return err
	}
	if closed := raw.Control(func(fd uintptr) { err = f(int(fd)) }); closed != nil {
		return closed
	}
	return err
}
