import { h } from '../dom.js';
import { iconButton } from '../ui.js';

/** A pane that stays at the end of its growing content, unless the reader has scrolled up. @param {HTMLElement} content @param {AbortSignal} signal */
export function scroller(content, signal) {
  let following = true;
  let lastTop = 0;
  /** How far it could scroll when it last went to the end. A change of that moves it too, without the reader. */
  let lastRange = 0;
  const toEnd = () => {
    following = true;
    jump.hidden = true;
    pane.scrollTop = pane.scrollHeight;
    lastRange = pane.scrollHeight - pane.clientHeight;
    lastTop = pane.scrollTop;
  };
  const jump = Object.assign(iconButton('down', 'Go to the end', toEnd, 'round jump'), { hidden: true });
  const pane = h('div', {
    class: 'pane', tabindex: 0, role: 'region', 'aria-label': 'Messages',
    onscroll() {
      const atEnd = pane.scrollHeight - pane.scrollTop - pane.clientHeight < 24;
      following = atEnd || (following && (pane.scrollTop >= lastTop || pane.scrollHeight - pane.clientHeight !== lastRange));
      lastTop = pane.scrollTop;
      jump.hidden = following;
    },
    // What the reader unfolds should stay where it is.
    onclick: (event) => event.target.closest('summary') && (following = false),
  }, content);

  /** It stops at the start of a question, so that the answers aren't in view without it. */
  function follow() {
    toEnd();
    const question = content.querySelector('.approval');
    const above = question ? pane.getBoundingClientRect().top - question.getBoundingClientRect().top : 0;
    if (above <= 0) return;
    pane.scrollTop -= above;
    following = false;
  }

  const growth = new ResizeObserver(() => following && follow());
  growth.observe(content);
  growth.observe(pane);
  signal.addEventListener('abort', () => growth.disconnect());

  return {
    element: h('div', 'scrolling', pane, jump),
    toEnd,
    /** Keeps the view still while content is added above it. @param {() => Promise<void>} change */
    async steady(change) {
      following = false;
      const fromEnd = pane.scrollHeight - pane.scrollTop;
      await change();
      pane.scrollTop = pane.scrollHeight - fromEnd;
    },
  };
}
