import { at } from '../api.js';
import { fill, h } from '../kit/dom.js';
import { icon } from '../kit/icons.js';
import { debounce } from '../kit/timing.js';
import { toast } from '../kit/toast.js';
import { button, iconButton, notice } from '../kit/ui.js';
import { stylesheet } from '../page.js';
import { attachClipboard } from './clipboard.js';
import { emulator } from './emulator.js';
import { showHistory } from './history.js';
import { Link } from './link.js';
import { darkSystem, isDark, look } from './look.js';
import { attachSwipes, keyStrip } from './touch.js';

await stylesheet('terminal/terminal.css');

/** @param {View} view */
export default async function terminalView(view) {
  const { terminal, room } = await emulator();
  const { signal, session } = view;
  if (signal.aborted) return null;
  const screen = h('div', { class: 'screen', tabindex: -1, 'data-focus': true, onfocus: () => terminal.focus() });
  const status = h('div', { class: 'status', 'aria-live': 'polite' });
  const keys = keyStrip(terminal, attachClipboard(terminal, screen, session));
  const link = connect(view, terminal, room, screen, status);

  terminal.onData((/** @type {string} */ text) => link.type(new TextEncoder().encode(keys.modify(text))));
  terminal.onBinary((/** @type {string} */ text) => link.type(Uint8Array.from(text, (byte) => byte.charCodeAt(0))));
  terminal.attachCustomKeyEventHandler((/** @type {KeyboardEvent} */ event) => !isForPage(event, terminal, view));
  attachSwipes(terminal, screen);
  darkSystem.addEventListener('change', () => Object.assign(terminal.options, look()), { signal });
  signal.addEventListener('abort', () => setTimeout(() => terminal.dispose(), 100)); // It may have a frame to draw yet.

  fill(view.actions, iconButton('clock', 'History', () => showHistory(view.session)),
    h('a', { class: 'button plain square', href: at(session, '/terminal/export'), download: true, title: 'Export', 'aria-label': 'Export' }, icon('download')));
  return h('div', 'console', h('div', 'well', screen), status, keys.element);
}

/**
 * Keeps a terminal current. It has the size of the device that was last used, so that all show the same.
 * @param {View} view
 * @param {import('./emulator.js').Terminal} terminal
 * @param {() => {cols: number, rows: number} | undefined} room
 * @param {HTMLElement} screen
 * @param {HTMLElement} status
 */
function connect(view, terminal, room, screen, status) {
  const { desk, signal } = view;
  let ended = false;

  function claim() {
    const size = signal.aborted ? undefined : room();
    if (!size?.cols) return;
    if (ended) terminal.resize(size.cols, size.rows);
    else if (!document.hidden) link.report({ ...size, dark: isDark() });
  }

  const link = new Link(view.session, {
    changed(state) {
      ended = state === 'ended';
      screen.dataset.state = state;
      fill(status, state === 'lost' && notice('warn', 'Reconnecting…'), ended && notice('', 'This terminal has ended.', button('Relaunch', relaunch, 'small primary', 'refresh')));
      if (ended) terminal.write('\x1b[?25l');
      claim();
    },
    heading({ cols, rows, warning }) {
      terminal.write('\x18', () => terminal.resize(cols, rows)); // This waits its turn, and ends any sequence that was cut.
      fill(status, warning && notice('warn', warning));
    },
    output: (output, drawn) => (output.length > 0 ? terminal.write(output, drawn) : drawn()),
    refused: (reason) => toast(reason, 'bad'),
  }, signal);

  function rejoin() {
    if (ended) link.connect();
    ended = false;
  }

  function relaunch() {
    return desk.resume(view.session, () => {
      rejoin();
      terminal.focus();
    });
  }

  const claimSoon = debounce(claim);
  const observer = new ResizeObserver(() => {
    if (terminal.element) return claimSoon();
    terminal.open(screen); // It measures its font, so it must be on the page.
    const size = room();
    if (size?.cols) terminal.resize(size.cols, size.rows);
    if (document.activeElement === screen) terminal.focus();
    link.connect();
  });
  observer.observe(screen);
  signal.addEventListener('abort', () => observer.disconnect());
  screen.addEventListener('focusin', claim);
  terminal.onKey(() => room()?.cols === terminal.cols && room()?.rows === terminal.rows || claim());
  document.addEventListener('visibilitychange', claim, { signal });
  desk.watch(() => view.session.state !== 'ended' && rejoin(), signal);
  return link;
}

/**
 * Ctrl+Shift+C copies and Ctrl+Shift+V pastes. Since Tab is the program's, F6 with Ctrl leaves the terminal.
 * @param {KeyboardEvent} event
 * @param {import('./emulator.js').Terminal} terminal
 * @param {View} view
 */
function isForPage(event, terminal, view) {
  const chord = event.ctrlKey && (event.shiftKey ? event.code : event.key === 'F6' && 'leave');
  if (event.type === 'keydown' && (chord === 'KeyC' || chord === 'leave')) {
    event.preventDefault();
    if (chord === 'leave') view.actions.querySelector('button')?.focus();
    else if (terminal.hasSelection()) navigator.clipboard.writeText(terminal.getSelection());
  }
  return chord === 'KeyC' || chord === 'KeyV' || chord === 'leave';
}
