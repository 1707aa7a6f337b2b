import { call } from '../api.js';
import { h } from '../kit/dom.js';
import { select } from '../kit/fields.js';
import { themeSwitch } from '../kit/theme.js';
import { badge, button, section } from '../kit/ui.js';
import { fontSize, fontSizes } from '../terminal/look.js';

/** @param {Child} title @param {string} hint @param {Child} control */
const option = (title, hint, control) => h('div', 'option', h('div', 'grow', h('div', 'title', title), h('div', 'hint', hint)), control);

/** @param {Context} context */
export default function general({ user }) {
  const size = select(fontSizes.map((px) => [String(px), `${px} px`]), { 'aria-label': 'Font size', value: fontSize.get(), onchange: () => fontSize.set(size.value) });
  const signOut = button('Sign out', async () => {
    await call('POST', '/auth/logout');
    location.assign('/');
  }, '', 'leave');
  return [
    section('On this device', null, h('div', 'card flush',
      option('Theme', 'Light, dark, or as the system has it.', themeSwitch()),
      option('Font size', 'Of terminals.', size))),
    section('Account', null, h('div', 'card flush',
      option([user.name || user.login, ' ', user.installer && badge('Installer', 'info')], `${user.login} on GitHub. Sessions keep running when you sign out.`, signOut))),
  ];
}
