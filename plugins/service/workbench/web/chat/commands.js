import { fill, h, newId } from '../kit/dom.js';

/** @import { Composer } from '../kit/chat/composer.js' */

const own = [{ name: 'clear', description: 'Start a new conversation here' }];

/** Suggests commands while a message is a slash and the start of a word. @param {Composer} composer @param {() => Chat.Status['commands']} offered */
export function commandMenu(composer, offered) {
  const { box } = composer;
  const list = h('div', { class: 'commands', role: 'listbox', 'aria-label': 'Commands', id: newId(), hidden: true });
  /** @type {typeof own} */
  let matches = [];
  let chosen = 0;

  /** @param {typeof own} shown */
  function show(shown, index = 0) {
    [matches, chosen] = [shown, index];
    list.hidden = shown.length === 0;
    fill(list, shown.map(({ name, description }, i) => h('div', {
      class: 'entry', role: 'option', id: `${list.id}-${i}`, 'aria-selected': String(i === index),
      onmousedown: (event) => event.preventDefault(), // The box keeps the focus.
      onclick: () => take(name),
    }, h('span', 'mono', `/${name}`), h('span', 'hint clip', description))));
    box.setAttribute('aria-activedescendant', list.children[index]?.id ?? '');
    list.children[index]?.scrollIntoView({ block: 'nearest' });
  }

  /** @param {string} name */
  function take(name) {
    composer.replace({ ...composer.draft, text: `/${name} ` });
    show([]);
  }

  box.setAttribute('aria-controls', list.id);
  box.addEventListener('blur', () => show([]));
  box.addEventListener('input', () => {
    const typed = /^\/(\S*)$/.exec(box.value)?.[1].toLowerCase();
    const all = [...own, ...(offered() ?? []).filter(({ name }) => name !== 'clear')];
    show(typed === undefined ? [] : all.filter(({ name }) => name.toLowerCase().startsWith(typed)).sort((a, b) => a.name.localeCompare(b.name)));
  });
  composer.element.addEventListener('keydown', (event) => {
    if (list.hidden || event.isComposing) return;
    const [step, { name }] = [{ ArrowDown: 1, ArrowUp: -1 }[event.key], matches[chosen]];
    if (event.key === 'Enter' && box.value === `/${name}`) return show([]);
    if (step) show(matches, (chosen + step + matches.length) % matches.length);
    else if (event.key === 'Enter' || event.key === 'Tab') take(name);
    else if (event.key === 'Escape') show([]);
    else return;
    event.preventDefault();
    event.stopPropagation();
  }, { capture: true });
  return list;
}
