import { h } from '../kit/dom.js';
import { icon } from '../kit/icons.js';
import { href, offered, page, render } from '../page.js';
import { sections } from '../registry.js';

/** @param {Context} context */
export default async function settings(context) {
  const entries = await offered(sections, context.user);
  const [chosen, entry] = entries.find(([name]) => name === context.query.get('section')) ?? entries[0];
  return page('Settings', '', null, h('div', 'sectioned',
    h('nav', { 'aria-label': 'Sections' }, entries.map(([name, { title, icon: picture }]) =>
      h('a', { href: href('settings', { section: name }), 'aria-current': name === chosen && 'page' }, icon(picture), title))),
    h('div', 'stack', await render(entry, context))));
}
