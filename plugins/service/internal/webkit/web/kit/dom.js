/**
 * Makes an element. A string in place of the props is its class.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Props | string} [props]
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function h(tag, props, ...children) {
  const element = document.createElement(tag);
  add(element, children);
  for (const [name, value] of Object.entries(typeof props === 'string' ? { class: props || undefined } : (props ?? {}))) {
    if (typeof value === 'function') element.addEventListener(name.slice('on'.length), value);
    else if (value === undefined || value === false) continue;
    else if (name === 'value') Object.assign(element, { value });
    else element.setAttribute(name, value === true ? '' : String(value));
  }
  return element;
}

/** @param {ParentNode} parent @param {Child} child */
export function add(parent, child) {
  if (Array.isArray(child)) for (const each of child) add(parent, each);
  else if (child instanceof Node) parent.append(child);
  else if (child || child === 0) parent.append(String(child));
}

/**
 * Replaces an element's content. If that held the focus, the control of the same name gets it.
 * @param {Element} parent
 * @param {Child[]} children
 */
export function fill(parent, ...children) {
  const focused = parent.contains(document.activeElement) ? document.activeElement : null;
  parent.replaceChildren();
  add(parent, children);
  if (!focused) return;
  const nameOf = (/** @type {Element} */ control) => control.getAttribute('aria-label') ?? control.getAttribute('href') ?? control.textContent;
  const heir = [...parent.querySelectorAll(focused.tagName)].find((control) => nameOf(control) === nameOf(focused));
  if (heir instanceof HTMLElement) heir.focus({ preventScroll: true });
}

let lastId = 0;

export const newId = () => `e${++lastId}`;

/**
 * Shows every character of a text: one that is invisible, or that moves others, appears as its number.
 * @param {string} text
 */
export function visible(text) {
  return text.split(/((?![\n\t ])[\p{Cc}\p{Cf}\p{Z}\p{Default_Ignorable_Code_Point}])/u).map((piece, i) =>
    i % 2 === 0 ? piece : h('mark', 'control', `U+${piece.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}`));
}

/**
 * Shows a sentence of the host's, in which `commands` stand between backticks.
 * @param {string} text
 */
export function sentence(text) {
  return text.split(/`([^`\n]+)`/).map((piece, i) => (i % 2 === 0 ? piece : h('code', '', piece)));
}
