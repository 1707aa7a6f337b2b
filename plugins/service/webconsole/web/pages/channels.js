import { messageOf, request } from '../kit/api.js';
import { confirm, dialog, formDialog } from '../kit/dialog.js';
import { fill, h, sentence } from '../kit/dom.js';
import { field, input, secretInput, select, toggle } from '../kit/fields.js';
import { exactly } from '../kit/format.js';
import { poll } from '../kit/timing.js';
import { button, command, facts, iconButton, notice, remote, section, status } from '../kit/ui.js';
import { page } from '../page.js';
import { tableForm } from '../settings/form.js';
import { labelOf } from '../settings/values.js';

/** @param {App} app */
export default function channels({ api, signal }) {
  let shown = '';
  const body = remote(async (reload) => {
    const { channels: all } = await api.call('ListChannels');
    shown = JSON.stringify(all);
    const { connected, others } = Object.groupBy(all, (channel) => (channel.status === 'not set up' ? 'others' : 'connected'));
    return [
      connected && h('div', 'cards wide', connected.map((channel) => card(api, channel, reload))),
      others && section('Add a channel', null, h('div', 'cards', others.filter(({ name }) => name !== 'console').map((channel) => h('button', { type: 'button', class: 'card choice', onclick: () => setUp(api, channel, reload) },
        h('span', 'grow', h('span', 'title', labelOf(channel.name)), h('span', 'hint', channel.description)))))),
      all.length === 0 && notice('', 'No channel plugin is enabled. Enable one under Plugins.'),
    ];
  });
  // A channel takes a moment to connect, and a sender to pair.
  poll(async () => {
    const now = shown && (await api.call('ListChannels').catch(() => undefined)); // The banner says why.
    if (now && JSON.stringify(now.channels) !== shown) await body.reload();
  }, 3000, signal);
  return page('Channels', 'The chat apps in which your agent answers. It answers only those whom you allow.', null, body);
}

/** @param {App['api']} api @param {Reef.ChannelInfo} channel @param {() => Promise<void>} changed */
function card(api, channel, changed) {
  const { name } = channel;
  const title = labelOf(channel.name);
  const test = () => dialog(`Testing ${title}`, remote(async () =>
    (await api.call('DiagnoseChannels', { name })).findings.map(({ severity, message }) => notice(severity === 'ok' ? 'good' : severity === 'error' ? 'bad' : 'warn', message))));
  const remove = () => confirm(`Remove ${title}?`, 'Its settings and credentials are removed. Its conversations stay.', 'Remove', () => api.call('RemoveChannel', { name }).then(changed));
  return h('article', 'card item',
    h('header', '', h('h2', 'grow', title), status(channel.status)),
    channel.error && notice('bad', channel.error),
    facts({ Allowed: channel.allowed.join(', ') || 'Nobody yet', You: channel.owners.join(', ') || 'Not linked' }),
    h('footer', 'row',
      button('Settings', () => dialog(title, tableForm(api, channel.config_table, changed), 'wide'), 'small'),
      button('Add a person', () => admit(api, channel, changed), 'small'),
      channel.links && button('Link account', () => link(api, channel), 'small'),
      button('Test', test, 'small'),
      h('span', 'grow'),
      iconButton('trash', `Remove ${title}`, remove, 'plain small')));
}

/** Asks for what the channel can't do without. @param {App['api']} api @param {Reef.ChannelInfo} channel @param {() => Promise<void>} changed */
function setUp(api, channel, changed) {
  const { name, settings, description } = channel;
  const asked = settings.filter((setting) => setting.asked).map((setting) => {
    const { value, choices, secret } = setting;
    return { ...setting, control: choices.length > 0 ? select(choices, { value }) : (secret ? secretInput : input)({ value }) };
  });
  formDialog(`Connect ${labelOf(channel.name)}`, 'Connect', [h('p', 'hint', description), asked.map((one) => field(labelOf(one.key), one.control, one.description))], async () => {
    const values = Object.fromEntries(asked.filter(({ control, value }) => control.value.trim() !== value).map(({ key, control }) => [key, control.value.trim()]));
    await api.call('ConfigureChannel', { name, values });
    await changed();
  });
}

/** @param {App['api']} api @param {Reef.ChannelInfo} channel @param {() => Promise<void>} changed */
function admit(api, channel, changed) {
  const { name, owners } = channel;
  const [sender, owner] = [input(), toggle({ checked: owners.length === 0 })];
  formDialog(`Add a person on ${labelOf(channel.name)}`, 'Add', [
    field('Their id', sender, "Leave it empty to get a code that they send to the bot, if you don't know it."),
    field('This is me', owner, 'As the owner, they get your memory and can approve commands.'),
  ], async () => {
    const who = { channel: name, sender: sender.value.trim(), owner: owner.checked };
    if (who.sender) return api.call('AllowSender', who).then(changed);
    const code = await api.call('PairChannel', who);
    return dialog('Send this to the bot', [command(code.command), h('p', 'hint', `Whoever sends it first is let in. It works until ${exactly(code.expires_at)}.`)]);
  });
}

/** @param {App['api']} api @param {Reef.ChannelInfo} channel */
async function link(api, channel) {
  const [step, leave] = [h('div', { class: 'stack', role: 'status' }, 'Starting…'), new AbortController()];
  dialog(`Link ${labelOf(channel.name)}`, step).addEventListener('close', () => leave.abort());
  try {
    for await (const { text, qr } of await api.stream('LinkChannel', { name: channel.name }, leave.signal)) {
      const src = qr && URL.createObjectURL(await (await request('qr', { method: 'POST', body: qr })).blob());
      fill(step, h('p', '', sentence(text)), src && h('img', { src, class: 'qr', alt: 'A QR code to scan', onload: () => URL.revokeObjectURL(src) }));
    }
    fill(step, notice('good', 'The account is linked.'));
  } catch (error) {
    fill(step, notice('bad', messageOf(error)));
  }
}
