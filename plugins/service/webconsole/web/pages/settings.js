import { fill, h } from '../kit/dom.js';
import { searchBox, select } from '../kit/fields.js';
import { remote } from '../kit/ui.js';
import { matches, page } from '../page.js';
import { href } from '../router.js';
import { leavesOf, loadConfig, SettingsForm } from '../settings/form.js';
import { labelOf } from '../settings/values.js';

/** @param {App} app */
export default function settings({ api, argument }) {
  return page('Settings', 'Everything in config.toml. Saving keeps your comments, and asks before it removes anything else.', null, remote(async () => {
    const config = await loadConfig(api);
    const leaves = leavesOf(config.schema).filter(({ path }) => path[0] !== 'profiles'); // Each agent's are shown as its own.
    const sections = Map.groupBy(leaves, ({ path }) => (path.length > 1 ? path[0] : 'general'));
    const names = [...new Set(['general', ...[...sections.keys()].sort((a, b) => labelOf(a).localeCompare(labelOf(b)))])];
    const form = new SettingsForm(api, config);
    const tabs = h('nav', { class: 'tabs', 'aria-label': 'Sections' });
    const chooser = select(names.map((name) => [name, labelOf(name)]), { class: 'narrow', 'aria-label': 'Section', onchange: () => open(chooser.value) });
    const search = searchBox('Search all settings', (words) => {
      if (!words) return open(chooser.value);
      drawTabs('');
      return form.show(leaves.filter(({ key, path, schema }) => matches(words, key, ...path.map(labelOf), schema.description)), 0);
    });

    /** @param {string} current */
    function drawTabs(current) {
      fill(tabs, names.map((name) => h('button', { type: 'button', 'aria-current': name === current && 'true', onclick: () => open(name) }, labelOf(name))));
    }

    /** @param {string} name */
    function open(name) {
      chooser.value = name;
      search.querySelectorAll('input')[0].value = '';
      history.replaceState(null, '', href('settings', name));
      drawTabs(name);
      form.show(sections.get(name) ?? [], 1);
    }

    open(sections.has(argument) ? argument : 'general');
    return h('div', 'split', tabs, h('div', 'stack', chooser, h('div', 'row', search), form.element));
  }));
}
