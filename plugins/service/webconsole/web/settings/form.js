import { messageOf } from '../kit/api.js';
import { confirm } from '../kit/dialog.js';
import { fill, h, newId, sentence } from '../kit/dom.js';
import { plural } from '../kit/format.js';
import { toast } from '../kit/toast.js';
import { busy, button, command, empty, notice, remote } from '../kit/ui.js';
import { editor } from './editors.js';
import { cautions, isStale, keysAtRisk } from './hazards.js';
import { describe, difference, isGroup, labelOf, propertiesOf, same, typeOf, valueAt, withValue } from './values.js';

/** @import { Api } from '../kit/api.js' */
/** @typedef {{schema: Schema, effective: unknown, written: unknown}} Config */
/** A value with a key of its own. A list or a map is one. @typedef {{path: string[], key: string, schema: Schema}} Leaf */

/** Only a terminal may change these, so that a token can't switch off what is meant to hold against one. */
const terminalOnly = ['security', 'secrets', 'workbench'];

/** @param {Api} api @returns {Promise<Config>} */
export async function loadConfig(api) {
  const answers = await Promise.all([api.call('GetConfigSchema'), api.call('GetConfig'), api.call('GetConfig', { written: true })]);
  const [schema, effective, written] = answers.map((answer) => JSON.parse(answer.json));
  return { schema, effective, written };
}

/** A table's own values come before those of the tables in it. @param {Schema} schema @param {string[]} path @returns {Leaf[]} */
export function leavesOf(schema, path = []) {
  if (!isGroup(schema)) return path.length > 0 && (typeOf(schema) !== 'object' || schema.additionalProperties) ? [{ path, key: path.join('.'), schema }] : [];
  const properties = propertiesOf(schema).sort(([, a], [, b]) => Number(isGroup(a)) - Number(isGroup(b)));
  return properties.flatMap(([name, property]) => leavesOf({ ...property, writeOnly: property.writeOnly || schema.writeOnly }, [...path, name]));
}

/** A form for any part of the config. Changes are kept while it shows another part. */
export class SettingsForm {
  /** By key. An undefined value removes the key. @type {Map<string, {path: string[], value: unknown}>} */
  #edits = new Map();
  /** @type {Leaf[]} */
  #leaves = [];
  #depth = 0;
  #body = h('div', 'stack');
  #count = h('span', 'grow');
  #problem = h('div', 'problem');

