import { at, call } from '../api.js';
import { codeOf, messageOf } from '../kit/api.js';
import { meter } from '../kit/chart.js';
import { Composer } from '../kit/chat/composer.js';
import { scroller } from '../kit/chat/scroller.js';
import { dialog } from '../kit/dialog.js';
import { fill, h } from '../kit/dom.js';
import { select } from '../kit/fields.js';
import { compact } from '../kit/format.js';
import { icon } from '../kit/icons.js';
import { sleep } from '../kit/timing.js';
import { complain } from '../kit/toast.js';
import { button, empty, iconButton, notice } from '../kit/ui.js';
import { baseName, stylesheet } from '../page.js';
import { questionCard } from './cards.js';
import { commandMenu } from './commands.js';
import { Draft } from './draft.js';
import { History } from './history.js';
import { hitLine, searcher, sought } from './search.js';

await stylesheet('chat/chat.css');

/** An element that is filled anew only when what it shows has changed. @template Shown @param {string} style @param {(shown: Shown) => Child} draw */
function region(style, draw) {
  const element = h('div', style);
  let last = '';
  return Object.assign(element, {
    show(/** @type {Shown} */ shown) {
      if (last !== JSON.stringify(shown)) fill(element, draw(shown));
      last = JSON.stringify(shown);
    },
  });
}

class ChatView {
  /** @type {Chat.Status | undefined} */
  #status;
  /** The frames and the messages that are being dealt with, each in order. @type {Promise<unknown>} */
  #showing = Promise.resolve();
  #sending = Promise.resolve();
  #running = false;
  #greeting = h('div', 'greeting');
  #working = h('div', { class: 'working', role: 'status', 'aria-label': 'Working', hidden: true }, h('i'), h('i'), h('i'));
  #trouble = h('div', 'problem');
  #questions = h('div', 'stack questions');
  #banner = region('problem', (/** @type {string} */ text) => text && notice('', text, button('Resume', () => this.#resume(), 'small')));
  #queue = region('stack queue', (/** @type {Chat.Message[]} */ queue) => queue.map((message) => this.#queued(message)));
  #pickers = region('row', (/** @type {Chat.Status['pickers']} */ pickers) => pickers?.map((picker) => this.#picker(picker)));
  #context = h('div', 'row hint');

