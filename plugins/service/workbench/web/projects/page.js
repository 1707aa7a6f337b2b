import { call } from '../api.js';
import { messageOf } from '../kit/api.js';
import { fill, h } from '../kit/dom.js';
import { capital, plural, when } from '../kit/format.js';
import { icon } from '../kit/icons.js';
import { poll } from '../kit/timing.js';
import { badge, button, empty, notice } from '../kit/ui.js';
import { href, page, stylesheet } from '../page.js';
import { menu } from '../shell/menu.js';
import { ask, branches, create, discard, rename, route, run, start } from './actions.js';

/** @import { Project } from './actions.js' */

await stylesheet('projects/projects.css');

/** @type {Record<string, import('../kit/ui.js').Tone>} */
const tones = { running: 'good', building: 'info', reclaiming: 'info', blocked: 'warn', failed: 'bad', unavailable: 'bad' };

/** @param {Project} project @param {() => unknown} changed */
function controls(project, changed) {
  if (project.progress) return [h('span', 'spinner'), h('span', { class: 'hint', role: 'status' }, `${project.progress}…`)];
  const running = project.state === 'running';
  return [
    running ? h('a', { class: 'button primary small', href: href('new', { project: project.id, path: project.dir }) }, 'New session') : button('Start', () => start(project, changed), 'small', 'play'),
    running && button('Stop', () => call('POST', route(project, '/stop')).finally(changed), 'small', 'stop'),
    menu(`More for ${project.name}`, () => [
      ['edit', 'Rename', () => rename(project, changed)],
      ['refresh', 'Rebuild', () => ask(project, 'rebuild', changed)],
      project.state !== 'reclaimed' && ['download', 'Reclaim', () => ask(project, 'reclaim', changed)],
      ['trash', 'Delete', () => ask(project, 'delete', changed)],
      Boolean(project.problem) && ['alert', 'Delete without saving', () => discard(project, 'delete', changed)],
    ]),
  ];
}

/** @param {Project} project @param {() => unknown} changed */
function trouble(project, changed) {
  if (!project.problem || project.progress) return null;
  if (project.state !== 'blocked') return notice('bad', capital(project.problem));
  return [
    notice('warn', `The ${project.pending} is on hold, and nothing was removed: ${project.problem}`),
    h('div', 'row', button('Try again', () => run(project, project.pending, changed), 'small', 'refresh'),
      button('Discard the work', () => discard(project, project.pending, changed), 'small danger')),
  ];
}

/** @param {Project} project @param {() => unknown} changed */
function card(project, changed) {
  const { name, state, repository, target, saved } = project;
  return h('article', { class: 'card stack project', 'aria-label': name },
    h('header', '', h('span', 'tile', icon('folder')),
      h('div', 'grow', h('h2', '', name), badge(capital(state), tones[state]),
        h('p', 'hint', repository.replace(/^https:\/\//, '') || 'No repository', ` · ${target ? 'In a container' : 'On the server'}`, state === 'stopped' && [' · Last ran ', when(project.active_at)])),
      h('div', 'row', controls(project, changed))),
    trouble(project, changed),
    saved.length > 0 && h('details', '', h('summary', 'hint', `Work was saved to ${plural(saved.length, 'branch', 'branches')}`), branches(saved)));
}

/** @param {Context} context */
export default function projects({ user, signal }) {
  const list = h('div', 'stack');
  const problem = h('div', 'problem');
  /** A card is drawn anew only when it changes, so that its menu stays open. @type {Map<string, HTMLElement>} */
  let cards = new Map();
  const changed = poll(async () => {
    try {
      /** @type {Project[]} */
      const all = await call('GET', '/api/projects', undefined, signal);
      const before = cards;
      cards = new Map(all.map((project) => [JSON.stringify(project), before.get(JSON.stringify(project)) ?? card(project, changed)]));
      fill(problem);
      if (list.firstChild && [...before.keys()].join() === [...cards.keys()].join()) return;
      fill(list, all.length > 0 ? [...cards.values()] : empty('folder', 'No projects yet', 'A project is a fresh checkout of a repository, with a place of its own to run in.'));
    } catch (error) {
      fill(problem, notice('bad', messageOf(error)));
    }
  }, 1000, signal);
  return page('Projects', 'Each stops when it is idle. Before its checkout is removed, your work goes to new branches.',
    button('New project', () => create(user, changed), 'primary', 'plus'), problem, list);
}
