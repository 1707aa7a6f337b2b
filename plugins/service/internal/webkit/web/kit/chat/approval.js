import { messageOf } from '../api.js';
import { fill, h, visible } from '../dom.js';
import { field, input } from '../fields.js';
import { icon } from '../icons.js';
import { button, notice } from '../ui.js';

/** @import { Api } from '../api.js' */

const verdicts = [
  ['VERDICT_ONCE', 'Allow once', 'primary'],
  ['VERDICT_CONVERSATION', 'Allow in this conversation', ''],
  ['VERDICT_ALWAYS', 'Always allow', ''],
  ['VERDICT_DENY', 'Deny', ''],
];

/** Every character of a text, with the colours of a diff if it is one. @param {string} detail */
export function lines(detail) {
  if (!/^@@ /m.test(detail)) return visible(detail);
  return detail.split(/(?<=\n)/).map((line) => h('span', { '+': 'added', '-': 'removed' }[line[0]], visible(line)));
}

/** @param {Api} api @param {Reef.Approval} approval @param {() => void} answered */
export function approvalCard(api, approval, answered) {
  const code = input({ inputmode: 'numeric', autocomplete: 'one-time-code', class: 'mono' });
  const problem = h('div', 'problem');
  const answer = (/** @type {string} */ verdict) => api.call('Answer', { id: approval.id, verdict, code: code.value.replace(/\s/g, '') })
    .then(answered, (error) => fill(problem, notice('bad', messageOf(error))));
  const expiry = new Date(Number(approval.expires_at) * 1000).toLocaleTimeString(undefined, { timeStyle: 'short' });
  return h('div', { class: 'approval', role: 'group', 'aria-label': 'Approval' },
    h('header', '', icon('shield'), h('strong', { role: 'alert' }, visible(approval.question))),
    approval.detail && h('pre', 'detail', lines(approval.detail)),
    h('p', 'hint', approval.reason && ['Why it asks: ', visible(approval.reason.replace(/\.?$/, '. '))], `Without an answer by ${expiry}, it is denied.`),
    approval.remembers.length > 0 && h('p', 'hint', 'A lasting answer covers: ', visible(approval.remembers.join('; '))),
    approval.needs_code && field('One-time code', code),
    problem,
    h('div', 'row', verdicts.map(([verdict, label, style]) => approval.choices.includes(verdict) && button(label, () => answer(verdict), style))));
}
