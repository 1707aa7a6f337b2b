import { messageOf } from './api.js';
import { fill, h, sentence } from './dom.js';
import { capital } from './format.js';
import { icon } from './icons.js';
import { complain } from './toast.js';

/** @import { IconName } from './icons.js' */
/** @typedef {'good' | 'warn' | 'bad' | 'info' | ''} Tone */

/**
 * Marks a control as busy while an action lasts, and ignores further ones meanwhile. Disabling it would lose the focus.
 * @param {Element} control
 * @param {() => unknown} action
 * @param {(error: unknown) => void} [failed]
 */
export async function busy(control, action, failed = complain) {
  if (control.ariaBusy) return;
  control.ariaBusy = 'true';
  try {
    await action();
  } catch (error) {
    failed(error);
  } finally {
    control.ariaBusy = null;
  }
}

/**
 * @param {string} label
 * @param {() => unknown} action Its failure is shown.
 * @param {string} [style] Any of "primary", "danger", "plain" and "small".
 * @param {IconName} [picture]
 */
export function button(label, action, style = '', picture) {
  const element = h('button', { type: 'button', class: `button ${style}` }, picture && icon(picture), label);
  element.addEventListener('click', () => busy(element, action));
  return element;
}

/** @param {IconName} picture @param {string} label @param {() => unknown} action */
export function iconButton(picture, label, action, style = 'plain') {
  return Object.assign(button('', action, `square ${style}`, picture), { title: label, ariaLabel: label });
}

/** @param {() => string} text @param {string} label */
export function copyButton(text, label) {
  const element = iconButton('copy', label, async () => {
    if (navigator.clipboard) await navigator.clipboard.writeText(text());
    else copyWithoutTLS(text());
    fill(element, icon('check'));
    setTimeout(() => fill(element, icon('copy')), 1500);
  }, 'plain small');
  return element;
}

/** A page that came by plain HTTP from another machine has no navigator.clipboard. @param {string} text */
function copyWithoutTLS(text) {
  document.addEventListener('copy', (event) => {
    event.clipboardData?.setData('text/plain', text);
    event.preventDefault();
  }, { once: true });
  document.execCommand('copy');
}

/** A line to type elsewhere. @param {string} line */
export const command = (line) => h('div', 'command', h('code', '', line), copyButton(() => line, 'Copy the command'));

/** @param {string} text @param {Tone} [tone] */
export const badge = (text, tone = '') => h('span', `badge ${tone}`, text);

/** @type {[Tone, string[]][]} */
const tones = [
  ['good', ['ok', 'ready', 'allow']],
  ['info', ['running', 'starting', 'sending']],
  ['warn', ['warning', 'ask', 'unapproved', 'unaccepted', 'waiting', 'missed', 'uncertain', 'repeated']],
  ['bad', ['error', 'broken', 'deny', 'refused', 'failed']],
];

/** @param {string} word A state, as the host names it. */
export const status = (word) => badge(word === 'ok' ? 'OK' : capital(word), tones.find(([, words]) => words.includes(word))?.[0]);

/** @param {Tone} tone @param {Child} content @param {Child} [action] */
export function notice(tone, content, action) {
  return h('div', { class: `notice ${tone}`, role: tone === 'bad' ? 'alert' : undefined },
    icon(tone === 'bad' || tone === 'warn' ? 'alert' : 'info'), h('div', 'grow', typeof content === 'string' ? sentence(content) : content), action);
}

/** @param {IconName} picture @param {string} title @param {string} text @param {Child} [action] */
export function empty(picture, title, text, action) {
  return h('div', 'empty', h('span', 'tile', icon(picture)), h('h2', '', title), h('p', '', sentence(text)), action);
}

/** @param {string} title @param {Child} actions @param {Child[]} content */
export function section(title, actions, ...content) {
  return h('section', 'section', h('header', '', h('h2', '', title), h('div', 'row', actions)), content);
}

/** Names and their values. Those without a value are left out. @param {Record<string, Child>} pairs */
export function facts(pairs) {
  return h('dl', 'facts', Object.entries(pairs).map(([name, value]) => Boolean(value) && [h('dt', '', name), h('dd', '', value)]));
}

/** @param {string} label @param {Child} value @param {Child} [note] */
export const figure = (label, value, note) => h('div', 'card figure', h('span', 'hint', label), h('strong', '', value), note && h('span', 'hint', note));

/**
 * An element whose content has to be fetched, with the states before that and after a failure.
 * @param {(reload: () => Promise<void>) => Promise<Child>} load
 */
export function remote(load) {
  const element = h('div', 'stack', h('div', { class: 'skeleton', role: 'status', 'aria-label': 'Loading' }, h('i'), h('i'), h('i')));
  let latest = 0;
  async function reload() {
    const mine = ++latest;
    const content = await load(reload).catch((error) => notice('bad', messageOf(error), button('Try again', reload, 'small')));
    if (mine === latest) fill(element, content);
  }
  queueMicrotask(reload);
  return Object.assign(element, { reload });
}
