import { h } from './dom.js';

/**
 * A table that becomes a list of cards on a narrow screen.
 * @template Row
 * @param {Row[]} rows
 * @param {Record<string, (row: Row) => Child>} columns By title. A title that starts with "#" is of numbers, and "Actions" isn't shown.
 */
export function table(rows, columns) {
  const all = Object.entries(columns).map(([name, cell]) => ({
    cell,
    title: name.replace(/^#/, ''),
    kind: (name.startsWith('#') && 'number') || (name === 'Actions' && 'controls') || undefined,
  }));
  return h('div', 'card flush', h('table', 'table',
    h('thead', '', h('tr', '', all.map(({ title, kind }) => h('th', { scope: 'col', class: kind }, h('span', '', title))))),
    h('tbody', '', rows.map((row) => h('tr', '', all.map(({ cell, title, kind }) =>
      h('td', { class: kind, 'data-label': title }, h('div', '', cell(row)))))))));
}

/** A cell of two lines. @param {Child} title @param {Child} [note] */
export const titled = (title, note) => [h('div', 'title', title), note && h('div', 'hint', note)];
