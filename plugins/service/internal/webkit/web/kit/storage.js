/** The gateway's address, with any prefix. An app lives one folder below it. */
export const root = new URL('..', location.href);

/**
 * A value that this browser keeps. Agents behind one proxy share an origin, so the key includes the prefix.
 * Where the browser refuses storage, the value lasts as long as the page.
 * @param {string} name
 * @param {'localStorage' | 'sessionStorage'} [area] The second is the tab's own.
 */
export function stored(name, area = 'localStorage') {
  const key = `reef:${root.pathname}:${name}`;
  let held = '';
  return {
    get() {
      try {
        return window[area].getItem(key) ?? held;
      } catch {
        return held;
      }
    },
    /** @param {string} value An empty one removes it. */
    set(value) {
      try {
        if (value) window[area].setItem(key, value);
        else window[area].removeItem(key);
      } catch {
        held = value;
      }
    },
  };
}
