package browser_test

import (
	"strings"

	"github.com/reef/reef/plugins/service/workbench/internal/terminal/screen"
	"github.com/reef/reef/plugins/service/workbench/internal/terminal/screen/screentest"
)

// agreesWithTheEmulator holds the server's screen against xterm.js: a page that joins part-way must end up as one that saw all.
func (v *visit) agreesWithTheEmulator() {
	var cases [][2][]byte
	for seed := range 100 {
		// Erasing up to the cursor is left out, since xterm.js can't do it everywhere.
		output, host := []byte(strings.ReplaceAll(screentest.Output().Example(seed), "[1J", "[2J")), new(screentest.Host)
		s, join := screen.New(10, 5, host), len(output)*(seed%4+1)/4
		if strings.HasPrefix(string(output[join:]), "\u0301") || strings.HasPrefix(string(output[join:]), "\x81") {
			continue // It gives a mark that follows a sequence a cell of its own.
		}
		s.Feed(output[:join])
		cases = append(cases, [2][]byte{output, append(s.Restore(host.Rows), output[join:]...)})
	}
	differences := v.Until(`
		async function stateAfter(output) {
			const { terminal } = await (await import('/terminal/emulator.js')).emulator();
			terminal.resize(10, 5);
			let typed = '';
			terminal.onData((text) => (typed += text));
			await new Promise((done) => terminal.write(Uint8Array.from(atob(output), (c) => c.charCodeAt(0)), done));
			const { active } = terminal.buffer, cells = [];
			for (let i = 0; i < 50; i++) {
				const c = active.getLine(active.baseY + Math.floor(i / 10)).getCell(i % 10), text = c.getChars().trim();
				cells.push((text || '.') + (text && [c.getFgColor(), c.isBold(), c.isInverse(), c.isUnderline()].map(Boolean).map(Number).join('')) + (c.isBgDefault() ? '' : '/' + c.getBgColor()));
			}
			const state = JSON.stringify([active.type, active.cursorX, active.cursorY, Object.values(terminal.modes).join(), cells.join(' ')]);
			terminal.dispose();
			return { state, typed };
		}
		window.comparing ??= Promise.all(args[0].map(async (pair) => {
			const [whole, joined] = await Promise.all(pair.map(stateAfter));
			return whole.state === joined.state && !whole.typed ? [] : [[atob(pair[0]), whole, joined]];
		})).then((all) => (window.differences = all.flat().sort((a, b) => a[0].length - b[0].length).slice(0, 8)));
		return window.differences`, cases)
	if differences != "[]" {
		v.Errorf("for this output, a page that saw all and one that joined differ: %s", differences)
	}
}
