import { same, valueAt } from './values.js';

/** @import { Config } from './form.js' */

/** What writing a key does that its user may not expect. */
export const cautions = new Map([
  ['autonomy.allowed_commands', 'With a list of your own, every other command is refused, and no longer asked about. To allow just one more, reset this, and choose "Always allow" when it asks.'],
]);

/**
 * Whether a change would undo another, made since the page was loaded. A list is written whole, with all that it had then.
 * @param {Reef.ConfigChange} change @param {Config} then @param {Config} now
 */
export function isStale({ key }, then, now) {
  const [before, after] = [then, now].map(({ written, effective }) => valueAt(written, key) ?? valueAt(effective, key));
  return (typeof before === 'object' || typeof after === 'object') && !same(before, after);
}

/**
 * The saved keys that the host won't hand on to a new provider, and that the changes don't replace.
 * @param {Reef.ConfigChange[]} changes @param {Config} config
 */
export function keysAtRisk(changes, { written }) {
  return changes.filter(({ key }) => key.at(-1)?.endsWith('provider'))
    .map(({ key }) => key.with(-1, key[key.length - 1].replace(/(^default_|^model_)?provider$/, 'api_key')))
    .filter((secret) => valueAt(written, secret) && !changes.some(({ key }) => same(key, secret)))
    .map((secret) => secret.join('.'));
}
