import { at, call, withQuery } from '../api.js';
import { fill, h } from '../kit/dom.js';
import { button } from '../kit/ui.js';
import { Stretch } from './transcript.js';

/** @import { scroller } from '../kit/chat/scroller.js' */

/** As much of a chat's log as is on the page. */
export class History {
  #from = 0;
  #last = new Stretch();
  #stretches = h('div', 'transcript');
  #earlier = Object.assign(button('Show earlier messages', () => this.#showEarlier(), 'small earlier'), { hidden: true });
  element = h('div', '', this.#earlier, this.#stretches);

  /** @param {Session} session @param {() => ReturnType<typeof scroller>} pane */
  constructor(session, pane) {
    this.session = session;
    this.pane = pane;
  }

  get empty() {
    return !this.#stretches.querySelector('[data-at]');
  }

  /** @param {Chat.Frame} frame */
  async take({ reset, events, from, status }) {
    if (reset) {
      this.#last = await Stretch.of(events);
      fill(this.#stretches, this.#last.element);
      this.#startAt(from);
    } else {
      for (const event of events) this.#last.add(event);
    }
    if (status?.state === 'ended') this.#last.settle();
  }

  /** @param {number} from */
  #startAt(from) {
    this.#from = from;
    this.#earlier.hidden = from === 0;
  }

  async #showEarlier() {
    const before = this.#from;
    /** @type {Chat.Frame} */
    const { events, from } = await call('GET', withQuery(at(this.session, '/chat'), { before }));
    const stretch = await Stretch.of(events);
    stretch.settle();
    if (before !== this.#from) return;
    await this.pane().steady(async () => {
      this.#stretches.prepend(stretch.element);
      this.#startAt(from);
    });
  }

  /** Scrolls to an event, however far back it is. @param {number} place */
  async reveal(place) {
    while (this.#from > place) await this.#showEarlier();
    const placeOf = (/** @type {Element} */ element) => Number(element.getAttribute('data-at'));
    const found = [...this.#stretches.querySelectorAll('[data-at]')].filter((element) => placeOf(element) <= place).sort((a, b) => placeOf(a) - placeOf(b)).at(-1);
    await this.pane().steady(async () => {}); // It no longer follows the end.
    this.#stretches.querySelector('.found')?.classList.remove('found');
    if (found instanceof HTMLDetailsElement) found.open = true;
    found?.classList.add('found');
    found?.scrollIntoView({ block: 'center' });
  }
}
