import { call, withQuery } from '../api.js';
import { barChart } from '../kit/chart.js';
import { h } from '../kit/dom.js';
import { select } from '../kit/fields.js';
import { capital, compact, money, plural, when } from '../kit/format.js';
import { icon } from '../kit/icons.js';
import { table, titled } from '../kit/table.js';
import { badge, button, empty, figure, remote, section } from '../kit/ui.js';
import { page } from '../page.js';

/** How the steps of each period are named. @type {Record<string, Intl.DateTimeFormatOptions>} */
const steps = {
  window: { weekday: 'short', hour: 'numeric', minute: '2-digit' },
  day: { hour: 'numeric' },
  week: { weekday: 'short', day: 'numeric' },
  month: { month: 'short', day: 'numeric' },
  year: { month: 'short', year: 'numeric' },
};

/** @param {number | null} value @param {(value: number) => string} format */
const reported = (value, format) => (value === null ? h('span', 'hint', 'Not reported') : format(value));

/** Says so if only some turns are in a sum. @param {number} reports @param {number} turns */
const share = (reports, turns) => reports > 0 && reports < turns && `from ${reports} of ${plural(turns, 'turn')}`;

/** @param {Context} context */
export default function usage({ user }) {
  /** @type {Map<string, Chat.Total>} */
  const filters = new Map();
  const reload = () => body.reload();
  const period = select([['window', 'Rolling window'], ['day', 'Today'], ['week', 'Last 7 days'], ['month', 'Last 30 days'], ['year', 'Last 12 months']],
    { value: 'week', 'aria-label': 'Period', onchange: reload });
  const scope = select([['self', 'Mine'], ['everyone', "Everyone's"]], { 'aria-label': 'Whose', onchange: reload });

  /** @param {string} facet @param {Chat.Total[]} totals */
  const breakdown = (facet, totals) => section(`By ${facet}`, null, table(totals, {
    [capital(facet)]: (total) => h('button', { type: 'button', class: 'link title', onclick: () => filters.set(facet, total) && reload() }, total.name || 'Not reported'),
    '#Turns': (total) => total.turns.toLocaleString('en'),
    '#Tokens': (total) => [reported(total.tokens, compact), h('div', 'hint', share(total.counted, total.turns))],
    '#Cost': (total) => [reported(total.usd, money), h('div', 'hint', share(total.priced, total.turns))],
  }));

  const body = remote(async () => {
    const query = {
      period: period.value, scope: scope.value, zone: Intl.DateTimeFormat().resolvedOptions().timeZone,
      ...Object.fromEntries([...filters].map(([facet, { key }]) => [facet, key])),
    };
    /** @type {Chat.Dashboard} */
    const report = await call('GET', withQuery('/api/usage/dashboard', query));
    const { total, by } = report;
    const exports = ['csv', 'json'].map((format) =>
      h('a', { class: 'button small', href: withQuery('/api/usage/export', { ...query, format }), download: true }, icon('download'), format.toUpperCase()));
    period.options[0].text = `Last ${plural(report.window_hours, 'hour')}`;
    return [
      h('div', 'row', [...filters].map(([facet, { name }]) => button(`${capital(facet)}: ${name || 'not reported'}`, () => filters.delete(facet) && reload(), 'small', 'close'))),
      total.turns === 0 ? empty('spend', 'No turns in this time', 'Each message of a chat is counted here.') : [
        h('div', 'figures',
          figure('Turns', total.turns.toLocaleString('en'), plural(total.tool_calls, 'tool call')),
          figure('Tokens', reported(total.tokens, compact), share(total.counted, total.turns)),
          figure('Cost', reported(total.usd, money), share(total.priced, total.turns))),
        charts(report, new Intl.DateTimeFormat(undefined, steps[query.period])),
        [...(query.scope === 'everyone' ? ['user'] : []), 'runtime', 'model', 'project'].map((facet) => breakdown(facet, by[facet] ?? [])),
        section('Latest turns', exports, latest(report)),
      ],
    ];
  });
  return page('Usage', "What chats have taken, as their runtimes report it. Terminals aren't counted.", [user.installer && scope, period], body);
}

/** @param {Chat.Dashboard} report @param {Intl.DateTimeFormat} labels */
function charts({ total, trend }, labels) {
  /** @param {string} title @param {'turns' | 'tokens' | 'usd'} measure @param {(value: number) => string} format */
  const chart = (title, measure, format) => section(title, null, h('div', 'card',
    barChart(title, trend.map((step) => ({ label: labels.format(new Date(step.key)), value: step[measure] ?? 0 })), format)));
  return [total.tokens === null ? chart('Turns', 'turns', compact) : chart('Reported tokens', 'tokens', compact), Boolean(total.usd) && chart('Reported cost', 'usd', money)];
}

/** @param {Chat.Dashboard} report */
function latest({ latest: turns, by }) {
  const names = new Map(by.runtime?.map(({ key, name }) => [key, name]));
  return table(turns, {
    Project: (turn) => titled(turn.project, [when(turn.started_at), ` · ${turn.user}`]),
    Runtime: (turn) => titled(names.get(turn.runtime) ?? turn.runtime, turn.model),
    Outcome: ({ outcome }) => badge(capital(outcome), /** @type {const} */ ({ completed: 'good', error: 'bad', running: 'info' })[outcome]),
    '#Tokens': (turn) => reported(turn.tokens, compact),
    '#Cost': (turn) => reported(turn.usd, money),
  });
}
