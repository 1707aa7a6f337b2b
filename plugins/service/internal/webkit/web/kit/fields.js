import { messageOf } from './api.js';
import { fill, h, newId, sentence } from './dom.js';
import { icon } from './icons.js';
import { debounce } from './timing.js';
import { busy, notice } from './ui.js';

/** @param {Props} [props] */
export const input = (props) => h('input', { type: 'text', autocomplete: 'off', autocapitalize: 'off', spellcheck: 'false', ...props });

/** @param {Props} [props] */
export const secretInput = (props) => input({ type: 'password', autocomplete: 'new-password', ...props });

/** @param {Props} [props] */
export const textarea = (props) => h('textarea', { rows: 4, ...props });

/** @param {Props} [props] */
export const toggle = (props) => h('input', { type: 'checkbox', role: 'switch', ...props });

/** @param {(string | [value: string, label: string])[]} choices @param {Props} [props] */
export function select(choices, props) {
  return h('select', props, choices.map((choice) => (typeof choice === 'string' ? h('option', { value: choice }, choice) : h('option', { value: choice[0] }, choice[1]))));
}

/** A text box that suggests values, and takes others too. @param {Props} [props] */
export function combo(props) {
  const list = h('datalist', { id: newId() });
  const box = input({ ...props, list: list.id });
  return Object.assign(box, { options: list, suggest: (/** @type {string[]} */ values) => fill(list, values.map((value) => h('option', { value }))) });
}

/** @param {string} label @param {(text: string) => unknown} changed */
export function searchBox(label, changed) {
  const box = input({ type: 'search', placeholder: label, 'aria-label': label, oninput: debounce(() => changed(box.value.trim())) });
  return h('div', 'search', icon('search'), box);
}

/** @param {string} label @param {HTMLElement} control @param {string} [hint] */
export function field(label, control, hint) {
  control.id ||= newId();
  if (hint) control.setAttribute('aria-describedby', `${control.id}-hint`);
  return h('div', control.role === 'switch' ? 'field inline' : 'field',
    h('label', { for: control.id }, label), control, hint && h('p', { class: 'hint', id: `${control.id}-hint` }, sentence(hint)));
}

/**
 * A form that shows why it failed, and keeps what was typed.
 * @param {string} verb
 * @param {Child} content
 * @param {() => unknown} submit
 * @param {{others?: Child, style?: string}} [options] Further buttons, and the main one's style.
 */
export function form(verb, content, submit, { others, style = 'primary' } = {}) {
  const problem = h('div', 'problem');
  const main = h('button', `button ${style}`, verb);
  return h('form', {
    class: 'form',
    onsubmit(event) {
      event.preventDefault();
      fill(problem);
      busy(main, submit, (error) => fill(problem, notice('bad', messageOf(error))));
    },
  }, content, problem, h('div', 'actions', others, main));
}
