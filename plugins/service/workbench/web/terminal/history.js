import { at, call, withQuery } from '../api.js';
import { dialog } from '../kit/dialog.js';
import { fill, h } from '../kit/dom.js';
import { plural } from '../kit/format.js';
import { button } from '../kit/ui.js';

/** Shows all that a terminal has kept, as plain text that a browser can search and a phone can select. @param {Session} session */
export async function showHistory(session) {
  const path = at(session, '/terminal/history');
  let page = await call('GET', path);
  const [top, text] = [h('div', 'top'), h('pre')];
  const earlier = button('Show earlier', async () => {
    page = await call('GET', withQuery(path, { before: page.from }));
    const below = scroller.scrollHeight - scroller.scrollTop;
    add();
    scroller.scrollTop = scroller.scrollHeight - below;
  }, 'small');
  /** @type {HTMLElement} */
  const scroller = h('div', { class: 'output history', tabindex: 0, 'aria-label': 'History', onscroll: () => scroller.scrollTop < 200 && earlier.isConnected && earlier.click() }, top, text);

  function add() {
    text.prepend(page.text);
    fill(top, page.from > page.first ? earlier : page.first > 0 && h('p', 'hint', `${plural(page.first, 'earlier row is', 'earlier rows are')} no longer kept.`));
  }

  add();
  dialog(`History of ${session.name}`, scroller, 'wide');
  scroller.focus();
  scroller.scrollTop = scroller.scrollHeight;
}
