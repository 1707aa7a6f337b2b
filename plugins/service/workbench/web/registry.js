import { hasPlaces } from './projects/gate.js';

// Each entry is a module whose default export makes its content. See View, Context and Entry in app.d.ts.

/** The kinds of session. The element with the attribute data-focus gets the keyboard. @type {Record<string, Entry<View>>} */
export const kinds = {
  terminal: { title: 'Terminal', icon: 'tool', load: () => import('./terminal/view.js') },
  chat: { title: 'Chat', icon: 'chat', load: () => import('./chat/view.js') },
};

/** Whole pages, at #/NAME. @type {Record<string, Entry<Context>>} */
export const pages = {
  chats: { title: 'All chats', icon: 'search', load: () => import('./chat/list.js') },
  sessions: { title: 'All sessions', icon: 'list', load: () => import('./shell/sessions.js') },
  projects: { title: 'Projects', icon: 'folder', load: () => import('./projects/page.js'), offered: hasPlaces },
  usage: { title: 'Usage', icon: 'spend', load: () => import('./usage/page.js') },
  settings: { title: 'Settings', icon: 'settings', load: () => import('./shell/settings.js') },
};

/** The sections of the settings, at #/settings?section=NAME. @type {Record<string, Entry<Context>>} */
export const sections = {
  general: { title: 'General', icon: 'screen', load: () => import('./shell/general.js') },
  notifications: { title: 'Notifications', icon: 'chat', load: () => import('./chat/notify.js') },
  profiles: { title: 'Runtime profiles', icon: 'models', load: () => import('./runtimes/profiles.js') },
  tokens: { title: 'Git tokens', icon: 'key', load: () => import('./projects/tokens.js'), offered: hasPlaces },
  targets: { title: 'Deploy targets', icon: 'plugins', load: () => import('./projects/targets.js'), offered: (user) => user.installer && hasPlaces() },
};
