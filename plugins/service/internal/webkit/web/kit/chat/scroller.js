import { h } from '../dom.js';
import { iconButton } from '../ui.js';

/** A pane that stays at the end of its growing content, unless the reader has scrolled up. @param {HTMLElement} content @param {AbortSignal} signal */
export function scroller(content, signal) {
  let following = true;
  let lastTop = 0;
  const toEnd = () => {
    following = true;
    jump.hidden = true;
    pane.scrollTop = pane.scrollHeight;
  };
  const jump = Object.assign(iconButton('down', 'Go to the end', toEnd, 'round jump'), { hidden: true });
  const pane = h('div', {
    class: 'pane', tabindex: 0, role: 'region', 'aria-label': 'Messages',
    onscroll() {
      const atEnd = pane.scrollHeight - pane.scrollTop - pane.clientHeight < 24;
      following = atEnd || (following && pane.scrollTop >= lastTop);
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
