import { confirm, formDialog } from '../kit/dialog.js';
import { add, h } from '../kit/dom.js';
import { field, input, searchBox, select, textarea } from '../kit/fields.js';
import { capital, when } from '../kit/format.js';
import { badge, button, empty, iconButton, notice, remote } from '../kit/ui.js';
import { page } from '../page.js';

const pageSize = 50;

/** @param {App} app */
export default function memory({ api }) {
  const query = { scope: '', category: '', search: '' };
  const list = remote((reload) => records(api, query, reload));
  const narrow = (/** @type {Partial<typeof query>} */ change) => {
    Object.assign(query, change);
    list.reload();
  };
  const body = remote(async () => {
    const { counts, backend, embedding_model: model } = await api.call('GetMemoryStats');
    const choices = (/** @type {'scope' | 'category'} */ by) => [...new Set(counts.map((count) => count[by]))].filter((name) => name && name !== 'owner');
    const scopes = choices('scope');
    // It opens on what was saved on purpose, and not on the many messages that are kept too.
    const category = select([['', 'All categories'], ...choices('category')], {
      'aria-label': 'Category', value: counts.some((count) => count.category === 'core') ? 'core' : '', onchange: () => narrow({ category: category.value }),
    });
    const widen = (/** @type {Partial<typeof query>} */ change) => narrow({ ...change, category: (category.value = '') });
    if (category.value) narrow({ category: category.value });
    return [
      h('div', 'filters', searchBox('Search memories', (search) => (query.search ? narrow : widen)({ search })),
        scopes.length > 0 && select([['', 'Yours'], ...scopes], { 'aria-label': 'Whose', onchange: ({ target }) => widen({ scope: target.value }) }),
        category),
      list,
      h('p', 'hint', `Kept in ${backend}, and searched by ${model ? `meaning (${model}) and keyword` : 'keyword'}.`),
    ];
  });
  return page('Memory', 'What your agent remembers from one conversation to the next.',
    button('Add a memory', () => edit(api, { scope: query.scope, category: 'core' }, list.reload), 'primary', 'plus'), body);
}

/** @param {App['api']} api @param {{scope: string, category: string, search: string}} query @param {() => Promise<void>} changed */
async function records(api, { scope, category, search }, changed) {
  const read = (/** @type {number} */ offset) => api.call('ListMemories', { scope, category, offset, limit: pageSize });
  const first = await (search ? api.call('SearchMemories', { scope, text: search, limit: pageSize }) : read(0));
  const found = first.records.filter((record) => [record.category, ''].includes(category));
  const notes = first.notes.map((text) => notice('', text));
  if (found.length === 0) {
    return [notes, search ? empty('search', 'Nothing matches', 'Try other words.') : empty('memory', 'Nothing is remembered yet', 'Say "remember that…" in a chat, or add a memory here.')];
  }
  const entries = h('div', 'card flush', found.map((record) => entry(api, record, changed)));
  const more = button('Show more', async () => {
    const next = (await read(entries.childElementCount)).records;
    add(entries, next.map((record) => entry(api, record, changed)));
    more.hidden = next.length < pageSize;
  });
  more.hidden = search !== '' || found.length < pageSize;
  return [notes, entries, more];
}

/** @param {App['api']} api @param {Reef.MemoryRecord} record @param {() => Promise<void>} changed */
function entry(api, record, changed) {
  const { scope, key } = record;
  const forget = () => confirm('Forget this?', record.content.slice(0, 300), 'Forget', () => api.call('DeleteMemory', { scope, key }).then(changed));
  return h('article', 'record',
    h('div', 'grow', h('p', { dir: 'auto' }, record.content), h('div', 'row hint', badge(capital(record.category), record.category === 'core' ? 'info' : ''), h('span', 'mono clip', key), when(record.updated_at))),
    iconButton('edit', `Edit ${key}`, () => edit(api, record, changed)), iconButton('trash', `Forget ${key}`, forget));
}

/** @param {App['api']} api @param {Partial<Reef.MemoryRecord>} record @param {() => Promise<void>} changed */
function edit(api, record, changed) {
  const content = textarea({ required: true, rows: 5, value: record.content });
  const [key, category] = [input({ required: true, readonly: Boolean(record.key), value: record.key, placeholder: 'home_town', class: 'mono' }), input({ required: true, value: record.category })];
  formDialog(record.key ? 'Edit the memory' : 'Add a memory', 'Save', [field('What to remember', content), h('div', 'pair', field('Key', key), field('Category', category))], async () => {
    const name = { scope: record.scope, key: key.value.trim() };
    if (!record.key && (await exists(api, name))) throw new Error('Another memory has that key. Choose a new one, or edit that memory.');
    await api.call('ImportMemories', { records: [{ ...name, content: content.value, category: category.value.trim(), conversation: record.conversation }] });
    await changed();
  });
}

/** @param {App['api']} api @param {Partial<Reef.MemoryKey>} name */
async function exists(api, { scope, key }) {
  return (await api.call('ListMemories', { scope, key_prefix: key })).records.some((record) => record.key === key);
}
