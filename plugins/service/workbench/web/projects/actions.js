import { call, Refusal } from '../api.js';
import { confirm, dialog, formDialog } from '../kit/dialog.js';
import { h } from '../kit/dom.js';
import { field, input, secretInput, select, toggle } from '../kit/fields.js';
import { complain } from '../kit/toast.js';

/**
 * @typedef {{branch: string, what: string}} Saved
 * @typedef {'reclaim' | 'rebuild' | 'delete'} Removal
 * @typedef {{id: string, name: string, repository: string, target: string, dir: string, state: string, problem: string,
 *   pending: Removal, progress: string, saved: Saved[], active_at: string}} Project
 */

/** @param {{id: string}} project */
export const route = (project, rest = '') => `/api/projects/${encodeURIComponent(project.id)}${rest}`;

/** @param {unknown} error @param {string} code @returns {error is Refusal} */
const refused = (error, code) => error instanceof Refusal && error.code === code;

/** @param {Saved[]} saved */
export const branches = (saved) => h('ul', '', saved.map(({ branch, what }) => h('li', '', h('code', '', branch), ' ', h('span', 'hint', what))));

/** @param {User} user @param {() => unknown} changed */
export function create(user, changed) {
  const repository = input({ placeholder: 'https://github.com/owner/name', inputmode: 'url' });
  const name = input({ maxlength: 120 });
  const local = toggle();
  const token = secretInput();
  const asked = field('Token', token, 'Kept encrypted, for all your projects from this host. It must be able to read and push.');
  asked.hidden = true;
  formDialog('New project', 'Create', [
    field('Repository', repository, 'When empty, the project starts with no files, and has nowhere to save them to.'), asked,
    field('Name', name, "When empty, the repository's."),
    user.installer && field('On the server itself', local, 'In no container, even if a deploy target is active.'),
  ], async () => {
    if (token.value) await call('PUT', '/api/git-tokens', { host: repository.value, token: token.value });
    await call('POST', '/api/projects', { name: name.value, repository: repository.value, local: local.checked }).catch((error) => {
      if (refused(error, 'credential_required')) {
        asked.hidden = false;
        token.focus();
      }
      throw error;
    });
    await changed();
  });
  repository.addEventListener('input', () => { // A token is for the host that asked for it.
    token.value = '';
    asked.hidden = true;
  });
}

/** At the run limit, offers to stop another. @param {Project} project @param {() => unknown} changed */
export async function start(project, changed) {
  const begin = () => call('POST', route(project, '/start')).then(changed);
  await begin().catch((error) => {
    if (!refused(error, 'run_limit')) throw error;
    const other = select(error.detail.map((/** @type {Project} */ { id, name }) => [id, name]));
    formDialog('Stop another project first?', 'Stop it and start', field('Project to stop', other, 'As many are running as may. Its sessions end, and its files stay. The longest idle is first.'),
      () => call('POST', route({ id: other.value }, '/stop')).then(begin));
  });
}

/** @param {Project} project @param {() => unknown} changed */
export function rename(project, changed) {
  const name = input({ value: project.name, required: true, maxlength: 120 });
  formDialog('Rename', 'Save', field('Name', name), () => call('PATCH', route(project), { name: name.value }).then(changed));
}

/** Goes on behind the page, where the project's card tells of it. @param {Project} project @param {Removal} action @param {() => unknown} changed */
export function run(project, action, changed, discard = false) {
  const query = `?discard=${discard}`;
  const work = action === 'delete' ? call('DELETE', route(project, query)) : call('POST', route(project, `/${action}${query}`));
  work.then(({ saved }) => {
    if (action === 'delete' && saved.length > 0) dialog(`The work in ${project.name} is saved`, h('div', 'project', h('p', '', 'It is on these new branches:'), branches(saved)));
  }, async (error) => {
    if (refused(error, 'run_limit')) await start(project, changed);
    else if (!['preserve_failed', 'project_unavailable'].includes(error.code)) throw error; // The card tells of those.
  }).catch(complain).finally(changed);
  setTimeout(changed, 150);
}

/** @type {Record<Removal, [verb: string, outcome: string]>} */
const removals = {
  reclaim: ['Reclaim', 'Its container and files are removed, and made anew when you next open it. The history of its sessions stays.'],
  rebuild: ['Rebuild', 'It gets a fresh container and checkout. The history of its sessions stays.'],
  delete: ['Delete', 'Its container, its files and the history of its sessions are deleted.'],
};

/** @param {Project} project @param {Removal} action @param {() => unknown} changed */
export function ask(project, action, changed) {
  const [verb, outcome] = removals[action];
  const saving = project.repository ? ' First, uncommitted and unpushed work goes to new branches. Ignored files are not saved.' : '';
  confirm(`${verb} ${project.name}?`, outcome + saving, verb, () => run(project, action, changed));
}

/** @param {Project} project @param {Removal} action @param {() => unknown} changed */
export function discard(project, action, changed) {
  const [verb, outcome] = removals[action];
  confirm(`Discard the work in ${project.name}?`, `Whatever isn't pushed is lost for good. ${outcome}`, `Discard and ${verb.toLowerCase()}`, () => run(project, action, changed, true));
}
