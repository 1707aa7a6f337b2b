import { fill, h } from '../dom.js';
import { bytes } from '../format.js';
import { complain } from '../toast.js';
import { iconButton } from '../ui.js';
import { fileChip } from './messages.js';

/** Files travel as base64, in a request of at most 32 MiB. */
const maxBytes = 20 << 20;
const maxFiles = 20;

/** @typedef {{text: string, files: File[]}} Unsent */

/** @param {File} file @returns {Promise<{name: string, media_type: string, data: string}>} */
export function encodeFile(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve({ name: file.name, media_type: file.type, data: /;base64,(.*)/.exec(String(reader.result))?.[1] ?? '' });
    reader.onerror = () => reject(new Error(`${file.name} can't be read. It may be a folder, or have been moved.`));
    reader.readAsDataURL(file);
  });
}

/** The box in which a message is written. */
export class Composer {
  #chips = h('div', 'row');
  #action = h('span');
  #running = false;
  /** A message may be sent while a turn runs. */
  queues = false;
  /** Called when the draft may have changed. */
  changed = () => {};

  /**
   * @param {Unsent} draft It is kept up to date, so that it can outlast the box.
   * @param {(message: Unsent) => void} send
   * @param {() => Promise<unknown>} stop
   */
  constructor(draft, send, stop) {
    this.draft = draft;
    this.send = send;
    this.stop = stop;
    this.box = h('textarea', {
      rows: 1, placeholder: 'Write a message', 'aria-label': 'Message', dir: 'auto', value: draft.text,
      oninput: () => this.#typed(),
      onkeydown: (event) => this.#pressed(event),
      // A spreadsheet puts a picture of its cells on the clipboard, beside their text.
      onpaste: ({ clipboardData }) => clipboardData.types.includes('text/plain') || this.attach(clipboardData.files),
    });
    const picker = h('input', {
      type: 'file', multiple: true, hidden: true,
      onchange: () => {
        this.attach(picker.files ?? []);
        picker.value = '';
      },
    });
    this.element = h('div', 'composer', this.#chips, h('div', 'line', iconButton('attach', 'Attach files', () => picker.click()), this.box, this.#action), picker);
    this.#draw();
    requestAnimationFrame(() => this.#typed());
  }

  /** @param {boolean} running */
  setRunning(running) {
    this.#running = running;
    this.#draw();
  }

  /** @param {Iterable<File>} added */
  attach(added) {
    const files = [...this.draft.files, ...added];
    if (files.length > maxFiles || files.reduce((sum, file) => sum + file.size, 0) > maxBytes) {
      complain(`A message takes up to ${maxFiles} files, with ${bytes(maxBytes)} in all. Put larger ones in the workspace.`);
      return;
    }
    this.draft.files = files;
    this.#draw();
  }

  /** Puts a message back, before whatever has been typed since. @param {Unsent} message */
  restore({ text, files }) {
    this.box.value = [text, this.box.value].filter(Boolean).join('\n\n');
    this.#typed();
    this.attach(files);
  }

  /** Takes another draft, in place of what is there. @param {Unsent} draft */
  replace({ text, files }) {
    this.box.value = text;
    this.draft.files = files;
    this.#typed();
    this.#draw();
  }

  #typed() {
    this.draft.text = this.box.value;
    this.changed();
    this.box.style.height = 'auto';
    this.box.style.height = `${this.box.scrollHeight}px`;
  }

  /** @param {KeyboardEvent} event */
  #pressed(event) {
    if (event.isComposing || event.keyCode === 229) return; // Safari ends a composition before its Enter arrives.
    if (event.key === 'Escape' && this.#running) {
      event.preventDefault();
      this.stop().catch(complain);
    }
    if (event.key !== 'Enter' || event.shiftKey || matchMedia('(pointer: coarse)').matches) return;
    event.preventDefault();
    this.#submit();
  }

  #submit() {
    const message = { text: this.box.value.trim(), files: this.draft.files };
    if (!message.text && message.files.length === 0) return;
    if (this.#running && !this.queues) {
      complain('Not sent yet. Wait for the reply, or stop it with Esc.');
      return;
    }
    this.box.value = '';
    this.draft.files = [];
    this.#typed();
    if (this.queues) this.#draw();
    this.send(message);
    this.box.focus();
  }

  #draw() {
    this.changed();
    fill(this.#action, this.#running && iconButton('stop', 'Stop', this.stop, this.queues ? 'round' : 'primary round'),
      (!this.#running || this.queues) && iconButton('up', 'Send', () => this.#submit(), 'primary round'));
    fill(this.#chips, this.draft.files.map((file) => fileChip(file.name, file.size, iconButton('close', `Remove ${file.name}`, () => {
      this.draft.files = this.draft.files.filter((other) => other !== file);
      this.#draw();
      this.box.focus();
    }, 'plain small'))));
  }
}
