import { call } from '../api.js';
import { confirm, formDialog } from '../kit/dialog.js';
import { h } from '../kit/dom.js';
import { field, form, input, select, textarea, toggle } from '../kit/fields.js';
import { capital, plural, when } from '../kit/format.js';
import { toast } from '../kit/toast.js';
import { badge, button, empty, notice, remote, section } from '../kit/ui.js';
import { stylesheet } from '../page.js';
import { menu } from '../shell/menu.js';

/**
 * @typedef {{id: string, name: string, engine: string, image: string, cpus: number, memory: string, idle_minutes: number, setup: string,
 *   context: string, namespace: string, claim: string, service_account: string, active: boolean, flags: boolean, unreadable: boolean,
 *   hasHost: boolean, hasTLS: boolean, hasKubernetesConfig: boolean, checked: null | {ok: boolean, message: string, at: string}}} Target
 */

await stylesheet('projects/projects.css');

const all = '/api/deploy-targets';

/** @param {number | undefined} value @param {Props} props */
const number = (value, props) => input({ type: 'number', value: value || '', ...props });

/** @param {boolean | undefined} stored */
const kept = (stored) => ({ placeholder: stored ? 'Stored. Leave empty to keep it.' : undefined });

/** @param {Props} props */
const code = (props) => textarea({ class: 'mono', rows: 2, spellcheck: 'false', autocapitalize: 'off', ...props });

/** The boxes of a target's form, by the names that the server has for them. @param {Partial<Target>} t */
const boxesOf = (t) => ({
  name: input({ value: t.name, required: true, maxlength: 60 }),
  engine: select([['docker', 'Docker'], ['podman', 'Podman'], ['kubernetes', 'Kubernetes']], { value: t.engine }),
  image: input({ value: t.image ?? 'docker.io/library/node:22-bookworm', required: true }),
  cpus: number(t.cpus, { min: 0, step: 'any', placeholder: 'No limit' }),
  memory: input({ value: t.memory, placeholder: 'No limit, or 4g' }),
  idle_minutes: number(t.idle_minutes, { min: 0, placeholder: 'Never' }),
  setup: code({ value: t.setup }),
  host: input(kept(t.hasHost)),
  tls_ca: code(kept(t.hasTLS)),
  tls_cert: code(kept(t.hasTLS)),
  tls_key: code(kept(t.hasTLS)),
  kubeconfig: code(kept(t.hasKubernetesConfig)),
  context: input({ value: t.context }),
  namespace: input({ value: t.namespace, placeholder: 'default' }),
  claim: input({ value: t.claim }),
  service_account: input({ value: t.service_account }),
  forget_secrets: toggle(),
  active: toggle({ checked: t.active }),
});

/** @param {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} box */
function valueOf(box) {
  if (box instanceof HTMLInputElement && box.type === 'checkbox') return box.checked;
  return box.type === 'number' ? Number(box.value) : box.value;
}

/** @param {Partial<Target>} target @param {() => unknown} saved */
function edit(target, saved) {
  const b = boxesOf(target);
  const address = field('Address', b.host, "Such as `tcp://builder:2376`. When empty, this machine's engine. One elsewhere must share the data directory, and holds no projects.");
  const tls = h('details', '', h('summary', '', 'TLS certificates'), h('div', 'form', field('Authority', b.tls_ca), field('Certificate', b.tls_cert), field('Key', b.tls_key)));
  const cluster = h('div', 'form', field('Kubeconfig', b.kubeconfig, "When empty, the server's own."),
    h('div', 'side-by-side', field('Context', b.context), field('Namespace', b.namespace), field('Service account', b.service_account)),
    field('Storage claim', b.claim, 'A ReadWriteMany claim, which the server has mounted at `environments` in its data directory.'));
  const arrange = () => {
    address.hidden = b.engine.value === 'kubernetes';
    cluster.hidden = !address.hidden;
    tls.hidden = b.engine.value !== 'docker';
  };
  b.engine.addEventListener('change', arrange);
  arrange();
  formDialog(target.id ? 'Change the target' : 'Add a target', 'Save', [
    h('div', 'side-by-side', field('Name', b.name), field('Engine', b.engine)), field('Image', b.image),
    h('div', 'side-by-side', field('Cores', b.cpus), field('Memory', b.memory), field('Idle stop, minutes', b.idle_minutes)),
    field('Set-up command', b.setup, 'Runs once in each new container, as its user.'), address, tls, cluster,
    (target.hasHost || target.hasKubernetesConfig || target.unreadable) && field('Forget the stored secrets', b.forget_secrets),
    field('Active', b.active, 'New environments and projects go to the active target. Nothing moves.'),
  ], () => call(target.id ? 'PUT' : 'POST', target.id ? `${all}/${target.id}` : all,
    Object.fromEntries(Object.entries(b).map(([name, box]) => [name, valueOf(box)]))).then(saved));
}

/** @param {Target} target @param {() => unknown} reload */
function card(target, reload) {
  const { name, active, checked } = target;
  const route = `${all}/${target.id}`;
  const traits = [capital(target.engine), target.image, target.cpus && plural(target.cpus, 'core'), target.memory, target.flags && "From the server's flags"];
  return h('article', { class: 'card stack project', 'aria-label': name },
    h('header', '', h('div', 'grow', h('h2', '', name), active && badge('Active', 'good'), h('p', 'hint', traits.filter(Boolean).join(' · ')),
      checked?.ok && h('p', 'hint', `Answered with ${checked.message}, `, when(checked.at))),
    h('div', 'row', !active && button('Make active', () => call('PUT', route, { ...target, active: true }).then(reload), 'small'),
      button('Check', () => call('POST', `${route}/check`).then(reload), 'small'),
      menu(`More for ${name}`, () => [
        ['edit', 'Change', () => edit(target, reload)],
        !target.flags && ['trash', 'Delete', () => confirm(`Delete ${name}?`, "If it is the last, everyone's new sessions may run on the server itself.", 'Delete', () => call('DELETE', route).then(reload))],
      ]))),
    target.unreadable && notice('bad', "Its secrets can't be read with this server's key. Enter them again."),
    checked?.ok === false && notice('bad', checked.message));
}

const targets = () => remote(async (reload) => {
  /** @type {Target[]} */
  const found = await call('GET', all);
  return section('Deploy targets', button('Add', () => edit({ active: found.length === 0 }, reload), 'small', 'plus'),
    found.length === 0 && empty('plugins', 'No targets', "Everyone's sessions run on the server itself. With a target, each account gets a container of its own."),
    found.length > 0 && !found.some(({ active }) => active) && notice('warn', 'None is active, so an account that has no environment yet can start no session.'),
    found.map((target) => card(target, reload)));
});

const lifetime = () => remote(async () => {
  const now = await call('GET', '/api/project-lifetime');
  const [running, stop, reclaim] = [now.max_running, now.stop_minutes, now.reclaim_days].map((value) => number(value, { min: 1, required: true }));
  return section('Project lifetime', null, h('div', 'card', form('Save', h('div', 'side-by-side',
    field('Running projects', running, 'At most, for each account.'),
    field('Stop after, minutes', stop, 'With no session. Its files stay.'),
    field('Reclaim after, days', reclaim, 'Once stopped. Its work is saved first.')), async () => {
    await call('PUT', '/api/project-lifetime', { max_running: valueOf(running), stop_minutes: valueOf(stop), reclaim_days: valueOf(reclaim) });
    toast('The lifetime is saved.');
  })));
});

export default () => [targets(), lifetime()];
