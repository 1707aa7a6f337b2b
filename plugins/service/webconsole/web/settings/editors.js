import { fill, h } from '../kit/dom.js';
import { field, input, secretInput, select, textarea, toggle } from '../kit/fields.js';
import { button, iconButton } from '../kit/ui.js';
import { describe, isGroup, isTable, labelOf, propertiesOf, typeOf, valueAt, withoutSecrets, withValue } from './values.js';

/** The control for any kind of value. @param {Setting} setting @returns {HTMLElement} */
export function editor(setting) {
  const { schema } = setting;
  if (schema.writeOnly) setting = { ...setting, secret: true };
  if (schema.enum) return choice(setting);
  switch (typeOf(schema)) {
    case 'boolean':
      return toggle({ 'aria-label': setting.label, checked: setting.value ?? setting.fallback ?? false, onchange: ({ target }) => setting.set(target.checked) });
    case 'integer':
    case 'number':
      return number(setting);
    case 'string':
      return setting.secret ? secret(setting) : text(setting);
    case 'array':
      return list(setting);
    case 'object':
      if (isGroup(schema)) return group(setting);
      if (isTable(schema.additionalProperties)) return map(setting, schema.additionalProperties);
  }
  return json(setting);
}

/** @param {Setting} setting */
function choice({ schema, label, value, fallback, set }) {
  const values = [undefined, ...new Set([...(schema.enum ?? []), ...(value === undefined ? [] : [value])])];
  const unset = describe(fallback) ? `Default (${describe(fallback)})` : 'Not set';
  return select(values.map((one, i) => [String(i), i === 0 ? unset : describe(one)]), {
    'aria-label': label, value: String(values.indexOf(value)), onchange: ({ target }) => set(values[target.selectedIndex]),
  });
}

/** @param {Setting} setting */
function number({ schema, label, value, fallback, set }) {
  return input({
    type: 'number', 'aria-label': label, value, placeholder: describe(fallback),
    min: schema.minimum, max: schema.maximum, step: typeOf(schema) === 'integer' ? 1 : 'any',
    oninput: ({ target }) => target.validity.badInput || set(target.value === '' ? undefined : target.valueAsNumber),
  });
}

/** @param {Setting} setting */
function text({ label, value, fallback, set }) {
  const long = /\n/.test(value) || /(prompt|inline|message)$/i.test(label);
  return (long ? textarea : input)({ 'aria-label': label, value, placeholder: describe(fallback), oninput: ({ target }) => set((long ? target.value : target.value.trim()) || undefined) });
}

/** The file's secret comes as a placeholder, which stands for it until something is typed. @param {Setting} setting */
function secret({ label, value, fallback, set }) {
  const saved = /^\[secret .*\]$/.test(value) ? value : undefined;
  const placeholder = saved ? 'Saved. Type to replace it' : fallback && 'Set elsewhere';
  return secretInput({ 'aria-label': label, value: saved ? '' : value, placeholder: placeholder || '', oninput: ({ target }) => set(target.value.trim() || saved) });
}

/** For what a schema leaves open. @param {Setting} setting */
function json({ label, value, set }) {
  const box = textarea({
    class: 'mono', 'aria-label': label, placeholder: 'JSON', value: JSON.stringify(value, null, 2),
    oninput() {
      try {
        set(box.value.trim() ? JSON.parse(box.value) : undefined);
        box.setCustomValidity('');
      } catch (error) {
        box.setCustomValidity(String(error));
      }
    },
  });
  return box;
}

/** @param {Setting} setting */
function group({ schema, value, secret, set }) {
  return h('div', 'group', propertiesOf(schema).map(([key, property]) => {
    const label = labelOf(key);
    const control = editor({
      schema: property, label, secret, value: valueAt(value, [key]), fallback: property.default,
      set: (changed) => set((value = withValue(value, [key], changed) ?? {})),
    });
    if (schema.required?.includes(key) && typeOf(property) === 'string' && !property.writeOnly) control.toggleAttribute('required', true);
    return field(label, control, property.description);
  }));
}

/**
 * Rows that can be added and removed.
 * @template Row
 * @param {string} label @param {Row[]} rows @param {() => Row} blank @param {(row: Row) => Child} draw @param {() => void} changed
 */
function rowsOf(label, rows, blank, draw, changed) {
  const body = h('div', 'entries');
  const append = (/** @type {Row} */ row) => {
    const line = h('div', 'entry', draw(row), iconButton('close', `Remove from ${label}`, () => {
      rows.splice(rows.indexOf(row), 1);
      line.remove();
      more.focus();
      changed();
    }));
    return body.appendChild(line);
  };
  const more = button('Add', () => {
    rows.push(blank());
    append(rows[rows.length - 1]).querySelector('input')?.focus();
  }, 'small', 'plus');
  more.ariaLabel = `Add to ${label}`;
  fill(body, rows.map(append));
  return h('div', { class: 'collection', role: 'group', 'aria-label': label }, body, more);
}

/** A written list takes the default's place, so that is a step of its own. @param {Setting} setting */
function list(setting) {
  const { schema, label, value, fallback, secret, set } = setting;
  const inherited = [(secret ? [] : withoutSecrets(schema, fallback)) ?? []].flat();
  if (value !== undefined || inherited.length === 0) return entries(setting);
  const replace = button('Replace the default', () => {
    set(inherited);
    fill(element, entries({ ...setting, value: inherited }));
    element.querySelector('input')?.focus();
  }, 'small');
  replace.ariaLabel = `Replace the default of ${label}`;
  const element = h('div', 'collection inherited', h('p', 'mono', describe(inherited)), replace);
  return element;
}

/** @param {Setting} setting */
function entries({ schema, label, value, secret, set }) {
  const items = schema.items ?? {};
  const rows = [value ?? []].flat().map((item) => ({ item }));
  const changed = () => set(rows.map((row) => row.item).filter((item) => item !== undefined));
  return rowsOf(label, rows, () => ({ item: undefined }), (row) => editor({
    schema: items, label: `An entry of ${label}`, secret, value: row.item,
    set(item) {
      row.item = item;
      changed();
    },
  }), changed);
}

/** @param {Setting} setting @param {Schema} schema That of its values. */
function map({ label, value, secret, set }, schema) {
  const rows = Object.entries(value ?? {}).map(([name, item]) => ({ name, item, box: input() }));
  const blank = { object: {}, array: [], boolean: false, string: '' }[typeOf(schema) ?? ''];
  function changed() {
    const named = rows.filter((row) => row.name);
    for (const row of rows) {
      const twice = named.some((other) => other !== row && other.name === row.name);
      row.box.setCustomValidity(twice ? 'Another entry has this name.' : '');
    }
    set(named.length > 0 ? Object.fromEntries(named.map((row) => [row.name, row.item ?? blank])) : undefined);
  }
  return rowsOf(label, rows, () => ({ name: '', item: undefined, box: input() }), (row) => {
    const edit = (/** @type {object} */ change) => {
      Object.assign(row, change);
      changed();
    };
    row.box = input({ class: 'mono', 'aria-label': `A name in ${label}`, placeholder: 'Name', required: true, value: row.name, oninput: () => edit({ name: row.box.value.trim() }) });
    return h('div', 'named', row.box, editor({ schema, label: `A value in ${label}`, secret, value: row.item, set: (item) => edit({ item }) }));
  }, changed);
}
