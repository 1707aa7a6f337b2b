import { call } from './api.js';
import { notifyOf } from './chat/notify.js';
import { codeOf, gateway, messageOf } from './kit/api.js';
import { fill, h } from './kit/dom.js';
import { button, notice } from './kit/ui.js';
import { logo } from './page.js';
import { Desk } from './shell/desk.js';
import { frame } from './shell/frame.js';

/** Lasts while somebody is signed in. */
const visit = new AbortController();

/** @param {string} title @param {Child[]} content */
function showGate(title, ...content) {
  visit.abort();
  document.title = 'Reef Workbench';
  fill(document.body, h('main', 'gate', h('div', 'stack', logo(), h('h1', '', title), content)));
}

gateway.addEventListener('refused', () => showGate('Reef Workbench',
  h('p', 'hint', 'Coding agents and terminals that keep running while you are away.'),
  h('a', { class: 'button primary', href: '/auth/github/login' }, 'Sign in with GitHub')));

try {
  const user = await call('GET', '/api/auth/me');
  const desk = new Desk();
  await desk.follow(visit.signal);
  notifyOf(desk, visit.signal);
  fill(document.body, frame({ user, desk, signal: visit.signal, query: new URLSearchParams() }));
} catch (error) {
  if (codeOf(error) !== 'authentication_required') {
    showGate("The workbench can't start", notice('bad', messageOf(error)), button('Try again', () => location.reload(), 'primary'));
  }
}
