package hardware

import (
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

func TestScanReadsTheKernelsTree(t *testing.T) {
	root := t.TempDir()
	cmd := exec.Command("sh", "-ec", `
		mkdir -p dev/serial/by-id sys/class/tty/ttyACM0 sys/class/tty/ttyUSB0 sys/1-1/1-1:1.0 sys/1-2/1-2:1.0/ttyUSB0
		touch dev/ttyACM0 dev/ttyUSB0 dev/ttyS0 dev/gpiochip0
		ln -s ../../ttyACM0 dev/serial/by-id/usb-Arduino
		ln -s ../../../1-1/1-1:1.0 sys/class/tty/ttyACM0/device
		ln -s ../../../1-2/1-2:1.0/ttyUSB0 sys/class/tty/ttyUSB0/device
		cd sys/1-1; echo 2341 >idVendor; echo 0043 >idProduct; echo Arduino >manufacturer; echo 85A3 >serial
		cd ../1-2; echo 1a86 >idVendor; echo 7523 >idProduct; printf 'USB\033Serial\n' >product`)
	cmd.Dir = root
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	want := []device{
		{"serial", filepath.Join(root, "dev/serial/by-id/usb-Arduino"), "2341:0043", "Arduino", "arduino-uno", "85A3"},
		{"serial", filepath.Join(root, "dev/ttyUSB0"), "1a86:7523", "USB Serial", "", ""},
		{"native", filepath.Join(root, "dev/gpiochip0"), "", "GPIO controller", "", ""},
	}
	if got := scan(root); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
