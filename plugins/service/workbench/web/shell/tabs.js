import { fill, h } from '../kit/dom.js';
import { icon } from '../kit/icons.js';
import { complain } from '../kit/toast.js';
import { iconButton } from '../kit/ui.js';
import { href } from '../page.js';
import { kinds } from '../registry.js';
import { close, move, rename } from './actions.js';

/** @import { Desk } from './desk.js' */

const dragged = 'application/x-reef-tab';

/** @param {Desk} desk */
export function tabStrip(desk) {
  const element = h('nav', { class: 'strip', 'aria-label': 'Sessions' });
  let drawn = '';

  /** @param {string} current */
  function show(current) {
    const state = JSON.stringify([current, desk.splits, desk.tabs.map(({ id, name, state }) => [id, name, state])]);
    if (state === drawn) return; // Drawing again would end a drag, or lose a click.
    drawn = state;
    fill(element, desk.tabs.map((session, index) => tab(desk, session, index, current)));
    requestAnimationFrame(() => element.querySelector('[aria-current]')?.parentElement?.scrollIntoView({ inline: 'nearest', block: 'nearest' }));
  }

  return { element, show };
}

/** @param {Desk} desk @param {Session} session @param {number} index @param {string} current */
function tab(desk, session, index, current) {
  const { id, name, state } = session;
  const shown = id === current || [id, current].every((one) => desk.splits.includes(one));
  return h('div', {
    class: `tab ${state} ${shown ? 'shown' : ''}`,
    draggable: 'true',
    ondragstart: (event) => event.dataTransfer.setData(dragged, id),
    ondragover: (event) => event.dataTransfer.types.includes(dragged) && event.preventDefault(),
    ondrop(event) {
      event.preventDefault();
      move(desk, event.dataTransfer.getData(dragged), index).catch(complain);
    },
  },
  h('a', { href: href('session', { id }), title: `${name}\n${session.dir}`, draggable: 'false', 'aria-current': id === current && 'page', ondblclick: () => rename(desk, session) },
    state === 'working' ? h('span', 'spinner') : icon(kinds[session.kind]?.icon ?? 'file'),
    h('span', 'clip title', name),
    state === 'waiting' && h('span', { class: 'flag', role: 'img', 'aria-label': 'Waits for you' })),
  iconButton('close', `Close ${name}`, () => close(desk, session), 'plain small'));
}
