import { fill, h } from '../kit/dom.js';
import { icon } from '../kit/icons.js';
import { stored } from '../kit/storage.js';
import { complain } from '../kit/toast.js';
import { notice } from '../kit/ui.js';
import { href, logo, offered, render } from '../page.js';
import { pages } from '../registry.js';
import { menu } from './menu.js';
import { panes } from './panes.js';
import { tabStrip } from './tabs.js';

/** @type {Entry<Context>} */
const launcher = { title: 'New session', icon: 'plus', load: () => import('./launcher.js') };

const lastTab = stored('tab');

function address() {
  const [name, rest] = location.hash.slice('#/'.length).split('?');
  const query = new URLSearchParams(rest);
  return { name, query, id: (name === 'session' && query.get('id')) || '' };
}

/** @param {string} name @param {Entry<Context>} entry */
const pageLink = (name, entry) => h('a', { class: 'button plain square', href: href(name), title: entry.title, 'aria-label': entry.title }, icon(entry.icon));

/** The bar, and under it whatever the address names. @param {Context} context */
export function frame(context) {
  const { desk, signal } = context;
  const strip = tabStrip(desk);
  const sessions = panes(context);
  const outlet = h('main', { class: 'outlet', tabindex: -1 });
  const links = h('nav', { class: 'places', 'aria-label': 'Pages' });
  const offline = notice('warn', "The workbench can't be reached. Trying again…");
  let visit = new AbortController();

  /** Leaves a tab that is gone for the one that this device last had, or any other. */
  function settle() {
    const { name, id } = address();
    if (name === 'new' || Object.hasOwn(pages, name) || desk.order.includes(id)) return true;
    const other = desk.order.includes(lastTab.get()) ? lastTab.get() : desk.order.at(-1);
    location.replace(other ? href('session', { id: other }) : href('new'));
    return false;
  }

  function draw() {
    offline.hidden = desk.online;
    if (!settle()) return;
    const { name, id } = address();
    const waiting = desk.tabs.filter((session) => session.state === 'waiting').length;
    document.title = `${waiting ? `(${waiting}) ` : ''}${desk.sessions.get(id)?.name ?? (pages[name] ?? launcher).title} · Reef`;
    if (id) lastTab.set(id);
    outlet.hidden = Boolean(id);
    strip.show(id);
    sessions.show(id);
  }

  async function navigate() {
    visit.abort();
    const { signal: shown } = (visit = new AbortController());
    const { name, query, id } = address();
    if (desk.sessions.has(id) && !desk.order.includes(id)) desk.arrange([...desk.order, id]).catch(complain);
    fill(outlet);
    draw();
    if (id || address().name !== name) return;
    const content = await render(pages[name] ?? launcher, { ...context, query, signal: AbortSignal.any([signal, shown]) });
    if (shown.aborted) return;
    fill(outlet, content);
    outlet.focus();
  }

  offered(pages, context.user).then((entries) => fill(links, entries.map(([name, entry]) => pageLink(name, entry)),
    menu('Pages', () => entries.map(([name, entry]) => [entry.icon, entry.title, () => (location.hash = href(name))]), 'menu')));
  addEventListener('hashchange', navigate, { signal });
  navigate();
  desk.watch(draw, signal);
  return h('div', 'frame', h('header', 'bar', logo(), strip.element, pageLink('new', launcher), links),
    h('div', { class: 'banners', 'aria-live': 'polite' }, offline), outlet, sessions.element);
}
