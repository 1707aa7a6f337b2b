import { call, withQuery } from '../api.js';
import { h } from '../kit/dom.js';
import { searchBox } from '../kit/fields.js';
import { notice, remote } from '../kit/ui.js';

/** Where in a chat a search of them all has led, until its view is there to show it. @type {Map<string, number>} */
export const sought = new Map();

/** @param {Chat.Hit} hit @param {() => unknown} open */
export function hitLine({ kind, parts: [before, match, after] }, open) {
  const who = { user: 'You', thought: 'Reasoning', tool: 'Tool' }[kind] ?? 'Agent';
  return h('button', { type: 'button', class: 'entry hit', onclick: open }, h('span', 'hint', who), h('span', 'grow', before, h('mark', '', match), after));
}

/** A box, and what it finds. @param {string} label @param {string} path @param {(hits: Chat.Hit[], query: string) => Child} show */
export function searcher(label, path, show) {
  let query = '';
  const results = remote(async () => {
    const q = query;
    const { hits, partial } = q ? await call('GET', withQuery(path, { q })) : { hits: [], partial: false };
    return [
      show(hits, q) || (q && h('p', { class: 'hint', role: 'status' }, 'Nothing was found.')),
      partial && notice('', "There may be more: the search reached its limit, or a chat's folder can't be read."),
    ];
  });
  const box = searchBox(label, (text) => {
    query = text;
    return results.reload();
  });
  return [box, results];
}
