import { codeOf } from '../kit/api.js';
import { granted } from '../kit/chat/approval.js';
import { confirm, dialog, formDialog } from '../kit/dialog.js';
import { fill, h } from '../kit/dom.js';
import { field, input, select } from '../kit/fields.js';
import { when } from '../kit/format.js';
import { icon } from '../kit/icons.js';
import { client } from '../kit/signin.js';
import { table, titled } from '../kit/table.js';
import { badge, button, command, remote, section } from '../kit/ui.js';
import { page } from '../page.js';

/** @param {App} app */
export default function safety(app) {
  const stop = h('div', 'stack');
  app.pulse.watch(() => fill(stop, emergencyStop(app)), app.signal);
  return page('Safety', 'Stop your agents, and take back what you have allowed.', null, stop,
    section('Remembered approvals', null, grants(app.api)), section('Paired clients', null, clients(app.api)));
}

/** @param {App} app */
function emergencyStop(app) {
  const { stop } = app.pulse;
  const engage = (/** @type {Partial<Reef.Stop>} */ what) => app.api.call('EngageStop', what).then(app.pulse.refresh);
  function narrower() {
    const kind = select([['network', 'The network'], ['tool', 'One tool'], ['domain', 'One domain']], { onchange: () => (named.hidden = name.disabled = kind.value === 'network') });
    const name = input({ required: true, disabled: true });
    const named = Object.assign(field('Name', name, 'Such as `shell`, or `*.example.com`.'), { hidden: true });
    formDialog('Stop only a part', 'Stop', [field('What to stop', kind), named], () =>
      engage(kind.value === 'network' ? { network_kill: true } : { [kind.value === 'tool' ? 'frozen_tools' : 'blocked_domains']: [name.value.trim()] }), 'danger');
  }
  const parts = stop ? partsOf(stop) : [];
  return [
    h('div', `card stop ${parts.length > 0 ? 'bad' : ''}`, h('span', 'tile', icon('shield')),
      h('div', 'grow', h('h2', '', parts.length > 0 ? 'The emergency stop is on' : 'Emergency stop'),
        h('p', 'hint', "It ends every turn and command at once, for all agents. Lifting it takes a one-time code or, if you have enrolled none, the terminal on Reef's machine.")),
      h('div', 'row', button('Stop a part', narrower), !stop?.kill_all && button('Stop everything', () => engage({ kill_all: true }), 'danger', 'stop'))),
    parts.length > 0 && table(parts, { Stopped: (part) => titled(part.title), Actions: (part) => button('Lift', () => lift(app, part), 'small') }),
  ];
}

/** @typedef {{title: string, lift: Partial<Reef.Stop>, flags: string}} Part */

/** @param {Reef.Stop} stop @returns {Part[]} */
function partsOf(stop) {
  const quoted = (/** @type {string} */ word) => `'${word.replaceAll("'", "'\\''")}'`;
  return [
    ...(stop.kill_all ? [{ title: 'Everything', lift: { kill_all: true }, flags: '' }] : []),
    ...(stop.network_kill ? [{ title: 'The network', lift: { network_kill: true }, flags: ' --network' }] : []),
    ...stop.blocked_domains.map((name) => ({ title: `The domain ${name}`, lift: { blocked_domains: [name] }, flags: ` --domain ${quoted(name)}` })),
    ...stop.frozen_tools.map((name) => ({ title: `The tool ${name}`, lift: { frozen_tools: [name] }, flags: ` --tool ${quoted(name)}` })),
  ];
}

/** The host's refusal says what lifting takes. @param {App} app @param {Part} part */
async function lift({ api, pulse }, part) {
  const resume = (code = '') => api.call('ResumeStop', { lift: part.lift, code }).then(pulse.refresh);
  try {
    await resume();
  } catch (error) {
    if (codeOf(error) === 'UNAUTHENTICATED') {
      const code = input({ required: true, inputmode: 'numeric', class: 'mono' });
      formDialog('This takes a one-time code', 'Lift the stop', field('One-time code', code, 'From your authenticator app, or from `host otp code` if that is your method.'),
        () => resume(code.value.replace(/\s/g, '')));
    } else if (codeOf(error) === 'FAILED_PRECONDITION') {
      dialog('This takes the terminal', [h('p', '', "No one-time code is enrolled, so lift the stop on Reef's machine:"), command(`host estop resume${part.flags}`)]);
    } else {
      throw error;
    }
  }
}

/** @param {App['api']} api */
function grants(api) {
  return remote(async (reload) => {
    const { grants: all } = await api.call('ListApprovals');
    if (all.length === 0) return h('p', 'hint', 'None. What you allow always, or for a conversation, will be here.');
    return table(all, {
      Allows: (grant) => h('span', 'text', granted(grant.allows)),
      For: (grant) => grant.who,
      Where: (grant) => h('span', 'text', grant.session || 'Every conversation'),
      Actions: ({ id }) => button('Revoke', () => api.call('RevokeGrant', { id }).then(reload), 'small'),
    });
  });
}

/** @param {App['api']} api */
function clients(api) {
  return remote(async (reload) => {
    const { clients: all } = await api.call('ListGatewayClients');
    const revoke = (/** @type {string} */ id) => confirm('Revoke this client?', 'Its token stops working at once.', 'Revoke', () => api.call('RevokeGatewayClient', { id }).then(reload));
    if (all.length === 0) return h('p', 'hint', 'No browser or program has a token.');
    return table(all, {
      Client: (one) => titled([one.id, ' ', one.id === client.get() && badge('This browser', 'info')], one.from_config ? 'Its token is in the config' : one.name),
      Address: (one) => one.address,
      Paired: (one) => when(one.paired_at),
      Actions: (one) => !one.from_config && button('Revoke', () => revoke(one.id), 'small'),
    });
  });
}
