import { h, newId, sentence } from './dom.js';
import { form } from './fields.js';
import { button, iconButton } from './ui.js';

/** Asks first if a form within has changes, which it says with the attribute data-unsaved. @param {ParentNode} within @param {() => unknown} go */
export function unlessUnsaved(within, go) {
  if (within.querySelector('[data-unsaved]')) confirm('Discard your changes?', "They haven't been saved.", 'Discard', go);
  else go();
}

/** @param {string} title @param {Child} content @param {'wide' | ''} [size] */
export function dialog(title, content, size = '') {
  const heading = h('h2', { id: newId() }, title);
  const close = () => unlessUnsaved(element, () => element.close());
  const guard = (/** @type {Event} */ event) => {
    if (!event.cancelable || !element.querySelector('[data-unsaved]')) return;
    event.preventDefault();
    close();
  };
  /** @type {HTMLDialogElement} */
  const element = h('dialog', {
    class: `dialog ${size}`, 'aria-labelledby': heading.id, onclose: ({ target }) => target.remove(),
    oncancel: guard,
    onkeydown: (event) => event.key === 'Escape' && !event.isComposing && guard(event), // A second cancel in a row can't be prevented.
  }, h('header', '', heading, iconButton('close', 'Close', close)), h('div', 'body stack', content));
  document.body.append(element);
  element.showModal();
  const first = element.querySelector('.body :is(input, textarea, select):not([readonly], [disabled], [role=switch])');
  if (first instanceof HTMLElement) first.focus({ preventScroll: true });
  return element;
}

/**
 * A dialog that closes once its form has been taken.
 * @param {string} title
 * @param {string} verb
 * @param {Child} content
 * @param {() => unknown} submit
 * @param {string} [style] The main button's.
 */
export function formDialog(title, verb, content, submit, style) {
  const element = dialog(title, form(verb, content, async () => {
    await submit();
    element.close();
  }, { style, others: button('Cancel', () => element.close()) }));
  element.addEventListener('input', ({ target }) => target instanceof HTMLTextAreaElement && target.toggleAttribute('data-unsaved', true));
  return element;
}

/** Asks before an action that can't be undone. @param {string} title @param {string} text @param {string} verb @param {() => unknown} action */
export const confirm = (title, text, verb, action) => formDialog(title, verb, h('p', '', sentence(text)), action, 'danger');
