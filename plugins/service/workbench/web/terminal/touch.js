import { h } from '../kit/dom.js';
import { button, iconButton } from '../kit/ui.js';

/** @import { Terminal } from './emulator.js' */

const arrows = /** @type {const} */ ([['left', 'Left', 'D'], ['down', 'Down', 'B'], ['up', 'Up', 'A'], ['right', 'Right', 'C']]);

/** The keys that a phone's keyboard lacks. Ctrl holds for the next key. @param {Terminal} terminal @param {() => unknown} paste */
export function keyStrip(terminal, paste) {
  const held = () => control.ariaPressed === 'true';
  const control = Object.assign(button('Ctrl', () => {
    control.ariaPressed = String(!held());
    terminal.focus();
  }), { ariaPressed: 'false' });
  const arrowPrefix = () => (held() ? '\x1b[1;5' : `\x1b${terminal.modes.applicationCursorKeysMode ? 'O' : '['}`);
  return {
    // Taking the focus would close the keyboard.
    element: h('div', { class: 'keys', role: 'toolbar', 'aria-label': 'Keys', onmousedown: (event) => event.preventDefault() },
      button('Esc', () => terminal.input('\x1b')), control, button('Tab', () => terminal.input('\t')),
      arrows.map(([picture, label, final]) => iconButton(picture, label, () => terminal.input(arrowPrefix() + final), '')),
      button('Paste', paste)),
    /** @param {string} typed */
    modify(typed) {
      if (!held() || typed === '\x1b[I') return typed; // That is the focus, for a program that asked.
      control.ariaPressed = 'false';
      return /^[ @-_a-z]$/.test(typed) ? String.fromCharCode(typed.charCodeAt(0) & 0x1f) : typed;
    },
  };
}

/** Has a swipe do what the wheel does, which xterm.js 6.0 doesn't. @param {Terminal} terminal @param {HTMLElement} screen */
export function attachSwipes(terminal, screen) {
  let from = 0;
  screen.addEventListener('pointerdown', (event) => {
    from = event.clientY;
    if (event.pointerType === 'touch') screen.querySelector('.xterm-screen')?.setPointerCapture(event.pointerId); // The row under the finger will be replaced.
  });
  screen.addEventListener('pointermove', ({ pointerType, clientX, clientY, target }) => {
    const row = terminal.options.fontSize * 1.3;
    const rows = Math.trunc((from - clientY) / row);
    if (pointerType !== 'touch' || rows === 0) return;
    from -= rows * row;
    if (terminal.buffer.active.type === 'normal') terminal.scrollLines(rows);
    else target?.dispatchEvent(new WheelEvent('wheel', { deltaY: rows, deltaMode: WheelEvent.DOM_DELTA_LINE, clientX, clientY, bubbles: true, cancelable: true }));
  });
}
