import { dialog } from '../kit/dialog.js';
import { h } from '../kit/dom.js';
import { searchBox, select } from '../kit/fields.js';
import { compact, duration, exactly, when } from '../kit/format.js';
import { table, titled } from '../kit/table.js';
import { button, empty, facts, notice, remote, status } from '../kit/ui.js';
import { opener, page } from '../page.js';

const [pageSize, mostSpans] = [100, 2000];

/** @type {Record<string, string>} */
const events = { turn: 'Turn', llm_response: 'Model call', tool_call_result: 'Tool call', channel_message_inbound: 'Message in', channel_message_outbound: 'Message out' };

/** @param {Reef.Span} span */
const titleOf = (span) => [events[span.event] ?? span.event, span.name].filter(Boolean).join(' · ');

/** @param {App} app */
export default function traces({ api }) {
  let [contains, limit] = ['', pageSize];
  const event = select([['', 'All events'], ...Object.entries(events)], { 'aria-label': 'Event', onchange: () => body.reload() });
  const body = remote(async (reload) => {
    const key = 'observability.runtime_trace_mode';
    if (JSON.parse((await api.call('GetConfig', { key })).json) === 'none') {
      return empty('traces', 'Tracing is off', "Turned on, it keeps the latest turns, model calls and tool calls, with their text, in a private file on Reef's machine.",
        button('Turn it on', () => api.call('SetConfig', { key, value: 'rolling' }).then(reload), 'primary'));
    }
    const { spans } = await api.call('ListTraces', { contains, event: event.value, limit });
    if (spans.length === 0) return empty('traces', 'No events', contains || event.value ? 'None matches that.' : 'The next turn will be here.');
    const more = () => {
      limit += pageSize;
      return reload();
    };
    return [table(spans.reverse(), {
      Event: (span) => titled(opener(titleOf(span), () => details(api, span)), h('div', 'excerpt', (span.error || span.input || span.output).slice(0, 300))),
      Result: (span) => status(span.error ? 'error' : 'ok'),
      '#Tokens': ({ usage }) => usage && compact(usage.input_tokens + usage.output_tokens),
      '#Took': (span) => duration(span.duration_ms),
      When: (span) => when(span.began_at / 1e6),
    }), spans.length === limit && limit < mostSpans && button('Show more', more)];
  });
  return page('Traces', 'What happened in each turn, and how long it took.', button('Refresh', body.reload, '', 'refresh'),
    h('div', 'filters', searchBox('Search traces', (words) => {
      contains = words;
      body.reload();
    }), event), body);
}

/** Shows a span among the others of its turn, on one time line. @param {App['api']} api @param {Reef.Span} chosen */
function details(api, chosen) {
  dialog('Trace', [
    facts({ Began: exactly(chosen.began_at / 1e6), Conversation: chosen.conversation, Source: chosen.source, Id: h('span', 'mono', chosen.trace_id) }),
    remote(async () => {
      const { spans } = await api.call('ListTraces', { id: chosen.trace_id || chosen.id, limit: mostSpans });
      spans.sort((a, b) => a.began_at - b.began_at);
      const start = spans[0]?.began_at ?? 0;
      const length = Math.max(1, ...spans.map((span) => span.began_at + 1000 * span.duration_ms - start));
      return h('div', 'messages', spans.map((span) => {
        const bar = h('i', span.error && 'bad');
        bar.style.marginLeft = `${(100 * (span.began_at - start)) / length}%`;
        bar.style.width = `${(100_000 * span.duration_ms) / length}%`;
        return h('details', { class: 'step', open: span.id === chosen.id },
          h('summary', '', h('strong', 'clip grow', titleOf(span)), h('span', 'span', bar), h('span', 'hint took', duration(span.duration_ms))),
          h('div', 'inside', span.error && notice('bad', span.error),
            Object.entries({ input: span.input, output: span.output }).map(([name, text]) => text && [h('div', 'hint', name), h('pre', { tabindex: 0 }, text)])));
      }));
    }),
  ], 'wide');
}
