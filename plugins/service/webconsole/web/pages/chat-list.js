import { fill, h } from '../kit/dom.js';
import { searchBox } from '../kit/fields.js';
import { when } from '../kit/format.js';
import { icon } from '../kit/icons.js';
import { badge, button, remote } from '../kit/ui.js';
import { matches } from '../page.js';
import { href } from '../router.js';
import { labelOf } from '../settings/values.js';

const pageSize = 50;

/** The list is made anew for each conversation, and goes on from where it was. */
let place = { agent: '', limit: pageSize, search: '', top: 0, sessions: /** @type {Reef.Session[]} */ ([]) };

/** The names of the agent's channels, once they are known. @type {string[] | undefined} */
let channels;

/** A channel's conversations are named CHANNEL:CHAT. @param {string} name */
export function channelOf(name) {
  const prefix = /^([a-z][a-z0-9_-]*):./.exec(name)?.[1];
  return channels ? channels.find((channel) => channel === prefix) : prefix;
}

/** The conversations of every channel, newest first. */
export class ConversationList {
  #body = h('nav', { 'aria-label': 'Conversations', onscroll: ({ target }) => (place.top = target.scrollTop) });
  #drawn = '';

  /** @param {App['api']} api @param {string} current */
  constructor(api, current) {
    this.api = api;
    this.current = current;
    if (place.agent !== api.agent) [place, channels] = [{ agent: api.agent, limit: pageSize, search: '', top: 0, sessions: [] }, undefined];
    const search = searchBox('Search conversations', (words) => {
      place.search = words;
      this.#drawn = '';
      this.#draw();
    });
    search.querySelectorAll('input')[0].value = place.search;
    const fresh = h('a', { class: 'button', href: href('chat'), onclick: () => Object.assign(place, { search: '', top: 0 }) }, icon('plus'), 'New chat');
    this.element = h('aside', 'conversations drawer', fresh, h('div', 'row', search), this.#body);
    if (place.sessions.length > 0) this.#draw();
    queueMicrotask(() => (this.#body.scrollTop = place.top));
  }

  /** Gives the current conversation, if the host has it. */
  async refresh() {
    const { sessions } = await this.api.call('ListSessions', { limit: place.limit });
    if (!channels && [this.current, ...sessions.map(({ name }) => name)].some(channelOf)) channels = (await this.api.call('ListChannels')).channels.map(({ name }) => name);
    place.sessions = sessions;
    this.#draw();
    const listed = sessions.find((session) => session.name === this.current);
    return listed ?? (sessions.length < place.limit ? undefined : (await this.api.call('ListSessions', { name: this.current })).sessions.at(0));
  }

  #draw() {
    const { sessions, search, limit } = place;
    const state = search || JSON.stringify([sessions, new Date().getMinutes()]);
    if (state === this.#drawn) return;
    this.#drawn = state;
    if (search) return fill(this.#body, remote(() => this.#search(search)));
    const more = () => {
      place.limit += pageSize;
      return this.refresh();
    };
    return fill(this.#body, sessions.map((session) => this.#entry(session)),
      sessions.length === 0 && h('p', 'hint', 'Your conversations will be here, from every channel.'),
      sessions.length === limit && button('Show more', more, 'plain small'));
  }

  /** @param {string} search */
  async #search(search) {
    const [{ sessions }, { lines }] = await Promise.all([this.api.call('ListSessions'), this.api.call('ReadSession', { search, limit: 200 })]);
    const excerpts = new Map(lines.map((line) => [line.session, line.excerpt]));
    const found = sessions.filter((session) => excerpts.has(session.name) || matches(search, session.title, session.name)).slice(0, 200);
    return h('div', '', found.map((session) => this.#entry(session, excerpts.get(session.name))), found.length === 0 && h('p', 'hint', 'No conversation has those words.'));
  }

  /** @param {Reef.Session} session @param {string} [excerpt] */
  #entry({ name, title, updated, running }, excerpt) {
    const channel = channelOf(name);
    return h('a', { href: href('chat', name), 'aria-current': name === this.current && 'page' },
      h('div', 'clip title', title || name),
      excerpt && h('div', 'hint excerpt', excerpt),
      h('div', 'row hint', when(updated), channel && badge(labelOf(channel)), running && h('i', { class: 'spinner', role: 'img', 'aria-label': 'Working' })));
  }
}
