import { fill, h } from '../kit/dom.js';
import { badge, iconButton } from '../kit/ui.js';
import { href, render } from '../page.js';
import { kinds } from '../registry.js';
import { move, remove, rename, split } from './actions.js';
import { menu } from './menu.js';

const roomForTwo = matchMedia('(min-width: 900px)');

/** @type {Entry<View>} */
const files = { title: 'Files', icon: 'folder', load: () => import('../files/rail.js') };

/** The sessions on the screen. One that is out of sight has no view, and costs this device nothing. @param {Context} context */
export function panes(context) {
  const element = h('main', 'panes');
  /** @type {Map<string, ReturnType<typeof pane>>} */
  const open = new Map();
  let current = '';

  /** @param {string} id Empty for none. */
  function show(id) {
    const { splits, sessions } = context.desk;
    const wanted = (splits.includes(id) && roomForTwo.matches ? splits : [id]).flatMap((one) => sessions.get(one) ?? []);
    for (const [one, shown] of open) {
      if (wanted.some((session) => session.id === one)) continue;
      shown.close();
      open.delete(one);
    }
    wanted.forEach((session, index) => {
      const shown = open.get(session.id) ?? pane(context, session);
      open.set(session.id, shown);
      if (element.children[index] !== shown.element) element.insertBefore(shown.element, element.children[index] ?? null);
      shown.element.classList.toggle('current', session.id === id);
    });
    element.hidden = !id;
    if (id !== current) open.get(id)?.focus();
    current = id;
  }

  roomForTwo.addEventListener('change', () => show(current), { signal: context.signal });
  return { element, show };
}

/** @param {Context} context @param {Session} session */
function pane(context, session) {
  const { desk } = context;
  const life = new AbortController();
  /** @param {AbortSignal} signal @returns {View} */
  const viewFor = (signal) => ({ ...context, signal, actions, get session() { return session; } });
  const signal = AbortSignal.any([context.signal, life.signal]);
  const [about, actions, content] = [h('div', 'about'), h('div', 'tools'), h('div', 'content')];
  const rail = fileRail(viewFor, signal);
  /** @type {HTMLElement} */
  const element = h('section', { class: 'pane', onfocusin: () => element.matches('.current') || location.replace(href('session', { id: session.id })) },
    h('header', '', about, actions, rail.opener, menu('More', () => menuItems(desk, session))), h('div', 'beside', content, rail.element));
  desk.watch(() => {
    session = desk.sessions.get(session.id) ?? session;
    element.ariaLabel = session.name;
    fill(about, h('span', 'title clip', session.name), h('span', { class: 'hint clip', title: session.dir }, session.dir), session.bypass && badge('No prompts', 'warn'));
  }, signal);
  const ready = render(kinds[session.kind], viewFor(signal)).then((view) => fill(content, view));
  return {
    element,
    async focus() {
      await ready;
      const target = content.querySelector('[data-focus]');
      if (target instanceof HTMLElement && !element.contains(document.activeElement)) target.focus();
    },
    close() {
      life.abort();
      element.remove();
    },
  };
}

/** @param {(signal: AbortSignal) => View} viewFor @param {AbortSignal} signal */
function fileRail(viewFor, signal) {
  const element = h('aside', { class: 'rail', 'aria-label': 'Files', hidden: true });
  let shown = new AbortController();
  const opener = iconButton(files.icon, files.title, async () => {
    shown.abort();
    shown = new AbortController();
    if (element.hidden) fill(element, await render(files, viewFor(AbortSignal.any([signal, shown.signal]))));
    element.hidden = !element.hidden;
    opener.ariaExpanded = String(!element.hidden);
  });
  opener.ariaExpanded = 'false';
  return { element, opener };
}

/** @param {Context['desk']} desk @param {Session} session @returns {ReturnType<Parameters<typeof menu>[1]>} */
function menuItems(desk, session) {
  const { id, dir, project } = session;
  const index = desk.order.indexOf(id);
  const paired = desk.splits.includes(id);
  return [
    ['edit', 'Rename', () => rename(desk, session)],
    ['tool', 'New shell here', () => desk.create({ kind: 'terminal', runtime: 'shell', dir, project, parent: session.kind === 'chat' ? id : '' })],
    roomForTwo.matches && !paired && desk.order.length > 1 && ['split', 'Side by side', () => split(desk, session)],
    roomForTwo.matches && paired && ['screen', 'One at a time', () => desk.arrange(desk.order, [])],
    index > 0 && ['left', 'Move tab left', () => move(desk, id, index - 1)],
    index < desk.order.length - 1 && ['right', 'Move tab right', () => move(desk, id, index + 1)],
    session.state !== 'ended' && ['stop', 'End', () => desk.change(session, 'POST', '/end')],
    ['trash', 'Delete', () => remove(desk, session)],
  ];
}
