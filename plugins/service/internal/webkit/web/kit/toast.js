import { messageOf } from './api.js';
import { h, sentence } from './dom.js';
import { icon } from './icons.js';

/** @param {string} text @param {'good' | 'bad'} [tone] */
export function toast(text, tone = 'good') {
  document.querySelector('.toast')?.remove();
  /** @type {HTMLElement} */
  const close = h('button', { type: 'button', class: 'button plain square', 'aria-label': 'Dismiss', onclick: () => element.remove() }, icon('close'));
  const element = h('div', { class: `toast ${tone}`, role: tone === 'bad' ? 'alert' : 'status', popover: 'manual' },
    icon(tone === 'bad' ? 'alert' : 'check'), h('span', '', sentence(text)), close);
  document.body.append(element);
  element.showPopover(); // This puts it above an open dialog.
  setTimeout(() => element.remove(), tone === 'bad' ? 15_000 : 4000);
}

/** @param {unknown} error */
export const complain = (error) => toast(messageOf(error), 'bad');
