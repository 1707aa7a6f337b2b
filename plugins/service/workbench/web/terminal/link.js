import { at } from '../api.js';

/** As in socket.go. */
const [statusEnded, statusRefused, maxInput] = [4000, 4001, 16 << 10];

/** The server speaks every 15 s, so after this the line is dead, as when a phone has changed networks. */
const silence = 40_000;

/**
 * @typedef {object} Listener
 * @property {(state: 'open' | 'lost' | 'ended') => void} changed
 * @property {(heading: {cols: number, rows: number, warning?: string}) => void} heading
 * @property {(output: Uint8Array, drawn: () => void) => void} output
 * @property {(reason: string) => void} refused
 */

/** A terminal's socket, which comes back by itself. */
export class Link {
  /** @type {WebSocket | undefined} */
  #socket;
  #timer = 0;
  #failures = 0;

  /** @param {Session} session @param {Listener} listener @param {AbortSignal} signal */
  constructor(session, listener, signal) {
    this.url = `wss://${location.host}${at(session, '/terminal')}`;
    this.listener = listener;
    const hurry = () => this.#failures > 0 && !document.hidden && this.connect();
    addEventListener('online', hurry, { signal });
    document.addEventListener('visibilitychange', hurry, { signal });
    signal.addEventListener('abort', () => this.#drop());
  }

  connect() {
    this.#drop();
    const socket = (this.#socket = Object.assign(new WebSocket(this.url), { binaryType: 'arraybuffer' }));
    this.#after(silence, () => this.#lose());
    socket.onopen = () => this.listener.changed('open');
    socket.onmessage = ({ data }) => {
      this.#failures = 0;
      this.#after(silence, () => this.#lose());
      if (typeof data === 'string') this.listener.heading(JSON.parse(data));
      else this.listener.output(new Uint8Array(data), () => socket === this.#socket && this.report({ shown: data.byteLength }));
    };
    socket.onclose = ({ code, reason }) => {
      if (code === statusRefused) this.listener.refused(reason);
      if (code !== statusEnded) return this.#lose();
      this.#drop();
      this.listener.changed('ended');
    };
  }

  /** @param {object} report */
  report(report) {
    if (this.#socket?.readyState === WebSocket.OPEN) this.#socket.send(JSON.stringify(report));
  }

  /** Keys aren't kept while it is down, since they would reach a screen that nobody has seen. @param {Uint8Array<ArrayBuffer>} keys */
  type(keys) {
    for (let sent = 0; sent < keys.length && this.#socket?.readyState === WebSocket.OPEN; sent += maxInput) this.#socket.send(keys.subarray(sent, sent + maxInput));
  }

  #lose() {
    this.#drop();
    this.#after(Math.min(500 * 2 ** this.#failures++, 10_000), () => this.connect());
    this.listener.changed('lost');
  }

  #drop() {
    clearTimeout(this.#timer);
    if (this.#socket) Object.assign(this.#socket, { onopen: null, onmessage: null, onclose: null }).close();
    this.#socket = undefined;
  }

  /** @param {number} delay @param {() => void} action */
  #after(delay, action) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(action, delay);
  }
}
