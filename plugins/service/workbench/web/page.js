import { messageOf } from './kit/api.js';
import { h, sentence } from './kit/dom.js';
import { button, notice } from './kit/ui.js';

/** The layout of a whole page. @param {string} title @param {string} intro @param {Child} actions @param {Child[]} content */
export function page(title, intro, actions, ...content) {
  return h('div', 'page stack', h('header', '', h('div', '', h('h1', '', title), intro && h('p', '', sentence(intro))), h('div', 'row', actions)), content);
}

/** The address of a page. "session" takes an id, and "new" a project and a path. @param {string} name @param {Record<string, string>} [query] */
export const href = (name, query) => (query ? `#/${name}?${new URLSearchParams(query)}` : `#/${name}`);

/** Adds a part's styles, for a module to await at its top. @param {string} path Such as "chat/chat.css". */
export function stylesheet(path) {
  return new Promise((done) => document.head.append(h('link', { rel: 'stylesheet', href: path, onload: done, onerror: done })));
}

/**
 * Loads an entry and makes its content, or says why it can't.
 * @template {Context} Given
 * @param {Entry<Given>} entry
 * @param {Given} given
 */
export async function render(entry, given) {
  try {
    const module = await entry.load();
    return given.signal.aborted ? null : await module.default(given);
  } catch (error) {
    return h('div', 'page', notice('bad', messageOf(error), button('Reload', () => location.reload(), 'small')));
  }
}

/** The entries that an account has. @param {Record<string, Entry<Context>>} entries @param {User} user */
export async function offered(entries, user) {
  const all = Object.entries(entries);
  const has = await Promise.all(all.map(async ([, entry]) => !entry.offered || entry.offered(user)).map((answer) => answer.catch(() => false)));
  return all.filter((_, i) => has[i]);
}

export const logo = () => h('img', { class: 'logo', src: 'icon.svg', alt: '' });

/** A folder's or a file's own name. @param {string} path */
export const baseName = (path) => path.slice(path.lastIndexOf('/') + 1) || path;
