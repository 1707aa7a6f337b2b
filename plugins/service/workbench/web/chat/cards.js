import { lines } from '../kit/chat/approval.js';
import { ToolCard } from '../kit/chat/messages.js';
import { h, visible } from '../kit/dom.js';
import { capital } from '../kit/format.js';
import { icon } from '../kit/icons.js';
import { button } from '../kit/ui.js';

/** A change stands unfolded, unless it is longer than this. */
const shortDiff = 2000;

/** @param {Chat.Tool} tool @param {boolean} live Its turn goes on. */
export function toolCard({ title, kind, status, input = '', output = '', diff }, live) {
  const name = { execute: 'Run', other: 'Tool', switch_mode: 'Mode' }[kind ?? 'other'] ?? capital(kind ?? '');
  const card = new ToolCard(name, diff ? '' : input, title.split('\n')[0]);
  const inside = card.element.lastElementChild;
  if (status === 'completed' || status === 'failed') card.finish(output, status === 'failed');
  else if (output) inside?.append(h('pre', { tabindex: 0 }, output));
  if (live && status === 'in_progress') card.start();
  if (!diff) return card.element;
  if (!output) inside?.replaceChildren();
  inside?.prepend(h('pre', { class: 'diff', tabindex: 0 }, lines(diff)));
  return Object.assign(card.element, { open: diff.length < shortDiff });
}

/** @param {NonNullable<Chat.Event['plan']>} steps */
export function planCard(steps) {
  const done = steps.filter((step) => step.status === 'completed').length;
  /** @type {Record<string, string | undefined>} */
  const states = { completed: 'Done', in_progress: 'Under way' };
  return h('details', { class: 'step plan', open: true },
    h('summary', '', icon('list'), h('strong', '', 'Plan'), h('span', 'grow', `${done} of ${steps.length} done`), icon('chevron')),
    h('ol', 'inside', steps.map(({ text, status }) => {
      const state = Object.hasOwn(states, status) ? states[status] : 'To do';
      return h('li', { 'data-state': state }, h('span', { class: 'tick', role: 'img', 'aria-label': state }, status === 'completed' && icon('check')), text);
    })));
}

/** @param {string} input @returns {string} */
function spelledOut(input) {
  try {
    return Object.entries(JSON.parse(input)).map(([name, value]) => `${name}: ${typeof value === 'string' ? value : JSON.stringify(value)}`).join('\n');
  } catch {
    return input;
  }
}

/** Shows all that the runtime has said of the call. @param {Chat.Question} question @param {(option: string) => Promise<unknown>} answer */
export function questionCard({ tool, options }, answer) {
  const [heading, ...rest] = (tool.title || 'The agent asks for permission').split('\n');
  const input = spelledOut(tool.input ?? '');
  const main = options.find((option) => option.kind === 'allow_once');
  const detail = (/** @type {string | undefined} */ text) => text && h('pre', { class: 'detail', tabindex: 0 }, lines(text));
  const folded = (/** @type {string} */ label, /** @type {string} */ text) => text && h('details', '', h('summary', 'hint', label), detail(text));
  return h('div', { class: 'approval', role: 'group', 'aria-label': 'Approval' },
    h('header', '', icon('shield'), h('strong', { role: 'alert' }, visible(heading))),
    detail(tool.diff), detail(tool.output),
    tool.diff || tool.output ? folded('The whole request', [...rest, input].join('\n').trim()) : [detail(rest.join('\n')), detail(input)],
    h('div', 'row', options.toSorted((a, b) => Number(b === main) - Number(a === main))
      .map((option) => button(option.name, () => answer(option.id), option === main ? 'primary' : ''))));
}
