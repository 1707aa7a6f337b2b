import { call, withQuery } from '../api.js';
import { messageOf } from '../kit/api.js';
import { formDialog } from '../kit/dialog.js';
import { fill, h, sentence } from '../kit/dom.js';
import { field, input, select, toggle } from '../kit/fields.js';
import { icon } from '../kit/icons.js';
import { stored } from '../kit/storage.js';
import { button, iconButton, notice, remote, section } from '../kit/ui.js';
import { baseName, href, page } from '../page.js';
import { kinds, pages } from '../registry.js';
import { sessionRow } from './sessions.js';

/**
 * @typedef {{available: boolean, reason: string}} Availability
 * @typedef {{id: string, name: string, terminal: Availability, chat: Availability, bypass: boolean}} Runtime
 * @typedef {{id: string, name: string, dir: string}} Project
 * @typedef {(wanted: Partial<Session>, label: string) => Promise<void>} Start
 */

const lastFolder = stored('folder');
const earlierShown = 25;

/** @param {Context} context */
export default async function launcher(context) {
  const { desk, query } = context;
  const project = query.get('project') ?? '';
  const bypass = toggle();
  const earlier = h('div', 'stack');
  const folders = folderPicker(project, listEarlier);

  function listEarlier() {
    const here = [...desk.sessions.values()].filter((one) => one.project === project && one.dir === folders.path && !one.parent);
    here.sort((a, b) => Date.parse(b.updated_at) - Date.parse(a.updated_at));
    fill(earlier, here.length > 0 && section('Earlier in this folder', here.length > earlierShown && h('a', { href: href('sessions') }, 'Show all'), h('div', 'card flush', here.slice(0, earlierShown).map((one) => sessionRow(desk, one)))));
  }

  /** @type {Start} */
  async function start(wanted, label) {
    const dir = await folders.settle();
    const name = wanted.kind === 'terminal' ? [...`${label} · ${baseName(dir)}`].slice(0, 200).join('') : ''; // A chat names itself.
    await desk.create({ ...wanted, name, dir, project, bypass: bypass.checked && wanted.bypass });
  }

  const runtimes = remote(async () => runtimeList(await call('GET', project ? `/api/projects/${encodeURIComponent(project)}/runtimes` : '/api/runtimes'), start));
  /** @type {Project[]} */
  const projects = Object.hasOwn(pages, 'projects') ? await call('GET', '/api/projects').catch(() => []) : [];
  await folders.begin(query.get('path') ?? (project ? projects.find(({ id }) => id === project)?.dir ?? '' : lastFolder.get()));
  desk.watch(listEarlier, context.signal);
  return page('New session', 'It keeps running when you close this page.', projectPicker(projects, project), h('div', 'launcher',
    section('Folder', null, folders.element, earlier),
    section('Start', h('label', { class: 'switch', title: 'The agent edits files and runs commands without asking.' }, 'No prompts', bypass), runtimes)));
}

/** @param {Project[]} projects @param {string} chosen */
function projectPicker(projects, chosen) {
  const picker = select([['', 'No project'], ...projects.map(({ id, name }) => /** @type {[string, string]} */ ([id, name]))], {
    'aria-label': 'Project', value: chosen, onchange: () => location.replace(withQuery('#/new', { project: picker.value })),
  });
  return projects.length > 0 && picker;
}

/** @param {string} project @param {() => void} moved */
function folderPicker(project, moved) {
  let [path, parent] = ['', ''];
  const box = input({ class: 'mono', 'aria-label': 'Folder' });
  const list = h('div', { tabindex: -1 });
  const up = iconButton('up', 'Up one folder', () => go(parent));
  const fail = (/** @type {unknown} */ error) => fill(list, notice('bad', messageOf(error)));

  /** @param {string} to */
  async function go(to) {
    const listing = await call('GET', withQuery('/api/folders', { project, path: to }));
    ({ path, parent } = listing);
    if (!project) lastFolder.set(path);
    box.value = path;
    box.scrollLeft = box.scrollWidth;
    up.hidden = !parent;
    if (list.contains(document.activeElement)) list.focus();
    fill(list, listing.folders.map((/** @type {{name: string, path: string}} */ folder) =>
      h('button', { type: 'button', class: 'entry', onclick: () => go(folder.path).catch(fail) }, icon('folder'), h('span', 'clip', folder.name))),
    listing.folders.length === 0 && h('p', 'hint', 'There is no folder in this one.'),
    listing.truncated && h('p', 'hint', 'There are more. Type a path to reach one.'));
    moved();
  }

  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    go(box.value.trim()).catch(fail);
  };
  return {
    element: h('div', 'card flush folders', h('form', { onsubmit }, up, box), list),
    get path() { return path; },
    /** @param {string} first It may be gone. */
    begin: (first) => go(first).catch(() => go('')).catch(fail),
    /** Takes a path that was typed without Enter. */
    async settle() {
      if (box.value !== path) await go(box.value.trim());
      return path;
    },
  };
}

/** @param {Runtime[]} runtimes @param {Start} start */
function runtimeList(runtimes, start) {
  const usable = (/** @type {Runtime} */ runtime) => runtime.terminal.available || runtime.chat.available;
  const missing = runtimes.filter((runtime) => !usable(runtime));
  return h('div', 'card flush', runtimes.filter(usable).map((runtime) => runtimeRow(runtime, start)),
    missing.length > 0 && h('details', '', h('summary', '', `Not available: ${missing.map(({ name }) => name).join(', ')}`), missing.map((runtime) => runtimeRow(runtime, start))));
}

/** @param {Runtime} runtime @param {Start} start */
function runtimeRow(runtime, start) {
  const { id, name, terminal, chat } = runtime;
  /** @param {'terminal' | 'chat'} kind */
  const starter = (kind) => kinds[kind] && Object.assign(
    button(kinds[kind].title, () => start({ kind, runtime: id, bypass: kind === 'chat' || runtime.bypass }, name), 'small', kinds[kind].icon),
    { ariaLabel: `${name} ${kind}`, disabled: !runtime[kind].available, title: runtime[kind].reason });
  const reason = terminal.reason || (id !== 'shell' && chat.reason);
  return h('div', terminal.available || chat.available ? 'option' : 'option missing',
    h('span', { class: 'tile', 'aria-hidden': 'true' }, id === 'shell' ? '$' : [...name][0]),
    h('div', 'grow', h('div', 'title', name), reason && h('div', 'hint', sentence(messageOf(reason)))),
    starter('terminal'), id === 'shell' ? button('Command', () => askCommand(start), 'small', 'play') : starter('chat'));
}

/** @param {Start} start */
function askCommand(start) {
  const line = input({ class: 'mono', required: true, placeholder: 'npm run dev' });
  const chat = toggle();
  formDialog('Run a command', 'Run', [field('Command', line), kinds.chat && field('As a chat', chat, 'For an agent that speaks ACP.')], () =>
    start({ kind: chat.checked ? 'chat' : 'terminal', runtime: 'shell', command: line.value, bypass: chat.checked }, line.value.trim().split(/\s/)[0]));
}
