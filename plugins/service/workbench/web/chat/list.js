import { h } from '../kit/dom.js';
import { when } from '../kit/format.js';
import { icon } from '../kit/icons.js';
import { badge, empty, section } from '../kit/ui.js';
import { href, page, stylesheet } from '../page.js';
import { hitLine, searcher, sought } from './search.js';

await stylesheet('chat/chat.css');

const mostListed = 400;

/** @param {Context} context */
export default function chats({ desk }) {
  /** @param {Session} chat @param {Chat.Hit[]} hits */
  const entry = ({ id, name, state, updated_at: time }, hits) => [
    h('a', { class: 'entry', href: href('session', { id }) }, icon('chat'), h('span', 'title clip grow', name),
      state === 'waiting' && badge('Needs you', 'warn'), state === 'working' && badge('Working', 'info'), h('span', 'hint', when(time))),
    hits.map((hit) => hitLine(hit, () => {
      sought.set(id, hit.at);
      location.hash = href('session', { id });
    })),
  ];

  return page('All chats', 'A chat stays here when its tab is closed.', null, searcher('Search all chats', '/api/chats/search', (hits, query) => {
    const found = Map.groupBy(hits, (hit) => hit.session);
    const listed = [...desk.sessions.values()]
      .filter(({ id, kind, name, dir }) => kind === 'chat' && (found.has(id) || `${name} ${dir}`.toLowerCase().includes(query.toLowerCase())))
      .sort((a, b) => Date.parse(b.updated_at) - Date.parse(a.updated_at));
    if (listed.length === 0) return !query && empty('chat', 'No chats yet', 'Start one with the plus above.');
    return [
      [...Map.groupBy(listed.slice(0, mostListed), (chat) => chat.dir)].map(([dir, all]) =>
        section(dir, null, h('div', 'card listing', all.map((chat) => entry(chat, found.get(chat.id) ?? []))))),
      listed.length > mostListed && h('p', 'hint', `These are the newest ${mostListed}. A search finds the others.`),
    ];
  }));
}
