package native

import (
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/sdk"
	"github.com/reef/reef/sdk/plugintest"
)

// fakeChip gives a line to one holder at a time, as the kernel does. Its label is its path. SPI holds line 8, and line 4 is high.
type fakeChip struct {
	path string
	held map[int]*fakeLine
}

type fakeLine struct{ level int }

func (l *fakeLine) Value() (int, error)      { return l.level, nil }
func (l *fakeLine) SetValue(level int) error { l.level = level; return nil }

func (c fakeChip) label() string { return c.path }
func (c fakeChip) lines() int    { return 54 }

func (c fakeChip) describe(pin int) (name, holder string, err error) {
	if c.held[pin] != nil {
		holder = "reef"
	}
	if pin == 8 {
		holder = "spi0"
	}
	return fmt.Sprint("GPIO", pin), holder, nil
}

func (c fakeChip) peek(pin int) (int, error) {
	if _, holder, _ := c.describe(pin); holder != "" {
		return 0, syscall.EBUSY
	}
	return map[int]int{4: 1}[pin], nil
}

func (c fakeChip) drive(pin, level int) (output, error) {
	if _, err := c.peek(pin); err != nil {
		return nil, err
	}
	c.held[pin] = &fakeLine{level}
	return c.held[pin], nil
}

func TestMain(m *testing.M) {
	plugintest.Main(m, func() sdk.Plugin {
		return describe(func(path string) (chip, error) { return fakeChip{path, map[int]*fakeLine{}}, nil })
	})
}

func start(t *testing.T, label string) *plugintest.Process {
	return plugintest.Start(t, plugintest.Options{Config: manifest.Peripheral{Board: "rpi-gpio", Name: "pi", Path: label}})
}

func TestAnOutputIsHeld(t *testing.T) {
	p := start(t, "pinctrl-rp1")
	reads := func(pin, want string) {
		t.Helper()
		if got := p.Succeeds(t, "gpio_read", map[string]any{"pin": pin}); !strings.HasSuffix(got, "is "+want) {
			t.Errorf("got %q, want %s", got, want)
		}
	}
	reads("4", "1")
	for _, level := range []int{1, 0, 1} {
		p.Succeeds(t, "gpio_write", map[string]any{"pin": "GPIO17", "value": level})
		reads("17", fmt.Sprint(level))
	}
	p.Fails(t, "gpio_write", map[string]any{"pin": "8", "value": 1}, "in use by spi0")
	p.Fails(t, "gpio_write", map[string]any{"pin": "28", "value": 1}, "pins 0 to 27")
	if got := p.Succeeds(t, "hardware_capabilities", map[string]any{}); !strings.Contains(got, "8 GPIO8 (in use by spi0), ") || strings.Contains(got, "reef") {
		t.Error(got)
	}
}

func TestAPisOtherControllersAreRefused(t *testing.T) {
	start(t, "gpio-brcmstb").Fails(t, "gpio_write", map[string]any{"pin": "17", "value": 1}, "not the header's controller")
}

func TestOnlyAControllerOpens(t *testing.T) {
	for path, want := range map[string]string{"/dev/null": "is not a GPIO controller", filepath.Join(t.TempDir(), "gpiochip0"): "has no GPIO controller"} {
		if _, err := openChip(path); err == nil || runtime.GOOS == "linux" && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", path, err)
		}
	}
}
