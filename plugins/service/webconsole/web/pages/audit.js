import { dialog } from '../kit/dialog.js';
import { h, sentence, visible } from '../kit/dom.js';
import { searchBox, select } from '../kit/fields.js';
import { exactly, when } from '../kit/format.js';
import { table, titled } from '../kit/table.js';
import { button, empty, facts, remote, status } from '../kit/ui.js';
import { matches, opener, page } from '../page.js';

const pageSize = 100;

/** A search looks through this many of the newest. */
const searched = 5000;

/** Each call of the model is allowed by the budget. @param {Reef.Decision} one */
const isRoutine = (one) => one.tool === '(model)' && one.verdict === 'allow';

/** @param {App} app */
export default function audit({ api }) {
  let [search, limit] = ['', pageSize];
  const verdict = select([['', 'Without routine'], ['allow', 'Allowed'], ['ask', 'Asked'], ['deny', 'Denied']], { 'aria-label': 'Verdict', onchange: () => body.reload() });
  const body = remote(async (reload) => {
    const { decisions } = await api.call('ListAudit', { verdict: verdict.value, limit: search ? searched : limit + 1 });
    const found = decisions.reverse().filter((one) => (search ? matches(search, one.tool, one.subject, one.who, one.session, one.rule) : verdict.value || !isRoutine(one)));
    const further = (search ? found : decisions).length > limit;
    const reach = search && decisions.length === searched && h('p', 'hint', sentence(`The newest ${searched} were searched. \`host audit\` goes further back.`));
    if (found.length === 0 && !further) return [empty('audit', 'No decisions', search || verdict.value ? 'None matches that.' : 'Each use of a tool will be recorded here.'), reach];
    const more = () => {
      limit += pageSize;
      return reload();
    };
    return [table(found.slice(0, limit), {
      Action: (one) => titled(opener(one.tool, () => details(one)), one.subject && h('div', 'mono excerpt', visible(one.subject.slice(0, 300)))),
      Verdict: (one) => status(one.verdict),
      Rule: (one) => h('span', 'hint', one.rule),
      Who: (one) => one.who,
      When: (one) => when(one.time),
    }), further && button('Show more', more), reach];
  });
  return page('Audit log', "The policy's decisions, newest first.", button('Refresh', body.reload, '', 'refresh'),
    h('div', 'filters', searchBox('Search tools, commands and people', (words) => {
      search = words;
      body.reload();
    }), verdict), body);
}

/** @param {Reef.Decision} one */
function details(one) {
  dialog(one.tool, [
    one.subject && h('pre', { class: 'output', tabindex: 0 }, visible(one.subject)),
    facts({ Verdict: status(one.verdict), Rule: one.rule, Reason: one.reason && sentence(one.reason), Who: one.who, Conversation: one.session, Time: exactly(one.time) }),
  ]);
}
