import { h } from '../kit/dom.js';
import { field, toggle } from '../kit/fields.js';
import { stored } from '../kit/storage.js';
import { complain, toast } from '../kit/toast.js';
import { section } from '../kit/ui.js';
import { href } from '../page.js';

/** @import { Desk } from '../shell/desk.js' */

const wanted = stored('notifications');
const on = () => Boolean(wanted.get()) && globalThis.Notification?.permission === 'granted';

/** Tells of chats that need their owner or have finished, apart from the one that is being looked at. @param {Desk} desk @param {AbortSignal} signal */
export function notifyOf(desk, signal) {
  /** @type {Map<string, Session['state']>} */
  const states = new Map();
  desk.watch(() => {
    for (const { id, kind, name, state } of desk.sessions.values()) {
      const before = states.get(id) ?? state;
      states.set(id, state);
      const looking = document.hasFocus() && location.hash === href('session', { id });
      if (kind !== 'chat' || state === before || looking) continue;
      if (state === 'waiting') notify(desk, id, `${name} needs your answer`);
      else if (before !== 'idle' && before !== 'ended' && state !== 'working') notify(desk, id, `${name} has ${state === 'idle' ? 'finished' : 'ended'}`);
    }
  }, signal);
}

/** @param {Desk} desk @param {string} id @param {string} text */
function notify(desk, id, text) {
  if (document.hasFocus() || !on()) return toast(text);
  try {
    new Notification(text, { tag: id, icon: 'icon.svg' }).onclick = () => {
      focus();
      desk.open(id).catch(complain);
    };
  } catch { // A phone's browser has them only by way of a service worker.
    toast(text);
  }
}

export default function settings() {
  const choice = toggle({
    checked: on(),
    async onchange() {
      const granted = choice.checked && await globalThis.Notification?.requestPermission() === 'granted';
      if (choice.checked && !granted) complain("This browser doesn't allow notifications from here. Its settings for the site may change that.");
      wanted.set(granted ? 'on' : '');
      choice.checked = granted;
    },
  });
  return section('On this device', null, h('div', 'card',
    field('Notify me of chats', choice, "When one needs your answer or has finished, while the workbench is open in a desktop's browser.")));
}
