import { confirm, dialog, formDialog } from '../kit/dialog.js';
import { fill, h, sentence, visible } from '../kit/dom.js';
import { searchBox, select } from '../kit/fields.js';
import { capital, plural } from '../kit/format.js';
import { table, titled } from '../kit/table.js';
import { badge, button, command, empty, facts, notice, remote, section, status } from '../kit/ui.js';
import { matches, opener, page } from '../page.js';
import { tableForm } from '../settings/form.js';

/** Without these, the console couldn't enable them again. */
const vital = ['webconsole', 'restapi'];

/** @param {App} app */
export default function plugins({ api }) {
  let search = '';
  const kind = select([['', 'All kinds'], ...['provider', 'channel', 'memory', 'skill', 'board', 'service'].map((one) => /** @type {[string, string]} */ ([one, capital(one)]))],
    { 'aria-label': 'Kind', onchange: () => body.reload() });
  const body = remote(async (reload) => {
    const found = (await api.call('ListPlugins')).plugins.filter((one) => [one.kind, ''].includes(kind.value) && matches(search, one.name, one.description, ...one.tools.map((tool) => tool.name)));
    const groups = Object.groupBy(found, (one) => (one.source === 'bundled' ? 'bundled' : 'installed'));
    const list = (/** @type {Reef.PluginInfo[]} */ some) => table(some, {
      Plugin: (one) => titled(opener(one.name, () => details(api, one, reload)), one.description),
      Kind: (one) => capital(one.kind),
      Permissions: (one) => h('span', 'whole', one.permissions.length > 0 ? plural(one.permissions.length, 'permission') : 'None'),
      Status: (one) => status(one.status),
    });
    if (found.length === 0) return empty('search', 'No such plugin', 'Try other words, or another kind.');
    return [groups.installed && section('Installed', null, list(groups.installed)), groups.bundled && section('Bundled', null, list(groups.bundled))];
  });
  const install = () => dialog('Install a plugin', [
    h('p', '', "Plugins are installed at a terminal on Reef's machine, which shows what each asks for before it gets it."),
    command('host plugins search WORDS'), command('host plugins install NAME')]);
  return page('Plugins', 'Each runs in a process of its own, and can do only what it was granted.', button('Install', install, '', 'plus'),
    h('div', 'filters', searchBox('Search plugins and tools', (words) => {
      search = words;
      body.reload();
    }), kind), body);
}

/** @param {Reef.PluginInfo} plugin */
function permissions(plugin) {
  if (plugin.permissions.length === 0) return h('p', 'hint', 'It asks for nothing: no files, no network and no commands.');
  return h('ul', 'points', plugin.permissions.map((permission) => h('li', '', visible(capital(permission)))));
}

/** @param {App['api']} api @param {Reef.PluginInfo} plugin @param {() => Promise<void>} changed */
function details(api, plugin, changed) {
  const { name } = plugin;
  async function manage(/** @type {string} */ action, more = {}) {
    await api.call('ManagePlugin', { name, action, ...more });
    element.close();
    await changed();
  }
  // Running unconfined, or taking over another source's name, is refused with the command that allows it.
  const approve = () => formDialog(`Approve ${name}?`, 'Approve', [h('p', '', 'It will be able to:'), permissions(plugin)], () => manage('approve', { permissions: plugin.permissions }));
  const log = h('div', 'stack');
  const showLog = () => fill(log, remote(async () => h('pre', { class: 'output', tabindex: 0 }, (await api.call('GetPluginLog', { name, lines: 200 })).lines.join('\n') || 'It has logged nothing.')));
  const usable = ['ready', 'running'].includes(plugin.status);
  const element = dialog(name, [
    plugin.description && h('p', '', plugin.description),
    plugin.reason && notice(plugin.status === 'broken' ? 'bad' : 'warn', sentence(capital(plugin.reason))),
    facts({ Status: status(plugin.status), Version: plugin.version, Runtime: plugin.runtime, Source: plugin.source, 'Signed by': plugin.signer, Confinement: plugin.confinement }),
    h('div', 'row',
      plugin.status === 'unapproved' && button('Approve', approve, 'primary small'),
      plugin.status === 'disabled' && button('Enable', () => manage('enable'), 'primary small'),
      usable && !vital.includes(name) && button('Disable', () => manage('disable'), 'small'),
      !['bundled', 'folder'].includes(plugin.source) && button('Remove', () => confirm(`Remove ${name}?`, 'Its files and its grants are removed.', 'Remove', () => manage('remove')), 'small'),
      button('Show its log', showLog, 'small')),
    log,
    section('Permissions', null, permissions(plugin)),
    plugin.config_table && usable && section('Settings', null, tableForm(api, plugin.config_table)),
    plugin.tools.length > 0 && section('Tools', null, table(plugin.tools, {
      Tool: (tool) => titled(tool.name, tool.description),
      Effect: (tool) => badge(capital(tool.effect), tool.effect === 'reads' ? '' : 'warn'),
    })),
  ], 'wide');
}
