import { barChart, meter } from '../kit/chart.js';
import { h } from '../kit/dom.js';
import { select } from '../kit/fields.js';
import { compact, money, plural } from '../kit/format.js';
import { table, titled } from '../kit/table.js';
import { empty, figure, notice, remote, section } from '../kit/ui.js';
import { page } from '../page.js';

const dayLabel = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric', timeZone: 'UTC' });

/** @param {Reef.CostTotal} total */
const tokens = (total) => total.input_tokens + total.output_tokens;

/** @param {App} app */
export default function spend({ api }) {
  const period = select([['7', 'Last 7 days'], ['30', 'Last 30 days'], ['90', 'Last 90 days']], { value: '30', 'aria-label': 'Period', onchange: () => body.reload() });
  const body = remote(async () => {
    const days = Number(period.value);
    const [report, { sessions }] = await Promise.all([api.call('GetCost', { days }), api.call('ListSessions', { limit: 500 })]);
    const sum = (/** @type {(total: Reef.CostTotal) => number} */ of) => report.by_day.reduce((all, total) => all + of(total), 0);
    const [usd, unpriced, input] = [sum((day) => day.usd), sum((day) => day.unpriced_calls), sum((day) => day.input_tokens)];
    const titles = new Map(sessions.map((session) => [session.name, session.title]));
    return [
      unpriced > 0 && notice('warn', `${plural(unpriced, 'call')} had no known price, and so no cost here. Give one in Settings, under Cost.`),
      h('div', 'figures',
        figure('Spent', money(usd), plural(sum((day) => day.calls), 'model call')),
        figure('Tokens', compact(sum(tokens)), input > 0 && `${Math.round((100 * sum((day) => day.cached_input_tokens)) / input)}% of input cached`),
        tightest(report.limits).map(limit)),
      report.by_day.length === 0 ? empty('spend', 'Nothing was spent', 'Each call to a model will be counted here.') : [
        usd > 0 && section('Cost by day', null, h('div', 'card', barChart('Cost by day', daily(report.by_day, days, (day) => day.usd), money))),
        section('By model', null, breakdown('Model', report.by_model, usd)),
        section('Dearest conversations', null, breakdown('Conversation', report.by_session.slice(0, 10), usd, titles)),
        section('Tokens by day', null, h('div', 'card', barChart('Tokens by day', daily(report.by_day, days, tokens), compact))),
      ],
    ];
  });
  return page('Spend', 'What the models have cost, for all agents together.', period, body);
}

/** Of two limits for one period, only the lower matters. @param {Reef.CostLimit[]} limits */
const tightest = (limits) => [...Map.groupBy(limits, ({ period }) => period).values()].map((same) => same.sort((a, b) => a.limit_usd - b.limit_usd)[0]);

/** @param {Reef.CostLimit} limit */
function limit({ key, period, limit_usd: most, spent_usd: spent }) {
  const share = spent / most;
  const element = figure(period === 'day' ? 'Today' : 'This month', [money(spent), h('span', 'hint', ` of ${money(most)}`)]);
  element.append(meter(key, share, (share >= 1 && 'bad') || (share >= 0.8 && 'warn') || ''));
  return Object.assign(element, { title: key });
}

/** Gives every day a point. The host's day may be ahead of the browser's, or behind. @param {Reef.CostTotal[]} totals @param {number} days @param {(total: Reef.CostTotal) => number} of */
function daily(totals, days, of) {
  const day = 86_400_000;
  const values = new Map(totals.map((total) => [Date.parse(total.name), of(total)]));
  const now = new Date();
  const last = Math.max(Date.UTC(now.getFullYear(), now.getMonth(), now.getDate()), ...values.keys());
  const first = Math.min(last - (days - 1) * day, ...values.keys());
  return Array.from({ length: (last - first) / day + 1 }, (_, i) => ({ label: dayLabel.format(first + i * day), value: values.get(first + i * day) ?? 0 }));
}

/** @param {string} kind @param {Reef.CostTotal[]} totals @param {number} usd @param {Map<string, string>} [titles] */
function breakdown(kind, totals, usd, titles) {
  return table(totals, {
    [kind]: (total) => titled(titles?.get(total.name) || total.name),
    Share: (total) => meter(`The share of ${total.name}`, total.usd / usd),
    '#Calls': (total) => total.calls.toLocaleString('en'),
    '#Tokens': (total) => compact(tokens(total)),
    '#Cost': (total) => money(total.usd),
  });
}
