import { at, call, withQuery } from '../api.js';
import { codeOf } from '../kit/api.js';
import { debounce, serial } from '../kit/timing.js';
import { complain } from '../kit/toast.js';

/** @import { Composer, Unsent } from '../kit/chat/composer.js' */

/** Keeps what is in a composer on the server, where the account's other devices find it. */
export class Draft {
  /** Tells this page's own draft from another's. */
  #id = crypto.randomUUID();
  /** @type {WeakMap<File, Promise<Chat.Attachment>>} */
  #uploads = new WeakMap();
  /** What the server has, as far as this page knows. @type {Unsent} */
  #saved = { text: '', files: [] };
  #seen = '';

  /** @param {Session} session @param {Composer} composer @param {AbortSignal} signal */
  constructor(session, composer, signal) {
    this.session = session;
    this.composer = composer;
    composer.changed = debounce(this.#save);
    signal.addEventListener('abort', this.#save);
    document.addEventListener('visibilitychange', this.#save, { signal });
  }

  get #edited() {
    const [now, saved] = [this.composer.draft, this.#saved];
    return now.text !== saved.text || now.files.length !== saved.files.length || now.files.some((file, i) => file !== saved.files[i]);
  }

  #save = serial(async () => {
    if (!this.#edited) return;
    const draft = { ...this.composer.draft };
    try {
      await call('PUT', at(this.session, '/chat/draft'), { id: this.#id, ...await this.message(draft) });
      this.#saved = draft;
    } catch (error) {
      if (!['OFFLINE', 'not_found'].includes(codeOf(error))) complain(error);
    }
  });

  /** Takes another page's draft, unless this one has changes of its own to save. @param {Chat.Message} draft */
  hear(draft) {
    const seen = this.#seen;
    this.#seen = JSON.stringify(draft);
    if (this.#edited || this.#seen === seen || draft.id === this.#id) return;
    this.#saved = this.unsent(draft);
    this.composer.replace(this.#saved);
  }

  /** Uploads what has yet to be. @param {Unsent} unsent */
  async message({ text, files }) {
    const uploaded = [];
    for (const file of files) uploaded.push(await this.#upload(file));
    return { text, files: uploaded };
  }

  /** @param {File} file */
  #upload(file) {
    const upload = this.#uploads.get(file) ?? call('POST', withQuery(at(this.session, '/chat/files'), { name: file.name }), file);
    this.#uploads.set(file, upload);
    upload.catch(() => this.#uploads.delete(file));
    return upload;
  }

  /** A file that the server has is stood in for by an empty one, with its name and size. @param {Chat.Message} message @returns {Unsent} */
  unsent({ text, files = [] }) {
    return {
      text,
      files: files.map((stored) => {
        const file = Object.defineProperty(new File([], stored.name), 'size', { value: stored.size });
        this.#uploads.set(file, Promise.resolve(stored));
        return file;
      }),
    };
  }
}
