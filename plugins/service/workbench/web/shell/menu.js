import { fill, h } from '../kit/dom.js';
import { button, iconButton } from '../kit/ui.js';

/** @import { IconName } from '../kit/icons.js' */

/**
 * A button that drops a list of actions.
 * @param {string} label
 * @param {() => (false | [IconName, string, () => unknown])[]} items
 * @param {IconName} [picture]
 */
export function menu(label, items, picture = 'more') {
  /** @type {HTMLElement} */
  const list = h('div', { class: 'dropdown', popover: 'auto', onclick: () => list.hidePopover() });
  const opener = Object.assign(iconButton(picture, label, () => {}), { popoverTargetElement: list });
  list.addEventListener('beforetoggle', ({ newState }) => {
    if (newState !== 'open') return;
    const { bottom, right } = opener.getBoundingClientRect();
    list.style.inset = `${bottom + 4}px ${innerWidth - right}px auto auto`;
    fill(list, items().map((item) => item && button(item[1], item[2], 'plain', item[0])));
  });
  return [opener, list];
}
