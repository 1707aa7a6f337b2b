import { codeOf, messageOf } from '../api.js';
import { h } from '../dom.js';
import { button, notice } from '../ui.js';
import { Composer, encodeFile } from './composer.js';
import { scroller } from './scroller.js';
import { Transcript } from './transcript.js';

/** @import { Api } from '../api.js' */
/** @import { Unsent } from './composer.js' */

const pageLines = 60;

/** After these, the daemon still has the turn. */
const interruptions = ['OFFLINE', 'UNAVAILABLE'];

/** One session, with a box to write in. It fires "began" when a message is sent, and "ended" after any turn. */
export class Conversation extends EventTarget {
  /** The lines that are shown are those after the first number, up to the second. */
  #first = 0;
  #last = 0;
  #loaded = false;
  /** Events are shown that stored lines have yet to replace. */
  #stale = false;
  /** What is being loaded or followed, which the next must wait for. @type {Promise<unknown> | undefined} */
  #work;

  /** @param {Api} api @param {string} name @param {Unsent} draft @param {AbortSignal} signal */
  constructor(api, name, draft, signal) {
    super();
    this.api = api;
    this.name = name;
    this.signal = signal;
    this.transcript = new Transcript(api, () => matchMedia('(pointer: coarse)').matches || this.composer.box.focus());
    this.composer = new Composer(draft, (message) => this.#queue(() => this.#send(message)), () => this.stop());
    this.earlier = Object.assign(button('Show earlier messages', () => this.#showEarlier(), 'small earlier'), { hidden: true });
    this.working = h('div', { class: 'working', role: 'status', 'aria-label': 'Working', hidden: true }, h('i'), h('i'), h('i'));
    this.announcer = h('div', { class: 'unseen', role: 'status' });
    this.unanswered = h('p', { class: 'hint unanswered', hidden: true }, 'No reply came. The turn failed, was stopped, or is going on in a terminal.');
    this.column = h('div', 'column', this.earlier, this.transcript.element, this.unanswered, this.working, this.announcer);
    this.scroller = scroller(this.column, signal);
  }

  stop() {
    return this.api.call('StopTurn', { name: this.name });
  }

  /** Catches up with a session as the host lists it, and follows its turn. It resolves once the lines are shown. @param {Reef.Session} session */
  async update(session) {
    if (this.#work) return;
    if (!this.#loaded) this.#first = this.#last = Math.max(0, session.messages - pageLines);
    if (session.messages > this.#last || this.#stale) await this.#queue(() => this.#catchUp());
    this.unanswered.hidden = session.running || Boolean(this.#work) || !this.transcript.unanswered;
    if (session.running) this.#queue(() => this.#watch((signal) => this.api.stream('Follow', { name: this.name }, signal)));
  }

  /** @param {() => Promise<unknown>} task */
  #queue(task) {
    const work = (this.#work ?? Promise.resolve()).then(task, task).finally(() => {
      if (this.#work === work) this.#work = undefined;
    });
    this.#work = work;
    return work;
  }

  /** The host may end a page early. @param {number} after @param {number} until */
  async #read(after, until) {
    const all = [];
    while (after < until) {
      const { lines } = await this.api.call('ReadSession', { name: this.name, after, limit: Math.min(until - after, pageLines) });
      if (lines.length === 0) break;
      all.push(...lines);
      after = lines[lines.length - 1].number;
    }
    return all;
  }

  async #catchUp(until = Infinity) {
    const lines = await this.#read(this.#last, until).catch((error) => {
      if (codeOf(error) === 'NOT_FOUND') return []; // Its first message was refused.
      throw error;
    });
    await this.transcript.append(lines);
    this.#last = lines.at(-1)?.number ?? this.#last;
    this.#loaded = true;
    this.#stale = false;
    this.earlier.hidden = this.#first === 0;
  }

  async #showEarlier() {
    const from = Math.max(0, this.#first - pageLines);
    const lines = await this.#read(from, this.#first);
    await this.scroller.steady(async () => {
      await this.transcript.prepend(lines);
      this.#first = from;
      this.earlier.hidden = from === 0;
    });
  }

  /** @param {Unsent} message */
  async #send(message) {
    const before = this.#last;
    this.#loaded = true;
    this.transcript.said(message.text, message.files);
    this.scroller.toEnd();
    this.dispatchEvent(new Event('began'));
    const taken = await this.#watch((signal) => this.#deliver(message, signal));
    if (!taken && this.#last === before && !this.signal.aborted) this.composer.restore(message);
  }

  /** @param {Unsent} message @param {AbortSignal} signal */
  async #deliver({ text, files }, signal) {
    const request = { session: this.name, text, files: await Promise.all(files.map(encodeFile)), lasting: true, interactive: true, can_answer: true };
    return this.api.stream('Send', request, signal);
  }

  /**
   * Shows a turn, and says whether the daemon seems to have it. A hidden tab lets go of it, since a browser has only six
   * connections to a host for all its tabs. The turn goes on, and the next update follows it again.
   * @param {(signal: AbortSignal) => Promise<AsyncIterable<Reef.Event>>} open
   */
  async #watch(open) {
    let [connected, heard, refused] = [false, false, false];
    const connection = new AbortController();
    const release = () => (this.signal.aborted || (heard && document.hidden)) && connection.abort();
    this.#setRunning(true);
    try {
      const stream = await open(connection.signal);
      connected = true; // Only now may leaving the page drop it, or an upload would be cut.
      this.signal.addEventListener('abort', release, { signal: connection.signal });
      document.addEventListener('visibilitychange', release, { signal: connection.signal });
      release();
      for await (const event of stream) {
        heard = true;
        release();
        if (event.began) await this.#rewind(event.began);
        if (event.done) this.announcer.textContent = event.done.reply.slice(0, 1000);
        this.transcript.event(event);
      }
    } catch (error) {
      if (this.signal.aborted) return heard;
      if (codeOf(error) === 'ABORTED') this.transcript.keep(h('p', 'hint stopped', 'Stopped.'));
      else refused = !connected || !interruptions.includes(codeOf(error));
      if (refused) this.transcript.keep(notice('bad', messageOf(error)));
    } finally {
      connection.abort();
    }
    this.#stale = true;
    await this.#catchUp().catch(() => {}); // The next update tries again.
    this.#setRunning(false);
    this.dispatchEvent(new Event('ended'));
    return heard || (this.#stale && !refused);
  }

  /** @param {Reef.Began} began */
  async #rewind({ after, text }) {
    await this.#catchUp(after);
    this.transcript.truncate(after);
    this.#last = after;
    this.#first = Math.min(this.#first, after);
    if (text) this.transcript.said(text);
  }

  /** @param {boolean} running */
  #setRunning(running) {
    this.working.hidden = !running;
    this.unanswered.hidden = true;
    this.composer.setRunning(running);
  }
}
