import { fill, h } from '../kit/dom.js';
import { button, iconButton } from '../kit/ui.js';
import { changeList } from './changes.js';
import { tree } from './tree.js';

/** The files of a session's folder, and what has changed among them. @param {View} view */
export default function rail(view) {
  const parts = { Files: tree(view.session), Changes: changeList(view.session) };
  const body = h('div', 'listing');
  let current = parts.Files;
  const tabs = Object.entries(parts).map(([name, part]) => button(name, () => show(part), 'plain small'));

  /** @param {typeof current} part */
  function show(part) {
    current = part;
    Object.values(parts).forEach((one, i) => (tabs[i].ariaPressed = String(one === part)));
    fill(body, part.element);
    return part.reload();
  }

  let { state } = view.session;
  view.desk.watch(() => {
    if (state === 'working' && view.session.state !== state) current.reload(); // A turn has ended.
    ({ state } = view.session);
  }, view.signal);
  show(current);
  return [h('header', '', tabs, h('span', 'grow'), iconButton('refresh', 'Refresh', () => current.reload(), 'plain small')), body];
}
