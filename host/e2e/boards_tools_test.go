package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/reef/reef/host/internal/sandbox"
)

// standInProbeRS prints what probe-rs 0.32 does, going by its source.
const standInProbeRS = `#!/bin/sh
case "$*" in
list) printf 'The following debug probes were found:\n[0]: STLink V2-1 -- 0483:374b:066F (ST-LINK)\n' ;;
"chip info -- STM32F401RE"*) printf '%s\nCores (1):\n    - main (Armv7em)\nNVM: 0x08000000..0x08080000 (512.0 KiB)\n' "$4" ;;
"read --non-interactive --chip=STM32F401RE b32 0x20000000 2") echo '20000000: 04030201 deadbeef' ;;
"read --non-interactive --chip=STM32F401RE b8 0x20000001 3") echo '02 03 04 ' ;;
download*|reset*) echo "probe-rs got $*" ;;
*) echo 'Error: No connected probes were found.' >&2; exit 1 ;;
esac
`

// withPrograms runs the host with nothing but some scripts in its PATH.
func (f *fixture) withPrograms(scripts map[string]string, args ...string) string {
	dir := f.TempDir()
	for name, script := range scripts {
		f.must(os.WriteFile(filepath.Join(dir, name), []byte(script), 0o700))
	}
	cmd := f.command(args...)
	cmd.Env = append(cmd.Env, "PATH="+dir)
	out, _ := cmd.CombinedOutput()
	return string(out)
}

func TestAChipBehindADebugProbe(t *testing.T) {
	f := newFixture(t, "[hardware]\nenabled = true\ntransport = 'Probe'\nprobe_target = 'STM32F401RE'\n")
	programs := map[string]string{"probe-rs": standInProbeRS}
	call := func(tool, arguments string) string {
		return f.withPrograms(programs, "plugins", "call", "board-probe", tool, arguments)
	}
	f.matches(call("hardware_memory_read", `{"length":8}`), `^0x20000000: 01 02 03 04 ef be ad de\n$`)
	f.matches(call("hardware_memory_read", `{"address":536870913,"length":3}`), `^0x20000001: 02 03 04\n$`)
	f.matches(call("hardware_memory_read", `{"address":"0x0"}`), `probe-rs failed: Error: No connected probes`)
	f.matches(call("hardware_memory_read", `{"address":"08000000"}`), `is no address`)
	f.matches(call("hardware_memory_map", `{}`), `NVM: 0x08000000`)
	f.matches(call("hardware_board_info", `{}`), `Connected: yes.*STLink V2-1`)
	f.matches(f.withPrograms(programs, "hardware", "info"), `^STM32F401RE\nCores`)
	f.matches(f.withPrograms(programs, "hardware", "discover", "--json"), `"description": "STLink V2-1 -- 0483:374b:066F`)

	f.write(filepath.Join(f.home, "mine.hex"), ":00000001FF\n")
	f.matches(f.withPrograms(programs, "peripheral", "flash", "--file", "mine.hex"),
		`(?s)got download --non-interactive --chip=STM32F401RE --binary-format=hex /\S+/mine.hex.*got reset.*Flashed board`)
	f.matches(f.withPrograms(programs, "peripheral", "flash"), `give yours with --file`)

	programs = nil
	f.matches(call("hardware_memory_map", `{}`), `it needs the program probe-rs`)
	f.matches(f.withPrograms(nil, "peripheral", "flash", "nucleo-f401re"), `install arm-none-eabi-gcc and make and probe-rs`)
	f.matches(f.withPrograms(nil, "peripheral", "flash-nucleo", "-p", filepath.Join(f.home, "gone")), `nucleo-f401re isn't plugged in`)
}

func TestFlashBuildsTheFirmwareForTheVendorsTool(t *testing.T) {
	f := newFixture(t, "")
	board := f.plugInUno("port")
	f.host("peripheral", "add", "arduino-uno", board.port)
	f.matches(f.withPrograms(map[string]string{"make": "", "avr-gcc": ""}, "peripheral", "flash"), `to flash arduino-uno, install avrdude;`)

	tools := f.TempDir()
	f.must(os.WriteFile(filepath.Join(tools, "avrdude"), []byte("#!/bin/sh\nfor last; do :; done\nfile=${last#flash:w:}\ntail -n 1 \"${file%:a}\"\n"), 0o700))
	cmd := f.command("peripheral", "flash", "-p", board.port)
	cmd.Env = append(cmd.Env, "PATH="+tools+string(filepath.ListSeparator)+os.Getenv("PATH"))
	out, _ := cmd.CombinedOutput()
	f.matches(string(out), `avrdude -p atmega328p .* -P `+board.port+` .*\n:00000001FF\s+Flashed arduino-uno`)
}

func TestAThirdPartysTransportGetsOnlyItsDevice(t *testing.T) {
	if _, err := sandbox.Mechanism(); err != nil {
		t.Skip(err)
	}
	f := newFixture(t, "")
	program, err := os.ReadFile(filepath.Join(extras, "misfit", "misfit"))
	f.must(err)
	for name, transport := range map[string]string{"radio": "transport = {name = 'radio', device = true}", "lamp": ""} {
		dir := filepath.Join(f.home, name)
		f.write(filepath.Join(dir, "plugin.toml"), "name = '"+name+"'\nkind = 'board'\nversion = '1.0.0'\nprotocol = 1\nruntime = 'process'\nexec = ['run']\n"+transport+`
[[tools]]
name = 'peek'
description = 'Reads a file.'
effect = 'reads'
parameters = '{"type":"object","properties":{"text":{"type":"string"}}}'`)
		f.must(os.WriteFile(filepath.Join(dir, "run"), program, 0o700))
		f.host("plugins", "install", dir, "--yes")
	}
	peek := func(board, path string) string { return f.toolSays(calls("peek", "board", board, "text", path)) }
	note := filepath.Join(f.home, "note")
	f.write(note, "private")
	// A plugin has no terminal, so that is how the opening of /dev/tty fails once the kernel allows it.
	for name, path := range map[string]string{"near": "/dev/tty", "far": "/dev/null", "file": note} {
		f.host("peripheral", "add", name, path, "--transport", "radio")
	}
	f.matches(peek("near", "/dev/tty"), `no such device`)
	f.matches(peek("far", "/dev/tty"), `permission denied`)
	f.matches(peek("file", note), `permission denied`)
	f.matches(peek("lamp", "/dev/null"), `no output`)
}
