import { h, sentence } from './kit/dom.js';

/** The layout of every page but the chat. @param {string} title @param {string} intro @param {Child} actions @param {Child[]} content */
export function page(title, intro, actions, ...content) {
  return h('div', 'page stack', h('header', '', h('div', '', h('h1', '', title), h('p', '', sentence(intro))), h('div', 'row', actions)), content);
}

/** A name that opens something. @param {string} text @param {() => unknown} open */
export const opener = (text, open) => h('button', { type: 'button', class: 'link', onclick: open }, text);

/** Whether some texts hold all the words of a search. @param {string} search @param {(string | undefined)[]} texts */
export function matches(search, ...texts) {
  const all = texts.join(' ').toLowerCase();
  return search.toLowerCase().split(/\s+/).every((word) => all.includes(word));
}

/** A command of the host's, for the agent that the console shows. @param {import('./kit/api.js').Api} api @param {string} words */
export const hostCommand = (api, words) => `host ${api.agent === 'default' ? '' : `--agent-id ${api.agent} `}${words}`;
