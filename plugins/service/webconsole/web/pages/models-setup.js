import { messageOf } from '../kit/api.js';
import { formDialog } from '../kit/dialog.js';
import { fill, h } from '../kit/dom.js';
import { combo, field, input, secretInput, select } from '../kit/fields.js';
import { plural } from '../kit/format.js';
import { toast } from '../kit/toast.js';
import { button, notice } from '../kit/ui.js';

/** Sets up the provider, or changes it. @param {App['api']} api @param {() => unknown} saved */
export async function providerDialog(api, saved) {
  const [{ providers }, status] = await Promise.all([api.call('ListProviders'), api.call('GetStatus')]);
  providers.sort((a, b) => a.title.localeCompare(b.title));
  const current = providers.find(({ id }) => id === status.provider.split(':')[0]);
  const first = current ?? providers.find((one) => one.key_found) ?? providers.find(({ id }) => id === 'openrouter') ?? providers[0];
  if (!first) throw new Error('No provider plugin is enabled. Enable one under Plugins.');

  const chooser = select(providers.map(({ id, title }) => [id, title]), { value: first.id, onchange: draw });
  const details = h('div', 'form');
  /** @type {() => Reef.Setup} */
  let setup;

  function draw() {
    const provider = providers[chooser.selectedIndex];
    const keeps = provider === current && status.key_source !== '';
    const key = secretInput({ required: !provider.key_optional && !provider.key_found && !keeps, placeholder: keeps ? 'Leave empty to keep the present one' : '' });
    const url = input({ type: 'url', required: !provider.url, placeholder: provider.url || 'https://', value: provider === current && status.url !== provider.url ? status.url : '' });
    const model = combo({ placeholder: provider.default_model || "The service's first", value: provider === current ? status.model : '' });
    const outcome = h('div', { class: 'problem', role: 'status' });
    const untouched = () => provider === current && (url.value.trim() || provider.url) === status.url;
    setup = () => ({ provider: untouched() ? status.provider : provider.id, api_key: key.value.trim(), api_url: untouched() ? '' : url.value.trim(), model: model.value.trim() });

    async function probe() {
      try {
        const models = untouched() && !key.value ? await savedModels(api) : (await api.call('ProbeProvider', setup())).models.map(({ id }) => id);
        model.suggest(models);
        fill(outcome, notice('good', `Connected. It offers ${plural(models.length, 'model')}, which the box above now suggests.`));
      } catch (error) {
        fill(outcome, notice('bad', messageOf(error)));
      }
    }
    const keyHint = provider.key_found ? `Leave it empty to use the one in the daemon's environment (${provider.key_env.join(' or ')}).` : provider.key_optional ? 'Only if the server asks for one.' : undefined;
    fill(details, field('API key', key, keyHint), field('Address', url), field('Model', model), model.options, h('div', 'row', button('Test the connection', probe, 'small')), outcome);
  }

  draw();
  formDialog('Choose a provider', 'Save', [field('Provider', chooser), details], async () => {
    await api.call('Onboard', { setup: setup(), force: true });
    toast('The provider is saved');
    await saved();
  });
}

/** The models of the configured provider, asked with its saved key. @param {App['api']} api */
export async function savedModels(api) {
  const [catalog] = (await api.call('RefreshModels', { force: true })).catalogs;
  if (catalog.error) throw new Error(catalog.error);
  return catalog.models.map(({ model }) => model?.id ?? '');
}
