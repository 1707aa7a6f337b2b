import { lines } from '../kit/chat/approval.js';
import { argumentsOf, ToolCard } from '../kit/chat/messages.js';
import { h, visible } from '../kit/dom.js';
import { capital } from '../kit/format.js';
import { icon } from '../kit/icons.js';
import { button } from '../kit/ui.js';

/** A change that was made stands unfolded, unless it is longer than this. */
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
  return Object.assign(card.element, { open: status === 'completed' && diff.length < shortDiff });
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

/** Shows all that the runtime has said of the call. @param {Chat.Question} question @param {(option: string) => Promise<unknown>} answer */
export function questionCard({ tool, options }, answer) {
  const [heading, ...rest] = (tool.title || 'The agent asks for permission').split('\n');
  const given = argumentsOf(tool.input ?? '');
  const whole = [...rest, ...given.map(([name, value]) => `${name}: ${value}`)].join('\n');
  // It is folded only where what stands open says the same.
  const repeats = tool.diff || (tool.output && given.every(([, value]) => `${heading}\n${tool.output}`.includes(value)));
  const main = options.find((option) => option.kind === 'allow_once');
  const detail = (/** @type {string | undefined} */ text) => text && h('pre', { class: 'detail', tabindex: 0 }, lines(text));
  return h('div', { class: 'approval', role: 'group', 'aria-label': 'Approval' },
    h('header', '', icon('shield'), h('strong', { role: 'alert' }, visible(heading))),
    detail(tool.diff), detail(tool.output),
    repeats && whole ? h('details', '', h('summary', 'hint', 'The whole request'), detail(whole)) : detail(whole),
    h('div', 'row', options.toSorted((a, b) => Number(b === main) - Number(a === main))
      .map((option) => button(option.name, () => answer(option.id), option === main ? 'primary' : ''))));
}
