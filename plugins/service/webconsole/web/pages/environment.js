import { confirm, formDialog } from '../kit/dialog.js';
import { h } from '../kit/dom.js';
import { field, input, textarea } from '../kit/fields.js';
import { table } from '../kit/table.js';
import { button, empty, iconButton, remote } from '../kit/ui.js';
import { page } from '../page.js';

/** @param {App['api']} api */
const namesOf = async (api) => Object.keys(JSON.parse((await api.call('GetConfig', { key: 'envs' })).json) ?? {}).sort();

/** @param {App} app */
export default function environment({ api }) {
  const body = remote(async (reload) => {
    const names = await namesOf(api);
    const remove = (/** @type {string} */ name) => confirm(`Remove ${name}?`, 'Commands will no longer get it.', 'Remove', () => api.call('UnsetConfig', { key: `envs.${name}` }).then(reload));
    if (names.length === 0) return empty('key', 'No variables yet', 'Add a token here, such as GITHUB_TOKEN, and commands can use it without the model seeing it.');
    return table(names, {
      Name: (name) => h('span', 'mono title', name),
      Value: () => h('span', { class: 'hint', role: 'img', 'aria-label': 'Hidden' }, '••••••••••••'),
      Actions: (name) => [iconButton('edit', `Replace ${name}`, () => edit(api, name, reload)), iconButton('trash', `Remove ${name}`, () => remove(name))],
    });
  });
  return page('Environment', 'Variables for commands and MCP servers. Once saved, a value is never shown again.', button('Add a variable', () => edit(api, '', body.reload), 'primary', 'plus'), body);
}

/** @param {App['api']} api @param {string} existing @param {() => Promise<void>} changed */
function edit(api, existing, changed) {
  const name = input({ class: 'mono', required: true, value: existing, readonly: existing !== '', pattern: '\\s*[A-Za-z_][A-Za-z0-9_]*\\s*', title: 'Letters, digits and _' });
  const value = textarea({ class: 'mono', required: true, rows: 2, spellcheck: 'false', autocomplete: 'off' }); // A key may have several lines.
  formDialog(existing ? 'Replace the value' : 'Add a variable', 'Save', [field('Name', name), field('Value', value)], async () => {
    const chosen = name.value.trim();
    if (!existing && (await namesOf(api)).includes(chosen)) throw new Error(`There is a variable ${chosen} already. Choose another name, or replace its value from the list.`);
    await api.call('SetConfig', { key: `envs.${chosen}`, value: value.value.trim(), secret: true });
    await changed();
  });
}
