// Each entry is a module whose default export makes its content. See View, Context and Entry in app.d.ts.

/** The kinds of session. The element with the attribute data-focus gets the keyboard. @type {Record<string, Entry<View>>} */
export const kinds = {
  terminal: { title: 'Terminal', icon: 'tool', load: () => import('./terminal/view.js') },
};

/** Whole pages, at #/NAME. @type {Record<string, Entry<Context>>} */
export const pages = {
  settings: { title: 'Settings', icon: 'settings', load: () => import('./shell/settings.js') },
};

/** The sections of the settings, at #/settings?section=NAME. @type {Record<string, Entry<Context>>} */
export const sections = {
  general: { title: 'General', icon: 'screen', load: () => import('./shell/general.js') },
};
