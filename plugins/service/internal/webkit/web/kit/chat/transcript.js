import { add, fill, h } from '../dom.js';
import { parse, StreamedMarkdown } from '../markdown.js';
import { notice } from '../ui.js';
import { approvalCard } from './approval.js';
import { assistantMessage, thought, ToolCard, userMessage } from './messages.js';

/** @import { Api } from '../api.js' */

/** A conversation on the page: its stored lines and, below them, the events of a turn that is going on. */
export class Transcript {
  #stored = h('div', 'messages');
  #live = h('div', 'messages');
  element = h('div', 'transcript', this.#stored, this.#live);

  /** @type {Map<string, ToolCard>} */
  #tools = new Map();
  /** Results whose calls are on an earlier page. @type {Map<string, Reef.Message>} */
  #strays = new Map();
  /** @type {Map<string, HTMLElement>} */
  #approvals = new Map();
  /** What the model is writing now. @type {{reply?: StreamedMarkdown, thought?: ReturnType<typeof thought>}} */
  #writing = {};

  /** @param {Api} api */
  constructor(api) {
    this.api = api;
  }

  /** Shows lines before those that are there. @param {Reef.TranscriptLine[]} lines */
  async prepend(lines) {
    this.#stored.prepend((await this.#prepare(lines))());
  }

  /**
   * Shows lines after those that are there, in place of the events that led to them.
   * What no line holds, such as reasoning and notices, stays until the page is left.
   * @param {Reef.TranscriptLine[]} lines
   */
  async append(lines) {
    const build = await this.#prepare(lines);
    const thoughts = [...this.#live.querySelectorAll('.thought')];
    const kept = [...this.#live.querySelectorAll('.kept')];
    const built = build();
    if (built.firstElementChild?.matches('.user')) built.firstElementChild.after(...thoughts);
    add(this.#stored, [built, kept]);
    this.#approvals.clear();
    this.#writing = {};
    fill(this.#live);
  }

  /** Drops the lines after one, which events are about to repeat. @param {number} number */
  truncate(number) {
    for (const element of this.#stored.querySelectorAll('[data-line]')) {
      if (Number(element.getAttribute('data-line')) > number) element.remove();
    }
  }

  /** @param {Reef.TranscriptLine[]} lines */
  async #prepare(lines) {
    const parsed = await parse(lines.map(({ message }) => (message?.role === 'ROLE_ASSISTANT' ? message.text : '')));
    return () => {
      const built = document.createDocumentFragment();
      lines.forEach((line, i) => {
        for (const element of this.#show(line, parsed[i])) built.appendChild(element).dataset.line = String(line.number);
      });
      return built;
    };
  }

  /** @param {Reef.TranscriptLine} line @param {MarkdownDocument} parsed @returns {HTMLElement[]} */
  #show({ message, said }, parsed) {
    switch (message?.role) {
      case 'ROLE_USER':
        return [userMessage(said, [], message.images)];
      case 'ROLE_ASSISTANT': {
        const calls = message.tool_calls.map((call) => this.#tool(call).element);
        return message.text.trim() ? [assistantMessage(message.text, parsed, calls.length === 0), ...calls] : calls;
      }
      case 'ROLE_TOOL':
        if (!this.#tools.has(message.tool_call_id)) this.#strays.set(message.tool_call_id, message);
        this.#tools.get(message.tool_call_id)?.finish(message.text, message.failed);
    }
    return [];
  }

  /** @param {Reef.ToolCall & {summary?: string}} call */
  #tool(call) {
    const card = this.#tools.get(call.id) ?? new ToolCard(call.name, call.arguments, call.summary);
    this.#tools.set(call.id, card);
    const result = this.#strays.get(call.id);
    if (result) card.finish(result.text, result.failed);
    return card;
  }

  /** @param {string} text @param {{name: string, size: number}[]} [files] */
  said(text, files) {
    this.#live.append(userMessage(text, files));
  }

  /** Adds something that stays when the turn has ended. @param {HTMLElement} element */
  keep(element) {
    element.classList.add('kept');
    this.#live.append(element);
  }

  /** @param {Reef.Event} event */
  event({ text, reasoning, retry, notice: told, tool_started: started, tool_finished: finished, approval, settled }) {
    if (text) this.#reply().write(text);
    if (reasoning) (this.#writing.thought ??= this.#live.appendChild(thought())).write(reasoning);
    if (retry) this.#dropWriting();
    if (retry ?? told) this.keep(notice('', (retry ?? told)?.text));
    if (started) this.#place(started).start();
    if (finished) this.#place(finished).finish(finished.output, finished.failed, finished.duration_ms);
    if (approval) this.#ask(approval);
    if (settled) this.#approvals.get(settled)?.remove();
  }

  #reply() {
    if (!this.#writing.reply) {
      this.#writing.reply = new StreamedMarkdown();
      this.#live.append(h('div', 'message assistant', this.#writing.reply.element));
    }
    return this.#writing.reply;
  }

  #dropWriting() {
    this.#writing.reply?.element.parentElement?.remove();
    this.#writing.thought?.remove();
    this.#writing = {};
  }

  /** @param {Reef.ToolActivity} call */
  #place(call) {
    const card = this.#tool(call);
    if (!this.element.contains(card.element)) this.#live.append(card.element);
    this.#writing = {};
    return card;
  }

  /** @param {Reef.Approval} approval */
  #ask(approval) {
    const card = approvalCard(this.api, approval, () => card.remove());
    this.#approvals.get(approval.id)?.remove();
    this.#approvals.set(approval.id, this.#live.appendChild(card));
  }
}
