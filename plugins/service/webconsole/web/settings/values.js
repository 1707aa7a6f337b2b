import { capital } from '../kit/format.js';

/** @param {unknown} value @returns {value is Record<string, any>} */
export const isTable = (value) => typeof value === 'object' && value !== null && !Array.isArray(value);

/** @param {Schema} schema */
export const typeOf = (schema) => [schema.type].flat().find((type) => type !== 'null');

/** Whether a table's keys are fixed. Those of a map are the user's. @param {Schema} schema */
export const isGroup = (schema) => typeOf(schema) === 'object' && schema.properties !== undefined && !isTable(schema.additionalProperties);

/** @param {any} value @param {string[]} path */
export const valueAt = (value, path) => path.reduce((table, key) => (isTable(table) && Object.hasOwn(table, key) ? table[key] : undefined), value);

/** A copy with one value changed. Removing a table's last key removes the table. @param {any} table @param {string[]} path @param {unknown} value @returns {any} */
export function withValue(table, [key, ...rest], value) {
  const changed = { ...table, [key]: rest.length > 0 ? withValue(valueAt(table, [key]), rest, value) : value };
  if (changed[key] === undefined) delete changed[key];
  return Object.keys(changed).length > 0 ? changed : undefined;
}

/** @param {unknown} a @param {unknown} b */
export const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

/**
 * The fewest keys to set, so that the rest of the file and its comments stay as they are.
 * @param {string[]} key @param {unknown} before @param {unknown} after @returns {Reef.ConfigChange[]}
 */
export function difference(key, before, after) {
  if (same(before, after)) return [];
  if (!isTable(after) || (!isTable(before) && same(after, {}))) return [{ key, json: JSON.stringify(after) ?? '' }];
  const names = new Set([...Object.keys(isTable(before) ? before : {}), ...Object.keys(after)]);
  return [...names].flatMap((name) => difference([...key, name], valueAt(before, [name]), valueAt(after, [name])));
}

/** An inherited value without its secrets, of which the page has only masks. @param {Schema} schema @param {any} value @returns {any} */
export function withoutSecrets(schema, value) {
  if (schema.writeOnly) return undefined;
  if (Array.isArray(value)) return value.map((item) => withoutSecrets(schema.items ?? {}, item));
  if (!isTable(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, withoutSecrets(schema.properties?.[key] ?? {}, item)]));
}

/** Those that set-up asks for come first. @param {Schema} schema */
export function propertiesOf(schema) {
  const rank = (/** @type {Schema} */ property) => property['x-ask'] ?? Number.MAX_SAFE_INTEGER;
  return Object.entries(schema.properties ?? {}).sort(([, a], [, b]) => rank(a) - rank(b));
}

const initialisms = /\b(api|url|id|http|llm|otp|ttl|tts|mcp|acp|cpu|cli|usd|otel|aieos|imap|smtp|tls|irc|qq|db|kb|mb)\b/g;

/** @type {Record<string, string>} */
const spelledOut = {
  channels_config: 'Channels', console: 'Terminal', estop: 'Emergency stop', envs: 'Environment variables',
  dingtalk: 'DingTalk', imessage: 'iMessage', nextcloud_talk: 'Nextcloud Talk', whatsapp: 'WhatsApp', openai: 'OpenAI',
};

/** @param {string} key */
export function labelOf(key) {
  if (Object.hasOwn(spelledOut, key)) return spelledOut[key];
  return capital(key.replace(/[_-]/g, ' ').replace(/ secs$/, ' (seconds)').replace(/ ms$/, ' (ms)').replace(initialisms, (word) => word.toUpperCase()));
}

/** @param {unknown} value @returns {string} */
export function describe(value) {
  if (typeof value === 'boolean') return value ? 'on' : 'off';
  if (Array.isArray(value)) return value.map(describe).join(', ');
  return isTable(value) ? JSON.stringify(value) : String(value ?? '');
}
