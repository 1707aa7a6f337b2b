import { codeOf, messageOf } from '../kit/api.js';
import { confirm } from '../kit/dialog.js';
import { fill, h } from '../kit/dom.js';
import { searchBox } from '../kit/fields.js';
import { compact, money, when } from '../kit/format.js';
import { table, titled } from '../kit/table.js';
import { toast } from '../kit/toast.js';
import { badge, button, empty, facts, iconButton, notice, remote, section } from '../kit/ui.js';
import { matches, page } from '../page.js';
import { href } from '../router.js';
import { providerDialog, savedModels } from './models-setup.js';

const mostShown = 30;

/** @param {App} app */
export default function models({ api }) {
  const body = remote(async (reload) => {
    const [choice, status, routing, { profiles }] = await Promise.all([
      api.call('ResolveModel').catch((/** @type {Error} */ error) => error), api.call('GetStatus'), api.call('GetRouting'), api.call('ListKeyProfiles')]);
    if (!status.provider && codeOf(choice) === 'FAILED_PRECONDITION') {
      return empty('models', 'No model yet', 'Use a key from a model service, or a server on your own machine.', button('Choose a provider', () => providerDialog(api, reload), 'primary'));
    }
    const inUse = choice instanceof Error ? status : choice;
    return [
      choice instanceof Error && notice('bad', messageOf(choice)),
      h('div', 'card', facts({
        Provider: inUse.provider, Model: h('strong', '', inUse.model), Address: status.url,
        Key: status.key_source && `From ${status.key_source === 'config' ? 'the config' : status.key_source}`, Fallbacks: routing.fallback_providers.join(', '),
      })),
      offered(api, inUse.model, reload),
      routes(routing),
      profiles.length > 0 && keyProfiles(api, profiles, reload),
    ];
  });
  return page('Models', 'The model that answers, and where it runs.', button('Change provider', () => providerDialog(api, body.reload)), body);
}

/** @param {App['api']} api @param {string} current @param {() => Promise<void>} changed */
function offered(api, current, changed) {
  async function use(/** @type {string} */ id) {
    await api.call('SetConfig', { key: 'default_model', value: id });
    toast(`${id} answers from now on`);
    await changed();
  }
  const list = remote(async () => {
    const all = (await api.call('ListModels')).models.flatMap(({ model, price }) => (model ? [{ ...model, price }] : []));
    all.sort((a, b) => Number(b.id === current) - Number(a.id === current));
    const results = h('div', 'stack');
    const show = (/** @type {string} */ search) => {
      const found = all.filter(({ id }) => matches(search, id));
      fill(results, found.length === 0 ? empty('search', 'No such model', 'To use one that the service doesn\'t list, type its name under Change provider.') : table(found.slice(0, mostShown), {
        Model: (model) => h('div', 'row', h('span', 'title', model.id), model.vision && badge('Images'), model.tools && badge('Tools')),
        '#Context': (model) => model.context_window > 0 && compact(model.context_window),
        '#In / out, per million': ({ price }) => price && `${money(price.input)} / ${money(price.output)}`,
        Actions: ({ id }) => (id === current ? badge('In use', 'good') : Object.assign(button('Use', () => use(id), 'small'), { ariaLabel: `Use ${id}` })),
      }), found.length > mostShown && h('p', 'hint', `${found.length - mostShown} more. Search to find them.`));
    };
    show('');
    return [all.length > 8 && h('div', 'row', searchBox('Search models', show)), results];
  });
  return section('Models on offer', button('Refresh', () => savedModels(api).then(list.reload), 'plain small', 'refresh'), list);
}

/** @param {Reef.Routing} routing */
function routes({ routes: all }) {
  return section('Routes', h('a', { class: 'button plain small', href: href('settings', 'general') }, 'Edit in Settings'),
    all.length === 0 ? h('p', 'hint', 'None. A route gives a name, such as "fast", to another model that some messages or jobs should use.') : table(all, {
      Hint: (route) => titled(route.hint, route.problem),
      Provider: (route) => h('span', 'text', route.provider),
      Model: (route) => h('span', 'text', route.model),
    }));
}

/** @param {App['api']} api @param {Reef.KeyProfile[]} profiles @param {() => Promise<void>} changed */
function keyProfiles(api, profiles, changed) {
  return section('Saved keys', null, table(profiles, {
    Profile: (one) => titled(`${one.provider} / ${one.profile}`, one.problem || one.address),
    Expires: (one) => when(one.expires_at),
    Actions: ({ provider, profile, active }) => [
      active ? badge('Active', 'good') : button('Use', () => api.call('UseKeyProfile', { provider, profile }).then(changed), 'small'),
      iconButton('trash', `Remove ${profile}`, () => confirm(`Remove ${profile}?`, 'Its key is deleted from this machine.', 'Remove',
        () => api.call('RemoveKeyProfile', { provider, profile }).then(changed))),
    ],
  }));
}
