import { Api } from '../kit/api.js';
import { confirm, formDialog } from '../kit/dialog.js';
import { h } from '../kit/dom.js';
import { field, input, toggle } from '../kit/fields.js';
import { capital } from '../kit/format.js';
import { badge, button, facts, iconButton, remote } from '../kit/ui.js';
import { page } from '../page.js';

/** Profiles are tables of the whole home's config. */
const home = new Api('default');

/** @param {App} app */
export default function agents(app) {
  return page('Agents', 'Each has its own workspace, conversations, memory, channels and schedule.', button('New agent', () => add(app), 'primary', 'plus'),
    remote(async () => h('div', 'cards wide', (await app.api.call('ListAgents')).agents.map((agent) => card(app, agent)))));
}

/** @param {App} app @param {Reef.AgentInfo} agent */
function card(app, agent) {
  const { id, enabled, active } = agent;
  const name = agent.name || capital(id);
  const remove = () => confirm(`Remove ${name}?`, 'Its settings are removed. Its files stay, and adding the same id again brings them back.', 'Remove',
    () => home.call('RemoveAgent', { id }).then(() => app.restart()));
  return h('article', 'card item',
    h('header', '', h('span', 'tile', [...name][0]), h('div', 'grow', h('h2', 'clip', name), h('div', 'hint mono', id)), active && badge('Active', 'good'), !enabled && badge('Disabled')),
    agent.description && h('p', '', agent.description),
    facts({ Model: agent.model || 'Automatic', Channels: agent.channels.join(', ') || 'None', Workspace: agent.workspace }),
    h('footer', 'row',
      id === app.api.agent ? h('span', 'hint', 'The console shows this one') : enabled && button('Switch to it', () => app.restart(id), 'small'),
      h('span', 'grow'),
      enabled && !active && button('Make active', () => home.call('SetConfig', { key: 'active_agent', value: id }).then(() => app.restart(app.api.agent)), 'plain small'),
      id !== 'default' && [iconButton('edit', `Edit ${name}`, () => edit(app, agent), 'plain small'), iconButton('trash', `Remove ${name}`, remove, 'plain small')]));
}

/** @param {App} app */
function add(app) {
  const [id, name, description, workspace] = [input({ required: true, pattern: '[a-z0-9_\\-]{1,64}' }), input(), input(), input()];
  formDialog('New agent', 'Create', [
    field('Id', id, 'Small letters, digits, - and _, such as work.'), field('Name', name), field('Description', description),
    field('Workspace', workspace, "A folder of its own. Leave it empty for one in Reef's home."),
  ], async () => {
    await home.call('AddAgent', { id: id.value, name: name.value, description: description.value, workspace: workspace.value.trim() });
    await app.restart();
  });
}

/** @param {App} app @param {Reef.AgentInfo} agent */
function edit(app, agent) {
  const [name, description, enabled] = [input({ value: agent.name }), input({ value: agent.description }), toggle({ checked: agent.enabled })];
  formDialog(`Edit ${agent.id}`, 'Save', [
    field('Name', name), field('Description', description), field('Enabled', enabled, "A disabled agent takes no turns, and its channels and jobs don't run."),
  ], async () => {
    const values = Object.entries({ name: name.value, description: description.value, enabled: enabled.checked });
    const changes = values.filter(([key, value]) => value !== Reflect.get(agent, key)).map(([key, value]) => ({ key: ['profiles', agent.id, key], json: JSON.stringify(value) }));
    await home.call('ChangeConfig', { changes });
    await app.restart();
  });
}
