import { at, call, withQuery } from '../api.js';
import { codeOf, messageOf } from '../kit/api.js';
import { dialog } from '../kit/dialog.js';
import { fill, h, visible } from '../kit/dom.js';
import { plural } from '../kit/format.js';
import { complain } from '../kit/toast.js';
import { button, notice } from '../kit/ui.js';
import { baseName } from '../page.js';
import { openFile } from './file.js';

/** @typedef {{path: string, status: string}} Change */

const linesAtOnce = 2000;

/** @param {Session} session */
export function changeList(session) {
  const element = h('div');
  async function reload() {
    try {
      const { branch, changes, truncated } = await call('GET', at(session, '/changes'));
      fill(element, h('p', 'hint', `${changes.length > 0 ? plural(changes.length, 'change') : 'No changes'}${truncated ? ' and more' : ''} on `, h('code', '', branch)),
        changes.map((/** @type {Change} */ change) => row(session, change)));
    } catch (error) {
      fill(element, notice(codeOf(error) === 'no_repository' ? '' : 'bad', messageOf(error)));
    }
  }
  return { element, reload };
}

/** @param {string} status */
function describe(status) {
  if (/U|AA|DD/.test(status)) return ['In conflict', 'bad'];
  if (status.includes('D')) return ['Deleted', 'bad'];
  return /[?A]/.test(status) ? ['New', 'good'] : ['Modified', 'warn'];
}

/** @param {Session} session @param {Change} change */
function row(session, change) {
  const [word, tone] = describe(change.status);
  const name = baseName(change.path);
  return h('button', { type: 'button', class: 'entry', title: change.path, onclick: () => showDiff(session, change).catch(complain) },
    h('span', 'title clip', name), h('span', 'hint clip grow', change.path.slice(0, -name.length)), h('span', `badge ${tone}`, word));
}

/** @param {Session} session @param {Change} change */
async function showDiff(session, { path, status }) {
  if (status === '??') return openFile(session, path);
  /** @type {string[]} */
  const all = (await call('GET', withQuery(at(session, '/changes/diff'), { path }))).diff.split('\n').slice(0, -1);
  const lines = all.slice(Math.max(0, all.findIndex((line) => line.startsWith('@@'))));
  const [table, numbers] = [h('div'), { old: 0, new: 0 }];
  const more = button('Show more', () => {
    table.append(...lines.splice(0, linesAtOnce).map((line) => diffLine(line, numbers)));
    more.hidden = lines.length === 0;
  });
  more.click();
  const element = dialog(path, [
    all.length > 0 ? h('div', { class: 'patch mono', tabindex: 0 }, table) : h('p', 'hint', 'It is the same as in the last commit.'),
    h('div', 'actions', more, !status.includes('D') && button('Open the file', async () => {
      await openFile(session, path);
      element.close();
    })),
  ], 'wide');
}

/** @param {string} line @param {{old: number, new: number}} numbers Those of the next lines. */
function diffLine(line, numbers) {
  const hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(line);
  if (hunk) Object.assign(numbers, { old: Number(hunk[1]), new: Number(hunk[2]) });
  const kind = { '+': 'good', '-': 'bad', ' ': 'same' }[line[0]] ?? 'note';
  return h('div', kind, h('i', '', (kind === 'bad' || kind === 'same') && numbers.old++), h('i', '', (kind === 'good' || kind === 'same') && numbers.new++),
    h('span', '', visible(line.replace(/\r$/, ''))));
}
