import { call } from '../api.js';
import { stylesheet } from '../page.js';
import { look } from './look.js';

/** @typedef {any} Terminal That of xterm.js, which isn't there when types are checked. */

/** @type {Promise<any[]> | undefined} */
let library;

async function load() {
  await call('GET', '/xterm/xterm.css'); // Unlike an import, this tells why the server hasn't got it.
  return Promise.all([...['xterm', 'fit', 'unicode'].map((name) => import(`/xterm/${name}.js`)), stylesheet('/xterm/xterm.css')]);
}

export async function emulator() {
  const [{ Terminal }, { FitAddon }, { Unicode11Addon }] = await (library ??= load());
  const terminal = new Terminal({ ...look(), allowProposedApi: true, scrollback: 5000, lineHeight: 1.15, macOptionClickForcesSelection: true });
  const fit = new FitAddon();
  terminal.loadAddon(fit);
  terminal.loadAddon(new Unicode11Addon());
  terminal.unicode.activeVersion = '11';
  ignoreQueries(terminal.parser);
  // xterm.js 6.0 throws, and draws no more, when told to erase up to a cursor in its very last cell.
  terminal.parser.registerCsiHandler({ final: 'J' }, (/** @type {number[]} */ [part]) => {
    const { cursorX, cursorY, length } = terminal.buffer.active;
    return part === 1 && cursorX + 1 >= terminal.cols && cursorY + 1 >= length;
  });
  /** The size that its element has room for. @type {() => {cols: number, rows: number} | undefined} */
  const room = () => fit.proposeDimensions();
  return { terminal, room };
}

/** The server answers most of these, once and at once. From a page, an answer would come late, or from each device. @param {any} parser */
function ignoreQueries(parser) {
  const ignore = () => true;
  for (const prefix of [undefined, '?', '>']) {
    for (const final of ['c', 'n']) parser.registerCsiHandler({ prefix, final }, ignore);
    parser.registerCsiHandler({ prefix, intermediates: '$', final: 'p' }, ignore);
  }
  parser.registerDcsHandler({ intermediates: '$', final: 'q' }, ignore);
  for (const colour of [4, 10, 11, 12]) parser.registerOscHandler(colour, (/** @type {string} */ data) => data.includes('?'));
}
