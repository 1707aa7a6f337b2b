package link

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"go.bug.st/serial"
)

// Serial dials a serial port, such as COM3.
func Serial(path string, baud int) Dial {
	return func(context.Context) (Wire, error) {
		handle, err := serial.Open(path, &serial.Mode{BaudRate: baud})
		if err != nil {
			return nil, fmt.Errorf("%s can't be used as a serial port at %d baud: %w", path, baud, err)
		}
		return &port{file: handle, lines: bufio.NewReaderSize(handle, maxLine)}, nil
	}
}

// Claim opens a port, which Windows lets only one program have.
func Claim(_ context.Context, path string) (*os.File, error) {
	file, err := os.OpenFile(`\\.\`+strings.TrimPrefix(path, `\\.\`), os.O_RDWR, 0)
	if errors.Is(err, fs.ErrPermission) {
		return nil, inUse(path)
	}
	return file, err
}
