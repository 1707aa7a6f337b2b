package native

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/warthog618/go-gpiocdev"
)

type kernelChip struct{ *gpiocdev.Chip }

func openChip(path string) (chip, error) {
	device, err := filepath.EvalSymlinks(path) // The library refuses a link.
	if err != nil {
		return nil, fmt.Errorf("this machine has no GPIO controller at %s; `host hardware discover` lists those that it has", path)
	}
	opened, err := gpiocdev.NewChip(device, gpiocdev.WithConsumer("reef"))
	if errors.Is(err, fs.ErrPermission) {
		return nil, fmt.Errorf("%s may not be opened; add Reef's user to the device's group, which is often gpio", path)
	} else if err != nil {
		return nil, fmt.Errorf("%s is not a GPIO controller: %w", path, err)
	}
	return kernelChip{opened}, nil
}

func (c kernelChip) label() string { return c.Label }
func (c kernelChip) lines() int    { return c.Lines() }

func (c kernelChip) describe(pin int) (name, holder string, err error) {
	info, err := c.LineInfo(pin)
	if info.Used {
		holder = cmp.Or(info.Consumer, "the kernel")
	}
	return info.Name, holder, err
}

func (c kernelChip) peek(pin int) (int, error) {
	line, err := c.RequestLine(pin, gpiocdev.AsIs)
	if err != nil {
		return 0, err
	}
	defer line.Close()
	return line.Value()
}

func (c kernelChip) drive(pin, level int) (output, error) {
	return c.RequestLine(pin, gpiocdev.AsOutput(level))
}
