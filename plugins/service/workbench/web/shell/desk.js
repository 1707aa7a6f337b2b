import { at, call } from '../api.js';
import { serial } from '../kit/timing.js';
import { href } from '../page.js';
import { onceTrusted } from './trust.js';

/** An account's sessions and tabs, as all its devices have them. */
export class Desk {
  /** @type {Map<string, Session>} */
  sessions = new Map();
  /** The ids of the sessions that have a tab. @type {string[]} */
  order = [];
  /** The two that are side by side, or none. @type {string[]} */
  splits = [];
  online = true;
  #changes = new EventTarget();
  #edits = 0;

  /** Calls a listener now, and after each change. @param {() => void} listener @param {AbortSignal} signal */
  watch(listener, signal) {
    this.#changes.addEventListener('change', listener, { signal });
    listener();
  }

  #tell() {
    this.#changes.dispatchEvent(new Event('change'));
  }

  refresh = serial(async () => {
    const edits = this.#edits;
    const [sessions, tabs] = await Promise.all([call('GET', '/api/sessions'), call('GET', '/api/tabs')]);
    this.sessions = new Map(sessions.map((/** @type {Session} */ session) => [session.id, session]));
    if (edits === this.#edits) this.#take(tabs.order ?? [], tabs.splits ?? []); // Otherwise this device has newer ones.
    this.#tell();
  });

  /** @param {string[]} order @param {string[]} splits */
  #take(order, splits) {
    this.order = order.filter((id) => this.sessions.has(id));
    this.splits = splits.length === 2 && splits.every((id) => this.order.includes(id)) ? splits : [];
  }

  /** Loads them, and keeps them current. @param {AbortSignal} signal */
  async follow(signal) {
    await this.refresh();
    const refresh = () => this.refresh().catch(() => {}); // The banner tells of a lost connection.
    const listen = () => {
      if (signal.aborted) return;
      const events = new EventSource('/api/events');
      const close = () => events.close();
      signal.addEventListener('abort', close);
      events.onmessage = refresh;
      events.onopen = () => {
        this.online = true;
        refresh();
      };
      events.onerror = () => { // A browser gives up by itself after an error's status, such as a proxy's 502.
        close();
        signal.removeEventListener('abort', close);
        this.online = false;
        this.#tell();
        refresh();
        setTimeout(listen, 2000);
      };
    };
    listen();
  }

  get tabs() {
    return this.order.flatMap((id) => this.sessions.get(id) ?? []);
  }

  /** @param {string[]} order @param {string[]} [splits] */
  async arrange(order, splits = this.splits) {
    this.#edits++;
    this.#take(order, splits);
    this.#tell();
    try {
      await call('PUT', '/api/tabs', { order: this.order, splits: this.splits });
    } finally {
      this.#edits++;
      await this.refresh();
    }
  }

  /** Gives a session a tab, and turns to it. @param {string} id */
  async open(id) {
    if (!this.sessions.has(id)) await this.refresh();
    if (!this.order.includes(id)) await this.arrange([...this.order, id]);
    location.hash = href('session', { id });
  }

  /** Starts a session, and opens it. @param {Partial<Session>} wanted */
  create(wanted) {
    return onceTrusted(async () => {
      const { id } = await call('POST', '/api/sessions', wanted);
      await this.open(id);
    });
  }

  /** Gives an ended session a process again. @param {Session} session @param {() => void} [started] */
  resume(session, started) {
    return onceTrusted(() => this.change(session, 'POST', '/start').then(started));
  }

  /** @param {Session} session @param {'POST' | 'PATCH' | 'DELETE'} method @param {string} [rest] @param {unknown} [body] */
  async change(session, method, rest, body) {
    await call(method, at(session, rest), body);
    await this.refresh();
  }
}