  /** @param {Api} api @param {Config} config @param {() => unknown} [saved] */
  constructor(api, config, saved) {
    this.api = api;
    this.config = config;
    this.saved = saved;
    const save = h('button', 'button primary', 'Save');
    this.bar = h('div', { class: 'savebar', hidden: true }, this.#problem, h('div', 'row', this.#count, button('Discard', () => this.#reset()), save));
    this.element = h('form', {
      class: 'stack',
      onsubmit: (event) => {
        event.preventDefault();
        busy(save, () => this.#save(), (error) => this.#blame(messageOf(error)));
      },
    }, this.#body, this.bar);
  }

  /** @param {Leaf[]} leaves @param {number} depth How many parts of their keys go without saying. */
  show(leaves, depth) {
    this.#leaves = leaves;
    this.#depth = depth;
    const tables = Map.groupBy(leaves, ({ path }) => path.slice(depth, -1).map(labelOf).join(' › '));
    const locked = leaves.find(({ path }) => terminalOnly.includes(path[0]));
    fill(this.#body,
      locked && [notice('info', `The settings under [${locked.path[0]}] can be changed only at a terminal on Reef's machine:`), command(`host config set ${locked.key} VALUE`)],
      [...tables].map(([title, own]) => h('section', 'section', title && h('h2', '', title), h('div', 'card flush', own.map((leaf) => this.#row(leaf))))),
      leaves.length === 0 && empty('search', 'No settings here', 'Try other words, or a key as config.toml spells it.'));
  }

  /** @param {Leaf} leaf */
  #row({ path, key, schema }) {
    const written = valueAt(this.config.written, path);
    const fallback = written === undefined ? valueAt(this.config.effective, path) ?? schema.default : schema.default;
    const label = schema.title ?? labelOf(path[path.length - 1]);
    const [id, slot] = [newId(), h('div', 'control')];
    const current = () => (this.#edits.get(key) ?? { value: written }).value;
    const caution = h('div', 'caution');
    const mark = () => {
      fill(caution, cautions.has(key) && current() !== undefined && notice('warn', cautions.get(key)));
      reset.hidden = current() === undefined;
      row.classList.toggle('changed', this.#edits.has(key));
    };
    const set = (/** @type {unknown} */ value) => {
      if (same(value, written)) this.#edits.delete(key);
      else this.#edits.set(key, { path, value });
      mark();
      this.#tally();
    };
    const draw = () => {
      const control = Object.assign(editor({ schema, label, value: current(), fallback, set }), { id });
      control.setAttribute('aria-describedby', `${id}-hint`);
      fill(slot, control);
      return control;
    };
    const reset = Object.assign(button('Reset', () => {
      set(undefined);
      draw().focus();
    }, 'plain small'), { ariaLabel: `Reset ${label}` });
    const row = h('fieldset', { class: `setting ${typeOf(schema) ?? 'object'}`, 'data-key': key, disabled: terminalOnly.includes(path[0]) },
      h('div', 'about', h('div', 'row', h('label', { for: id, class: 'title' }, label), reset),
        h('p', { class: 'hint', id: `${id}-hint` }, schema.description && sentence(schema.description)),
        h('p', 'hint key', h('span', 'mono', key), schema.default !== undefined && ` · default ${describe(schema.default)}`)),
      caution, slot, h('div', 'problem'));
    draw();
    mark();
    return row;
  }

  #tally() {
    const { size } = this.#edits;
    this.bar.hidden = size === 0;
    this.element.toggleAttribute('data-unsaved', size > 0);
    fill(this.#count, plural(size, 'unsaved change'));
  }

  #reset() {
    this.#edits.clear();
    fill(this.#problem);
    this.#tally();
    this.show(this.#leaves, this.#depth);
  }

  async #save() {
    for (const problem of this.element.querySelectorAll('.problem')) fill(problem);
    const now = await loadConfig(this.api);
    const edits = [...this.#edits].map(([key, { path, value }]) => ({ key, changes: difference(path, valueAt(this.config.written, path), value) }));
    const stale = edits.filter(({ changes }) => changes.some((change) => isStale(change, this.config, now))).map(({ key }) => key);
    const changes = edits.flatMap((edit) => edit.changes);
    const lost = keysAtRisk(changes, now);
    if (stale.length > 0) {
      confirm('Changed elsewhere', `Nothing was saved, since \`${stale.join('`, `')}\` has changed since this page was loaded. Load it, and make that edit again. Your other edits stay.`,
        'Load it', () => this.#refresh(stale, now));
    } else if (lost.length > 0) {
      confirm('Remove the old key?', `A key is never sent to another provider, so \`${lost.join('`, `')}\` is removed, with the old address and headers, unless the service stays the same.`,
        'Change the provider', () => this.#write(changes));
    } else {
      await this.#write(changes);
    }
  }

  /** Drops some edits, and takes up the file's values. The other edits keep what they were made from. @param {string[]} keys @param {Config} now */
  #refresh(keys, now) {
    for (const key of keys) this.#edits.delete(key);
    const kept = [...this.#edits.values()].reduce((table, { path }) => withValue(table, path, valueAt(this.config.written, path)), now.written);
    this.config = { ...now, written: kept };
    this.#tally();
    this.show(this.#leaves, this.#depth);
  }

  /** @param {Reef.ConfigChange[]} changes */
  async #write(changes) {
    await this.api.call('ChangeConfig', { changes });
    this.config = await loadConfig(this.api);
    this.#reset();
    toast('Saved');
    await this.saved?.();
  }

  /** Shows a refusal beside the changed setting that it names. @param {string} message */
  #blame(message) {
    const named = [...this.#edits.keys()].filter((key) => message.toLowerCase().includes(key.toLowerCase())).sort((a, b) => b.length - a.length);
    const key = named[0] ?? (this.#edits.size === 1 ? [...this.#edits.keys()][0] : '');
    const place = this.#body.querySelector(`[data-key="${CSS.escape(key)}"] > .problem`) ?? this.#problem;
    fill(place, notice('bad', message));
    place.scrollIntoView({ block: 'center' });
  }
}

/**
 * The form of one table, such as a channel's or a plugin's.
 * @param {Api} api @param {string} table @param {() => unknown} [saved]
 * @param {(name: string) => boolean} [wanted] Chooses among the table's keys.
 */
export function tableForm(api, table, saved, wanted = () => true) {
  return remote(async () => {
    const config = await loadConfig(api);
    const depth = table.split('.').length;
    const leaves = leavesOf(config.schema).filter(({ key, path }) => key.startsWith(`${table}.`) && wanted(path[depth]));
    if (leaves.length === 0) return h('p', 'hint', 'It has no settings that can be changed now.');
    const form = new SettingsForm(api, config, saved);
    form.show(leaves, depth);
    return form.element;
  });
}
