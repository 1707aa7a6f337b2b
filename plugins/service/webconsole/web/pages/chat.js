import { codeOf, messageOf } from '../kit/api.js';
import { Conversation } from '../kit/chat/conversation.js';
import { confirm, formDialog } from '../kit/dialog.js';
import { fill, h } from '../kit/dom.js';
import { field, input } from '../kit/fields.js';
import { icon } from '../kit/icons.js';
import { poll } from '../kit/timing.js';
import { complain } from '../kit/toast.js';
import { button, iconButton, notice } from '../kit/ui.js';
import { href } from '../router.js';
import { labelOf } from '../settings/values.js';
import { drawerButton, logo } from '../shell.js';
import { drafts, newDraft } from './chat-drafts.js';
import { channelOf, ConversationList } from './chat-list.js';
import { providerDialog } from './models-setup.js';

const ideas = ['What can you do?', 'What is in my workspace?', 'Remind me in 20 minutes to stretch'];

function newName() {
  const random = crypto.getRandomValues(new Uint32Array(1))[0].toString(36);
  return `web-${new Date().toISOString().slice(0, 10).replaceAll('-', '')}-${random}`;
}

/** @param {App} app */
export default function chat({ api, argument, signal, pulse }) {
  const name = argument || newName();
  const draft = drafts.get(`${api.agent}/${argument}`) ?? newDraft();
  drafts.set(`${api.agent}/${argument}`, draft);
  const conversation = new Conversation(api, name, draft, signal);
  const list = new ConversationList(api, name);
  const head = h('div', 'head');
  const problem = h('div', 'problem');
  const footer = h('footer', 'column');
  const greeting = !argument && welcome(api, conversation);
  let shown = '';

  function drawFooter() {
    const channel = channelOf(name);
    fill(footer, problem, channel ? notice('', `This conversation is held on ${labelOf(channel)}. You can read it here, and write there.`) : conversation.composer.element);
  }

  async function look() {
    const session = await list.refresh();
    if (signal.aborted) return;
    if (!conversation.composer.element.isConnected) drawFooter();
    const state = JSON.stringify([session?.title, session?.running]);
    if (state !== shown) fill(head, heading(conversation, session, refresh));
    shown = state;
    if (session) await conversation.update(session);
    fill(problem);
  }
  const refresh = poll(() => look().catch((error) => codeOf(error) === 'OFFLINE' || fill(problem, notice('bad', messageOf(error)))), 3000, signal);

  conversation.column.prepend(greeting || '');
  conversation.addEventListener('began', () => {
    if (greeting) greeting.remove();
    drafts.delete(`${api.agent}/${argument}`);
    drafts.set(`${api.agent}/${name}`, draft);
    if (!signal.aborted) history.replaceState(null, '', href('chat', name));
    setTimeout(refresh, 400);
  });
  conversation.addEventListener('ended', () => Promise.all([refresh(), pulse.refresh()]));
  if (matchMedia('(pointer: fine)').matches) queueMicrotask(() => conversation.composer.box.focus());
  takeShortcuts(conversation, signal);
  drawFooter();

  const hasFiles = (/** @type {DragEvent} */ event) => !channelOf(name) && event.dataTransfer?.types.includes('Files');
  return h('div', 'chat', list.element,
    h('section', {
      class: 'talk',
      ondragover: (event) => hasFiles(event) && event.preventDefault(),
      ondrop(event) {
        if (!hasFiles(event)) return;
        event.preventDefault();
        conversation.composer.attach(event.dataTransfer.files);
      },
    },
    h('header', '', drawerButton(iconButton('list', 'Conversations', () => {}, 'plain opens'), list.element), head),
    conversation.scroller.element,
    footer));
}

/** Esc stops the turn from anywhere on the page, and /new works as in a chat app. @param {Conversation} conversation @param {AbortSignal} signal */
function takeShortcuts(conversation, signal) {
  document.addEventListener('keydown', (event) => {
    const taken = event.defaultPrevented || event.isComposing || document.querySelector('dialog[open], .drawer:popover-open, input:focus, select:focus');
    if (event.key === 'Escape' && !taken && !conversation.working.hidden) conversation.stop().catch(complain);
  }, { signal });
  const { send } = conversation.composer;
  conversation.composer.send = (message) => (message.text.toLowerCase() === '/new' && message.files.length === 0 ? location.assign(href('chat')) : send(message));
}

/** @param {Conversation} conversation @param {Reef.Session | undefined} session @param {() => unknown} changed */
function heading(conversation, session, changed) {
  const { api, name } = conversation;
  if (!session) return h('h1', 'clip grow', 'New chat');
  function rename() {
    const title = input({ value: session?.title, required: true, maxlength: 200 });
    formDialog('Rename the conversation', 'Rename', field('Title', title), () => api.call('SaveSession', { name, title: title.value }).then(changed));
    title.select();
  }
  const remove = () => confirm('Delete this conversation?', 'Its messages are gone for good. Memories, spend and the audit log stay.', 'Delete', async () => {
    await conversation.stop();
    await api.call('DeleteSession', { name });
    location.hash = href('chat');
  });
  return [
    h('h1', 'clip grow', session.title || name),
    session.running && channelOf(name) && button('Stop', () => conversation.stop(), 'small', 'stop'),
    iconButton('edit', 'Rename', rename),
    iconButton('trash', 'Delete', remove),
  ];
}

/** @param {App['api']} api @param {Conversation} conversation */
function welcome(api, { composer }) {
  const below = h('div', 'row');
  async function check() {
    try {
      await api.call('ResolveModel');
      fill(below, ideas.map((text) => button(text, () => {
        composer.restore({ text, files: [] });
        composer.box.focus();
      })));
    } catch (error) {
      fill(below, codeOf(error) === 'FAILED_PRECONDITION'
        ? h('div', 'card stack setup', h('span', 'tile', icon('models')), h('h2', '', 'First, connect a model'),
          h('p', 'hint', 'Use a key from a model service, or a server on your own machine.'), button('Choose a provider', () => providerDialog(api, check), 'primary'))
        : notice('warn', messageOf(error), h('a', { class: 'button small', href: href('models') }, 'Models')));
    }
  }
  check();
  return h('div', 'welcome', logo(), h('h2', '', 'What can I do for you?'), below);
}
