import { assistantMessage, thought, userMessage } from '../kit/chat/messages.js';
import { h } from '../kit/dom.js';
import { parse, StreamedMarkdown } from '../kit/markdown.js';
import { copyButton, notice } from '../kit/ui.js';
import { planCard, toolCard } from './cards.js';

/** A stretch of a chat's log, which grows at its end. */
export class Stretch {
  element = h('div', 'messages');
  /** Of the last turn. @type {Map<string, {tool: Chat.Tool, card: HTMLDetailsElement}>} */
  #tools = new Map();
  /** @type {HTMLElement | undefined} */
  #plan;
  /** @type {{element: HTMLElement, source: string} | undefined} */
  #reply;
  /** What further pieces go into. @type {{kind: string, write(piece: string): void} | undefined} */
  #writing;
  #live = true;

  /** Shows a page. Its last text may yet go on. @param {Chat.Event[]} events */
  static async of(events) {
    const stretch = new Stretch();
    const parsed = await parse(events.map(({ kind, text = '' }) => (kind === 'text' ? text : '')));
    events.forEach((event, i) => stretch.add(event, i < events.length - 1 ? parsed[i] : undefined));
    return stretch;
  }

  /** @param {Chat.Event} event @param {MarkdownDocument} [parsed] Its text, if that is whole. */
  add(event, parsed) {
    if (this.#writing?.kind === event.kind) {
      this.#writing.write(event.text ?? '');
      return;
    }
    if (!event.tool || !this.#tools.has(event.tool.id)) this.#writing = undefined; // News of an earlier call doesn't part a text.
    const element = this.#build(event, parsed);
    if (!element) return;
    element.dataset.at = String(event.at ?? 0);
    if (!element.parentNode) this.element.append(element);
  }

  /** @param {Chat.Event} event @param {MarkdownDocument} [parsed] @returns {HTMLElement | undefined} */
  #build({ kind, text = '', tone, files, tool, plan }, parsed) {
    switch (kind) {
      case 'user':
        this.settle();
        this.#tools.clear();
        [this.#live, this.#plan, this.#reply] = [true, undefined, undefined];
        return userMessage(text, files);
      case 'text':
        return this.#text(text, parsed);
      case 'thought': {
        const element = thought();
        this.#writing = { kind, write: element.write };
        element.write(text);
        return element;
      }
      case 'tool':
        return tool && this.#tool(tool);
      case 'plan':
        this.#plan?.remove();
        return (this.#plan = plan && planCard(plan));
      case 'answer':
        return h('p', 'hint answered', `You answered: ${text}`);
      case 'clear':
        return h('p', 'hint cleared', 'A new conversation');
      case 'end':
        this.settle();
    }
    if (!text) return undefined;
    return tone || kind === 'notice' ? notice(tone ?? '', text) : h('p', 'hint', text);
  }

  /** @param {string} source @param {MarkdownDocument} [parsed] */
  #text(source, parsed) {
    if (parsed) return (this.#reply = { source, element: assistantMessage(source, parsed, false) }).element;
    const streamed = new StreamedMarkdown();
    const reply = (this.#reply = { source: '', element: h('div', 'message assistant', streamed.element) });
    this.#writing = {
      kind: 'text',
      write(piece) {
        reply.source += piece;
        streamed.write(piece);
      },
    };
    this.#writing.write(source);
    return reply.element;
  }

  /** @param {Chat.Tool} tool */
  #tool(tool) {
    const [card, before] = [toolCard(tool, this.#live), this.#tools.get(tool.id)?.card];
    card.open ||= Boolean(before?.open);
    card.dataset.at = before?.dataset.at;
    before?.replaceWith(card);
    this.#tools.set(tool.id, { tool, card });
    return card;
  }

  /** Ends the last turn: nothing of it is running any more. */
  settle() {
    this.#live = false;
    for (const { tool } of [...this.#tools.values()]) if (tool.status === 'in_progress') this.#tool(tool);
    const reply = this.#reply;
    reply?.element.append(h('div', 'after', copyButton(() => reply.source, 'Copy the reply')));
    this.#reply = undefined;
  }
}