  /** @param {View} view */
  constructor(view) {
    const { session, signal } = view;
    this.view = view;
    /** @type {History} */
    this.history = new History(session, () => this.scroller);
    this.scroller = scroller(h('div', 'column', this.#greeting, this.history.element, this.#questions, this.#working), signal);
    this.composer = Object.assign(new Composer({ text: '', files: [] }, (unsent) => this.#send(unsent), () => this.#stop()), { queues: true });
    this.composer.box.dataset.focus = '';
    this.draft = new Draft(session, this.composer, signal);
    this.element = h('div', {
      class: 'chat-view',
      ondragover: (event) => event.dataTransfer.types.includes('Files') && event.preventDefault(),
      ondrop: (event) => {
        if (event.dataTransfer.files.length === 0) return;
        event.preventDefault();
        this.composer.attach(event.dataTransfer.files);
      },
    }, this.scroller.element, h('div', 'column foot', this.#trouble, this.#banner, this.#queue,
      h('div', 'writing', commandMenu(this.composer, () => this.#status?.commands), this.composer.element), h('div', 'under', this.#pickers, this.#context)));
    fill(view.actions, iconButton('search', 'Search this chat', () => this.#search()));
    this.#follow();
  }

  /** @param {Parameters<typeof call>[0]} method @param {string} rest @param {unknown} [body] */
  #call(method, rest, body) {
    return call(method, at(this.view.session, `/chat${rest}`), body);
  }

  async #follow() {
    const { signal, session } = this.view;
    while (!signal.aborted) {
      const stream = new EventSource(at(session, '/chat/stream'));
      stream.onopen = () => fill(this.#trouble);
      stream.onmessage = ({ data }) => (this.#showing = this.#showing.then(() => this.#take(JSON.parse(data))).catch(complain));
      await new Promise((resolve) => (stream.onerror = signal.onabort = resolve));
      stream.close();
      await sleep(1500);
      if (signal.aborted) return;
      // A stream doesn't say why it was refused.
      await this.#call('GET', '?before=0').catch((error) => codeOf(error) === 'OFFLINE' || fill(this.#trouble, notice('bad', messageOf(error))));
    }
  }

  /** @param {Chat.Frame} frame */
  async #take(frame) {
    await this.history.take(frame);
    if (frame.status) this.#show(frame.status);
    this.#greeting.hidden = !this.history.empty;
    const place = sought.get(this.view.session.id);
    if (sought.delete(this.view.session.id) && place !== undefined) await this.history.reveal(place);
  }

  /** @param {Chat.Status} status */
  #show(status) {
    const { state, runtime, starting, mode, used, size } = (this.#status = status);
    const running = state === 'working' || state === 'waiting';
    if (running !== this.#running) this.composer.setRunning((this.#running = running));
    this.#working.hidden = state !== 'working';
    this.composer.box.placeholder = running ? 'Queue a message' : `Write to ${runtime}`;
    fill(this.#greeting, empty('chat', `${runtime} in ${baseName(this.view.session.dir)}`, 'It keeps working when you leave this page. Type `/` for its commands.'));
    this.#banner.show(state === 'ended' ? status.trouble || `${runtime} isn't running.` : '');
    this.#queue.show(status.queue);
    this.#pickers.show(status.pickers ?? []);
    fill(this.#context, mode && !starting && h('span', '', `Mode: ${mode}`), starting && [h('i', 'spinner'), `${runtime} is starting`], size > 0 && [meter('Context', used / size), `${compact(used)} of ${compact(size)}`]);
    this.#ask(status.questions);
    this.draft.hear(status.draft);
  }

  /** Leaves a card alone while its question is open. @param {Chat.Question[]} questions */
  #ask(questions) {
    const cards = new Map([...this.#questions.children].map((card) => [card.getAttribute('data-id'), card]));
    for (const question of questions) {
      if (cards.delete(question.id)) continue;
      const card = questionCard(question, (option) => this.#call('POST', '/answers', { question: question.id, option }));
      this.#questions.appendChild(card).dataset.id = question.id;
    }
    for (const card of cards.values()) {
      if (card.contains(document.activeElement) && !matchMedia('(pointer: coarse)').matches) this.composer.box.focus();
      card.remove();
    }
  }

  /** @param {Chat.Message} message */
  #queued({ id, text, files = [] }) {
    return h('div', 'chip', icon('clock'), h('span', 'clip grow', text || files.map((file) => file.name).join(', ')),
      button('Send now', () => this.#call('POST', `/messages/${id}/now`).then(() => this.#resume()), 'plain small'),
      iconButton('close', 'Remove from the queue', () => this.#call('DELETE', `/messages/${id}`), 'plain small'));
  }

  /** @param {NonNullable<Chat.Status['pickers']>[number]} picker */
  #picker({ category, value, choices }) {
    const control = select(choices.some(([one]) => one === value) ? choices : [value, ...choices], {
      value, 'aria-label': category === 'model' ? 'Model' : 'Effort',
      onchange: () => this.#call('PUT', '/picks', { category, value: control.value }).catch((error) => {
        control.value = value;
        complain(error);
      }),
    });
    return control;
  }

  async #resume() {
    if (this.#status?.state === 'ended') await this.view.desk.resume(this.view.session);
  }

  /** @param {import('../kit/chat/composer.js').Unsent} unsent */
  #send(unsent) {
    this.scroller.toEnd();
    this.#sending = this.#sending.then(async () => {
      try {
        await this.#call('POST', '/messages', await this.draft.message(unsent));
      } catch (error) {
        this.composer.restore(unsent);
        throw error;
      }
      await this.#resume();
    }).catch(complain);
  }

  /** What was queued goes back into the box, with all its files, even if they are more than the box would let one add. */
  async #stop() {
    /** @type {Chat.Message[]} */
    const dropped = await this.#call('POST', '/stop');
    if (dropped.length === 0) return;
    const all = [...dropped.map((message) => this.draft.unsent(message)), this.composer.draft];
    this.composer.replace({ text: all.map(({ text }) => text).filter(Boolean).join('\n\n'), files: all.flatMap(({ files }) => files) });
  }

  #search() {
    const go = (/** @type {Chat.Hit} */ hit) => {
      box.close();
      this.history.reveal(hit.at).catch(complain);
    };
    const box = dialog('Search this chat', searcher('Words to find', at(this.view.session, '/chat/search'),
      (hits) => hits.length > 0 && h('div', '', hits.map((hit) => hitLine(hit, () => go(hit))))), 'wide');
  }
}

/** @param {View} view */
export default (view) => new ChatView(view).element;
