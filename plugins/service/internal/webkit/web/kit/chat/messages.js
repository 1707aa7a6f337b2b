import { fill, h, visible } from '../dom.js';
import { bytes, duration } from '../format.js';
import { icon } from '../icons.js';
import { markdown } from '../markdown.js';
import { copyButton } from '../ui.js';

/** The line by which the host tells the model of a file. A sender can type one too, so all in it that may be words is shown. */
const attached = /^\[Attached: memory\/attachments\/(?:[0-9a-f]{16}\/)?[0-9a-f]{10}-([^\s/]{1,100}) \((.{1,80}), (\d{1,10}) bytes\)\]$\n?/gm;

/** @param {string} name @param {number} size @param {Child} [action] */
export const fileChip = (name, size, action) => h('span', 'chip', icon('file'), h('span', 'clip', name), h('span', 'hint', bytes(size)), action);

/** @param {string} text @param {{name: string, size: number, type?: string}[]} [files] @param {Reef.Image[]} [images] */
export function userMessage(text, files = [], images = []) {
  const all = [...files, ...[...text.matchAll(attached)].map(([, name, type, size]) => ({ name, type, size: Number(size) }))];
  const said = text.replace(attached, '').trim();
  return h('div', 'message user',
    images.map((image) => h('img', { src: `data:${image.media_type};base64,${image.data}`, alt: 'An attached image' })),
    all.length > 0 && h('div', 'row', all.map((file) => fileChip(file.name, file.size, file.type && h('span', 'hint', file.type)))),
    said && h('div', { class: 'bubble', dir: 'auto' }, said));
}

/** @param {string} source @param {MarkdownDocument} parsed @param {boolean} final It ends its turn. */
export function assistantMessage(source, parsed, final) {
  return h('div', 'message assistant', markdown(parsed), final && h('div', 'after', copyButton(() => source, 'Copy the reply')));
}

export function thought() {
  const text = h('div', 'inside');
  return Object.assign(h('details', 'step thought', h('summary', '', icon('skills'), h('span', 'grow', 'Reasoning'), icon('chevron')), text), {
    write: (/** @type {string} */ piece) => text.append(piece),
  });
}

/** @param {string} written What the model wrote. @returns {[string, string][]} */
export function argumentsOf(written) {
  try {
    return Object.entries(JSON.parse(written)).map(([name, value]) => [name, typeof value === 'string' ? value : JSON.stringify(value, null, 2)]);
  } catch {
    return written ? [['arguments', written]] : [];
  }
}

/** One call of a tool, folded. */
export class ToolCard {
  id = '';
  finished = false;
  #state = h('span', 'state');
  #time = h('span', 'hint');
  #output = h('div');

  /** @param {string} name @param {string} written Its arguments. @param {string} [summary] */
  constructor(name, written, summary) {
    this.written = written;
    const given = argumentsOf(written);
    const main = summary || (given.find(([key]) => /^(command|path|url|query|pattern)$/.test(key)) ?? given[0])?.[1].slice(0, 200);
    this.element = h('details', 'step tool',
      h('summary', '', this.#state, h('strong', '', name), h('span', 'clip grow mono', main), this.#time, icon('chevron')),
      h('div', 'inside', given.map(([key, value]) => [h('div', 'hint', key), h('pre', '', visible(value))]), this.#output));
    fill(this.#state, icon('tool'));
  }

  start() {
    fill(this.#state, h('i', { class: 'spinner', role: 'img', 'aria-label': 'Running' }));
  }

  /** @param {string} output @param {boolean} failed @param {number} [ms] */
  finish(output, failed, ms) {
    this.finished = true;
    fill(this.#state, h('span', { class: failed ? 'bad' : 'good', role: 'img', 'aria-label': failed ? 'Failed' : 'Done' }, icon(failed ? 'close' : 'check')));
    if (ms) fill(this.#time, duration(ms));
    fill(this.#output, h('div', 'hint', failed ? 'error' : 'result'), h('pre', { tabindex: 0 }, output || '(nothing)'));
  }
}
