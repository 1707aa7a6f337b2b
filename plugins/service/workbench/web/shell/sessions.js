import { call } from '../api.js';
import { fill, h } from '../kit/dom.js';
import { input } from '../kit/fields.js';
import { when } from '../kit/format.js';
import { icon } from '../kit/icons.js';
import { badge, button, iconButton, notice, section } from '../kit/ui.js';
import { page } from '../page.js';
import { kinds } from '../registry.js';
import { remove } from './actions.js';

const step = 200;

/** @param {Context} context */
export default async function sessions({ desk, signal }) {
  /** @type {{unavailable: {path: string, problem: string}[]}} */
  const { unavailable } = await call('GET', '/api/sessions/persistence');
  const filter = input({ type: 'search', 'aria-label': 'Filter', placeholder: 'Filter by name or folder', oninput: () => draw() });
  const list = h('div', 'stack');
  let shown = step;

  function showMore() {
    shown += step;
    draw();
  }

  function draw() {
    const found = [...desk.sessions.values()].filter(({ name, dir }) => `${name} ${dir}`.toLowerCase().includes(filter.value.toLowerCase()));
    fill(list, [...Map.groupBy(found.slice(0, shown), (one) => one.dir)].map(([dir, all]) => section(dir, null, h('div', 'card flush', all.map((one) => sessionRow(desk, one))))),
      found.length === 0 && h('p', 'hint', 'There are none.'),
      found.length > shown && button('Show more', showMore));
  }

  desk.watch(draw, signal);
  return page('All sessions', 'A folder is yours until you delete your last session there.', null,
    unavailable.map(({ path, problem }) => notice('warn', `${path} is unavailable: ${problem}`)), filter, list);
}

/** @param {Context['desk']} desk @param {Session} session */
export function sessionRow(desk, session) {
  return h('div', 'option',
    h('button', { type: 'button', class: 'entry grow', onclick: () => desk.open(session.id) }, icon(kinds[session.kind]?.icon ?? 'file'), h('span', 'title clip grow', session.name),
      session.state === 'ended' ? h('span', 'hint', when(session.updated_at)) : badge(session.state === 'waiting' ? 'Waiting' : 'Running', session.state === 'waiting' ? 'warn' : 'info')),
    iconButton('trash', `Delete ${session.name}`, () => remove(desk, session), 'plain small'));
}
