import { call } from '../api.js';
import { confirm, formDialog } from '../kit/dialog.js';
import { h } from '../kit/dom.js';
import { field, input, select, textarea, toggle } from '../kit/fields.js';
import { table, titled } from '../kit/table.js';
import { badge, button, empty, iconButton, remote, section } from '../kit/ui.js';

/** @typedef {{id: string, name: string, runtime: string, active: boolean, model: string, args: string[], env: string[]}} Profile */

/** @param {HTMLTextAreaElement} box */
const linesOf = (box) => box.value.split('\n').map((line) => line.trim()).filter(Boolean);

/** @param {Partial<Profile>} profile @param {Record<string, string>} runtimes @param {() => Promise<void>} saved */
function edit(profile, runtimes, saved) {
  const name = input({ value: profile.name, required: true, maxlength: 60 });
  const runtime = select(Object.entries(runtimes).sort((a, b) => a[1].localeCompare(b[1])), { value: profile.runtime });
  const model = input({ value: profile.model, maxlength: 200 });
  const [args, env] = [profile.args, profile.env].map((lines) => textarea({ class: 'mono', spellcheck: 'false', autocapitalize: 'off', value: lines?.join('\n') }));
  const active = toggle({ checked: profile.active ?? true });
  formDialog(profile.id ? 'Change the profile' : 'Add a profile', 'Save', [
    field('Name', name), field('Runtime', runtime), field('Model', model, "When empty, the runtime's own choice."),
    field('Arguments', args, 'One on each line, with no quotes.'),
    field('Variables', env, "`NAME=value` on each line. Others see only the names here, but their sessions' programs get the values."),
    field('Active', active, 'A runtime has one active profile, from its next start on.'),
  ], async () => {
    const wanted = { name: name.value, runtime: runtime.value, model: model.value, args: linesOf(args), env: linesOf(env), active: active.checked };
    await (profile.id ? call('PUT', `/api/profiles/${profile.id}`, wanted) : call('POST', '/api/profiles', wanted));
    await saved();
  });
}

/** @param {Context} context */
export default function profiles({ user }) {
  return remote(async (reload) => {
    /** @type {{profiles: Profile[], runtimes: Record<string, string>}} */
    const { profiles: all, runtimes } = await call('GET', '/api/profiles');
    const remove = (/** @type {Profile} */ { id, name }) =>
      confirm(`Delete ${name}?`, 'Sessions that are running keep it until they end.', 'Delete', () => call('DELETE', `/api/profiles/${id}`).then(reload));
    return section('Runtime profiles', user.installer && button('Add', () => edit({}, runtimes, reload), 'small', 'plus'),
      all.length === 0 ? empty('models', 'No profiles', "With one, the installer gives a runtime a model, arguments and variables, for everyone's sessions.") : table(all, {
        Profile: (profile) => titled([profile.name, ' ', profile.active && badge('Active', 'good')], runtimes[profile.runtime]),
        Model: (profile) => profile.model && h('span', 'text', profile.model),
        Variables: (profile) => profile.env.length > 0 && h('span', 'mono', profile.env.map((pair) => pair.split('=')[0]).join(' ')),
        Actions: (profile) => user.installer && [
          iconButton('edit', `Change ${profile.name}`, () => edit(profile, runtimes, reload)), iconButton('trash', `Delete ${profile.name}`, () => remove(profile)),
        ],
      }));
  });
}
