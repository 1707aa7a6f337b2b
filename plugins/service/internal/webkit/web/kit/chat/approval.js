import { messageOf } from '../api.js';
import { fill, h, visible } from '../dom.js';
import { field, input } from '../fields.js';
import { plural } from '../format.js';
import { icon } from '../icons.js';
import { button, notice } from '../ui.js';

/** @import { Api } from '../api.js' */

const verdicts = [
  ['VERDICT_ONCE', 'Allow once', 'primary'],
  ['VERDICT_CONVERSATION', 'Allow in this conversation', ''],
  ['VERDICT_ALWAYS', 'Always allow', ''],
  ['VERDICT_DENY', 'Deny', 'deny'],
];

/** Empty lines would push the rest out of sight. @param {string} text */
function folded(text) {
  return text.split(/((?:^[ \t]*\n){3,})/m).map((piece, i) =>
    i % 2 === 0 ? visible(piece) : [h('mark', 'control', plural(piece.split('\n').length - 1, 'empty line')), '\n']);
}

/** What a lasting answer allows, such as "run `make` in /srv". @param {string} grant */
export function granted(grant) {
  const [, before, command, after] = /^(run )`([^]*)`( in [^`]*)$/.exec(grant) ?? [];
  return before ? [before, h('code', '', folded(command)), visible(after)] : visible(grant);
}

/** Every character of a text, with the colours of a diff if it is one. @param {string} detail */
export function lines(detail) {
  if (!/^@@ /m.test(detail)) return folded(detail);
  return detail.split(/(?<=\n)/).map((line) => h('span', { '+': 'added', '-': 'removed' }[line[0]], visible(line)));
}

/** @param {Api} api @param {Reef.Approval} approval @param {() => void} answered */
export function approvalCard(api, approval, answered) {
  const code = input({ inputmode: 'numeric', autocomplete: 'one-time-code', class: 'mono' });
  const problem = h('div', 'problem');
  const answer = (/** @type {string} */ verdict) => api.call('Answer', { id: approval.id, verdict, code: code.value.replace(/\s/g, '') })
    .then(answered, (error) => fill(problem, notice('bad', messageOf(error))));
  const expiry = new Date(Number(approval.expires_at) * 1000).toLocaleTimeString(undefined, { timeStyle: 'short' });
  const length = approval.detail.trimEnd().split('\n').length;
  return h('div', { class: 'approval', role: 'group', 'aria-label': 'Approval' },
    h('header', '', icon('shield'), h('strong', { role: 'alert' }, visible(approval.question))),
    approval.detail && h('pre', 'detail', lines(approval.detail)),
    h('p', 'hint', approval.reason && ['Why it asks: ', visible(approval.reason.replace(/\.?$/, '. '))], `Without an answer by ${expiry}, it is denied.`),
    approval.remembers.length > 0 && h('div', '', h('p', 'hint', 'A lasting answer also allows, from then on:'), h('ul', '', approval.remembers.map((grant) => h('li', '', granted(grant))))),
    approval.needs_code && field('One-time code', code),
    problem,
    h('div', 'row', verdicts.map(([verdict, label, style]) => approval.choices.includes(verdict) && button(label, () => answer(verdict), style)),
      length > 1 && h('strong', 'length', `${plural(length, 'line')} above`)));
}
