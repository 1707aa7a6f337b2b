import { request } from './api.js';
import { add, fill, h } from './dom.js';
import { serial, sleep } from './timing.js';
import { copyButton } from './ui.js';

/**
 * Has the plugin parse texts. If it can't, they are shown as they were written.
 * @param {string[]} texts
 * @returns {Promise<MarkdownDocument[]>}
 */
export async function parse(texts) {
  try {
    return texts.some(Boolean) ? await (await request('markdown', { method: 'POST', body: JSON.stringify(texts) })).json() : texts.map(unparsed);
  } catch {
    return texts.map(unparsed);
  }
}

/** @param {string} text @returns {MarkdownDocument} */
const unparsed = (text) => ({ blocks: text ? [{ tag: 'p', text }] : [], open: text });

/** @param {MarkdownDocument} parsed */
export const markdown = (parsed) => h('div', 'markdown', parsed.blocks.map(build));

/** @param {MarkdownNode} node @returns {Child} */
function build({ tag, text = '', children = [], href, language, align, start, task }) {
  const content = [text, children.map(build)];
  switch (tag) {
    case undefined:
      return text;
    case 'a':
      return h('a', { href, title: href, target: '_blank', rel: 'noopener noreferrer' }, content);
    case 'pre': {
      const code = h('code', '', text);
      return h('div', 'code', h('header', '', h('span', '', language), copyButton(() => code.textContent, 'Copy the code')), h('pre', { tabindex: 0 }, code));
    }
    case 'table':
      return h('div', { class: 'scroller', tabindex: 0 }, h('table', '', content));
    case 'ol':
      return h('ol', { start: start ?? 0 }, content);
    case 'li':
      return h('li', task && 'task', task && h('input', { type: 'checkbox', disabled: true, checked: task === 'completed', 'aria-label': 'Done' }), content);
    default:
      return h(tag, { 'data-align': align }, content);
  }
}

/**
 * Markdown that arrives in pieces. Only its last block is parsed again and, once that is long, only each time that it has
 * grown by a quarter. In between, pieces are added as plain text. So the work is linear in the length.
 */
export class StreamedMarkdown {
  static #short = 2048;

  #settled = h('div', 'blocks');
  #last = h('div', 'blocks');
  element = h('div', 'markdown', this.#settled, this.#last);
  /** The source that isn't settled, and how much of that has been parsed and shown. */
  #open = '';
  #parsed = 0;
  #unshown = '';

  /** @param {string} piece */
  write(piece) {
    this.#open += piece;
    this.#unshown += piece;
    this.#draw();
  }

  #draw = serial(async () => {
    const { length } = this.#open;
    if (length > StreamedMarkdown.#short && length < 1.25 * this.#parsed) this.#extend();
    else await this.#reparse();
    await sleep(60);
  });

  #extend() {
    const leaves = this.#last.querySelectorAll('p, pre code, td');
    add(leaves[leaves.length - 1] ?? this.#last, this.#unshown);
    this.#unshown = '';
  }

  async #reparse() {
    const source = this.#open;
    this.#unshown = '';
    const [{ blocks, open }] = await parse([source]);
    const done = open.length < source.length ? blocks.splice(0, blocks.length - 1) : [];
    add(this.#settled, done.map(build));
    fill(this.#last, blocks.map(build));
    this.#open = this.#open.slice(source.length - open.length);
    this.#parsed = open.length;
  }
}
