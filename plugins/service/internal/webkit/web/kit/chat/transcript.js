import { add, fill, h } from '../dom.js';
import { parse, StreamedMarkdown } from '../markdown.js';
import { notice } from '../ui.js';
import { approvalCard } from './approval.js';
import { assistantMessage, thought, ToolCard, userMessage } from './messages.js';

/** @import { Api } from '../api.js' */
/** @typedef {Map<string, ToolCard>} Calls */

/** A conversation on the page: its stored lines and, below them, the events of a turn that is going on. */
export class Transcript {
  #stored = h('div', 'messages');
  #live = h('div', 'messages');
  element = h('div', 'transcript', this.#stored, this.#live);

  /** The calls of the newest stored message. A model may use an id again, so none is looked up further back. @type {Calls} */
  #calls = new Map();
  /** The calls that only events have told of. @type {ToolCard[]} */
  #unstored = [];
  /** Results whose calls are on an earlier page. @type {Reef.Message[]} */
  #strays = [];
  /** @type {Map<string, HTMLElement>} */
  #approvals = new Map();
  /** What the model is writing now. @type {{reply?: StreamedMarkdown, thought?: ReturnType<typeof thought>}} */
  #writing = {};

  /** @param {Api} api @param {() => void} [refocus] Called when an approval that held the focus is gone. */
  constructor(api, refocus) {
    this.api = api;
    this.refocus = refocus;
  }

  /** Whether it ends with neither a reply nor a word on why there is none. */
  get unanswered() {
    return Boolean(this.#stored.lastElementChild?.matches('.user, .tool'));
  }

  /** Shows lines before those that are there. @param {Reef.TranscriptLine[]} lines */
  async prepend(lines) {
    const build = await this.#prepare(lines);
    const [calls, later] = [new Map(), this.#strays.splice(0)];
    this.#stored.prepend(build(calls, []));
    for (const result of later) this.#finish(result, calls);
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
    const built = build(this.#calls, this.#unstored);
    if (built.firstElementChild?.matches('.user')) built.firstElementChild.after(...thoughts);
    add(this.#stored, [built, kept]);
    this.#unstored = [];
    this.#approvals.clear();
    this.#writing = {};
    fill(this.#live);
  }

  /** Drops the lines after one, which events are about to repeat. @param {number} number */
  truncate(number) {
    const shown = [...this.#stored.children];
    const first = shown.findIndex((element) => Number(element.getAttribute('data-line')) > number);
    if (first < 0) return;
    for (const element of shown.slice(first)) element.remove();
    this.#calls.clear();
  }

  /** @param {Reef.TranscriptLine[]} lines */
  async #prepare(lines) {
    const parsed = await parse(lines.map(({ message }) => (message?.role === 'ROLE_ASSISTANT' ? message.text : '')));
    return (/** @type {Calls} */ calls, /** @type {ToolCard[]} */ spare) => {
      const built = document.createDocumentFragment();
      lines.forEach((line, i) => {
        for (const element of this.#show(line, parsed[i], calls, spare)) built.appendChild(element).dataset.line = String(line.number);
      });
      return built;
    };
  }

  /**
   * @param {Reef.TranscriptLine} line @param {MarkdownDocument} parsed @param {Calls} calls
   * @param {ToolCard[]} spare Cards from events, which know more than a line does.
   * @returns {HTMLElement[]}
   */
  #show({ message, said }, parsed, calls, spare) {
    if (message?.role !== 'ROLE_TOOL') calls.clear();
    switch (message?.role) {
      case 'ROLE_USER':
        return [userMessage(said, [], message.images)];
      case 'ROLE_ASSISTANT': {
        const cards = message.tool_calls.map((call) => {
          const at = spare.findIndex((card) => card.id === call.id && card.written === call.arguments);
          const card = at < 0 ? cardOf(call) : spare.splice(at, 1)[0];
          calls.set(call.id, card);
          return card.element;
        });
        return message.text.trim() ? [assistantMessage(message.text, parsed, cards.length === 0), ...cards] : cards;
      }
      case 'ROLE_TOOL':
        this.#finish(message, calls);
    }
    return [];
  }

  /** @param {Reef.Message} result @param {Calls} calls */
  #finish(result, calls) {
    const card = calls.get(result.tool_call_id);
    if (card) card.finish(result.text, result.failed);
    else this.#strays.push(result);
  }

  /** @param {string} text @param {{name: string, size: number}[]} [files] */
  said(text, files) {
    this.#calls.clear();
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
    if (settled) this.#dismiss(settled);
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

  /** A turn that is resumed goes on with a stored call. @param {Reef.ToolActivity} call */
  #place(call) {
    this.#writing = {};
    const open = [...this.#calls.values(), ...this.#unstored].findLast((card) => card.id === call.id && !card.finished);
    if (open) return open;
    const card = cardOf(call);
    this.#unstored.push(card);
    this.#live.append(card.element);
    return card;
  }

  /** @param {Reef.Approval} approval */
  #ask(approval) {
    this.#dismiss(approval.id);
    this.#approvals.set(approval.id, this.#live.appendChild(approvalCard(this.api, approval, () => this.#dismiss(approval.id))));
  }

  /** @param {string} id An approval's. */
  #dismiss(id) {
    const card = this.#approvals.get(id);
    if (card?.contains(document.activeElement)) this.refocus?.();
    card?.remove();
  }
}

/** @param {Reef.ToolCall & {summary?: string}} call */
const cardOf = (call) => Object.assign(new ToolCard(call.name, call.arguments, call.summary), { id: call.id });
