import { unlessUnsaved } from './kit/dialog.js';
import { fill } from './kit/dom.js';
import { button, notice } from './kit/ui.js';

/** @import { IconName } from './kit/icons.js' */
/** @typedef {{name: string, title: string, icon: IconName, load: () => Promise<{default: (app: App) => Child}>}} Page */

/** By the heading under which the menu lists them. @type {Record<string, Page[]>} */
export const pages = {
  '': [
    { name: 'chat', title: 'Chat', icon: 'chat', load: () => import('./pages/chat.js') },
    { name: 'overview', title: 'Overview', icon: 'overview', load: () => import('./pages/overview.js') },
  ],
  Agent: [
    { name: 'schedules', title: 'Schedules', icon: 'clock', load: () => import('./pages/schedules.js') },
    { name: 'memory', title: 'Memory', icon: 'memory', load: () => import('./pages/memory.js') },
    { name: 'prompts', title: 'Prompt files', icon: 'file', load: () => import('./pages/prompts.js') },
    { name: 'skills', title: 'Skills', icon: 'skills', load: () => import('./pages/skills.js') },
  ],
  'Set up': [
    { name: 'models', title: 'Models', icon: 'models', load: () => import('./pages/models.js') },
    { name: 'channels', title: 'Channels', icon: 'channels', load: () => import('./pages/channels.js') },
    { name: 'plugins', title: 'Plugins', icon: 'plugins', load: () => import('./pages/plugins.js') },
    { name: 'agents', title: 'Agents', icon: 'agents', load: () => import('./pages/agents.js') },
    { name: 'environment', title: 'Environment', icon: 'key', load: () => import('./pages/environment.js') },
    { name: 'settings', title: 'Settings', icon: 'settings', load: () => import('./pages/settings.js') },
  ],
  Watch: [
    { name: 'spend', title: 'Spend', icon: 'spend', load: () => import('./pages/spend.js') },
    { name: 'audit', title: 'Audit log', icon: 'audit', load: () => import('./pages/audit.js') },
    { name: 'traces', title: 'Traces', icon: 'traces', load: () => import('./pages/traces.js') },
    { name: 'safety', title: 'Safety', icon: 'shield', load: () => import('./pages/safety.js') },
  ],
};

/** @param {string} page @param {string} [argument] */
export const href = (page, argument) => (argument ? `#/${page}?${new URLSearchParams({ name: argument })}` : `#/${page}`);

export const unsaved = () => document.querySelector('[data-unsaved]') !== null;

addEventListener('beforeunload', (event) => unsaved() && event.preventDefault());

/** @param {() => unknown} go */
export const leave = (go) => unlessUnsaved(document, go);

/** Shows the page that the address names, from now on. @param {App} app @param {HTMLElement} outlet */
export function route(app, outlet) {
  let visit = new AbortController();

  async function show() {
    visit.abort();
    const { signal } = (visit = new AbortController());
    const [name, query] = location.hash.slice('#/'.length).split('?');
    const all = Object.values(pages).flat();
    const page = all.find((one) => one.name === name) ?? all[0];
    const module = await page.load().catch(() => undefined);
    if (signal.aborted) return;
    document.title = `${page.title} · Reef`;
    for (const open of document.querySelectorAll('dialog')) open.close();
    for (const link of document.querySelectorAll('.menu a')) link.ariaCurrent = link.getAttribute('href') === href(page.name) ? 'page' : null;
    outlet.dataset.page = page.name;
    outlet.focus();
    fill(outlet, module?.default({ ...app, signal, argument: new URLSearchParams(query).get('name') ?? '' })
      ?? notice('bad', "This page couldn't be loaded.", button('Reload', () => location.reload(), 'small')));
    outlet.scrollTop = 0;
  }

  addEventListener('hashchange', ({ oldURL, newURL }) => {
    history.replaceState(null, '', oldURL);
    leave(() => {
      history.replaceState(null, '', newURL);
      show();
    });
  }, { signal: app.signal });
  app.signal.addEventListener('abort', () => visit.abort());
  show();
}
