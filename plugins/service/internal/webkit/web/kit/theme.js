import { h } from './dom.js';
import { icon } from './icons.js';
import { stored } from './storage.js';

const theme = stored('theme');

const apply = () => (document.documentElement.dataset.theme = theme.get());

apply();

export function themeSwitch() {
  const choices = /** @type {const} */ ([['', 'System theme', 'screen'], ['light', 'Light theme', 'sun'], ['dark', 'Dark theme', 'moon']]);
  return h('div', { class: 'segments', role: 'radiogroup', 'aria-label': 'Theme' }, choices.map(([value, label, picture]) =>
    h('label', { title: label }, icon(picture), h('input', {
      type: 'radio', name: 'theme', 'aria-label': label, checked: theme.get() === value,
      onchange() {
        theme.set(value);
        apply();
      },
    }))));
}
