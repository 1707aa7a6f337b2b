package hardware

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reef/reef/plugins/internal/hardware/link"
	"github.com/reef/reef/plugins/internal/hardware/probers"
)

// device is something that is plugged in.
type device struct {
	Transport   string `json:"transport"`
	Path        string `json:"path"`
	USB         string `json:"usb,omitempty"`
	Description string `json:"description,omitempty"`
	// Board is a guess at its type.
	Board string `json:"board,omitempty"`
	// number is its USB serial number.
	number string
}

// guessBoard goes by a USB id, which often names only an adapter that many boards have.
func guessBoard(usb string) string {
	switch usb {
	case "2341:0043", "2341:0001", "2a03:0043":
		return "arduino-uno"
	case "0483:374b":
		return "nucleo-f401re"
	case "10c4:ea60":
		return "esp32"
	}
	return ""
}

// scan looks at a machine's /dev and /sys. It opens no port, since that can restart a board.
func scan(root string) []device {
	glob := func(patterns ...string) (paths []string) {
		for _, pattern := range patterns {
			found, _ := filepath.Glob(filepath.Join(root, pattern)) // The patterns are well formed.
			paths = append(paths, found...)
		}
		return paths
	}
	lasting := map[string]string{}
	for _, path := range glob("dev/serial/by-id/*") {
		if target, err := os.Readlink(path); err == nil {
			lasting[filepath.Base(target)] = path
		}
	}
	devices := []device{}
	for _, path := range glob("dev/ttyACM*", "dev/ttyUSB*", "dev/cu.usb*", "dev/cu.wchusb*") {
		port := usbDevice(filepath.Join(root, "sys/class/tty", filepath.Base(path), "device"))
		port.Transport, port.Path, port.Board = serial, cmp.Or(lasting[filepath.Base(path)], path), guessBoard(port.USB)
		devices = append(devices, port)
	}
	for _, path := range glob("dev/gpiochip*") {
		devices = append(devices, device{Transport: "native", Path: path, Description: "GPIO controller"})
	}
	return devices
}

// usbDevice describes the one that a port belongs to, which is one or two folders above it.
func usbDevice(port string) device {
	dir, err := filepath.EvalSymlinks(port)
	read := func(name string) string {
		data, _ := os.ReadFile(filepath.Join(dir, name)) // A device needn't have each.
		return strings.TrimSpace(string(data))
	}
	for up := 0; err == nil && up < 2; up++ {
		if dir = filepath.Dir(dir); read("idVendor") != "" {
			return device{USB: read("idVendor") + ":" + read("idProduct"), Description: printable(read("manufacturer") + " " + read("product")), number: printable(read("serial"))}
		}
	}
	return device{}
}

// printable keeps a device's own words from driving the terminal.
func printable(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r <= ' ' || r >= 0x7f && r < 0xa0 }), " ")
}

func discover(ctx context.Context, in *invocation) error {
	asJSON := in.jsonFlag()
	if err := in.parse(); err != nil {
		return err
	}
	devices := scan("/")
	probes, err := probers.Probes(ctx)
	if err != nil {
		fmt.Fprintln(os.Stderr, "note: debug probes aren't listed:", err)
	}
	for _, probe := range probes {
		devices = append(devices, device{Transport: probers.Transport, Path: probers.Transport, Description: printable(probe)})
	}
	if *asJSON {
		return printJSON(devices)
	} else if len(devices) == 0 {
		_, err := fmt.Println("No board was found. Plug one in, with a cable that carries data.")
		return err
	}
	rows := [][]string{{"PATH", "USB", "DEVICE", "MAY BE"}}
	for _, d := range devices {
		rows = append(rows, []string{d.Path, cmp.Or(d.USB, "-"), cmp.Or(d.Description, "-"), cmp.Or(d.Board, "-")})
	}
	return printTable(rows)
}

func introspect(ctx context.Context, in *invocation) error {
	asJSON, baud := in.jsonFlag(), in.Int("baud", 115200, "a serial port's speed")
	if err := in.parse(); err != nil {
		return err
	}
	found, dial := device{Transport: serial, Path: in.Arg(0)}, link.Serial(in.Arg(0), *baud)
	if strings.Contains(found.Path, "://") {
		found.Transport, dial = "websocket", link.WebSocket(found.Path)
	}
	for _, d := range scan("/") {
		if sameFile(d.Path, found.Path) {
			found = d
		}
	}
	if found.USB != "" && !*asJSON {
		fmt.Printf("Device: %s (%s)\n", found.Description, found.USB)
	}
	board := link.New(dial, link.Patience)
	defer board.Close()
	capabilities, err := board.Capabilities(ctx)
	switch {
	case err != nil:
		return errors.New(printable(err.Error()))
	case *asJSON:
		return printJSON(struct {
			device
			link.Capabilities
		}{found, capabilities})
	}
	_, err = fmt.Println(capabilities)
	return err
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

func info(ctx context.Context, in *invocation) error {
	chip := in.String("chip", "", "its name to probe-rs (default: the configured one, or STM32F401RETx)")
	if err := in.parse(); err != nil {
		return err
	}
	boards, err := in.boards(ctx)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(boards, func(board configured) bool { return board.Transport == probers.Transport }); i >= 0 {
		*chip = cmp.Or(*chip, probers.TargetOf(boards[i].Peripheral).Chip)
	}
	description, err := probers.Describe(ctx, cmp.Or(*chip, "STM32F401RETx"))
	if err == nil {
		_, err = fmt.Println(description)
	}
	return err
}
