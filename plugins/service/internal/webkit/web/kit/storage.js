/** The gateway's address, with any prefix. An app lives one folder below it. */
export const root = new URL('..', location.href);

/**
 * A value that this browser keeps. Agents behind one proxy share an origin, so the key includes the prefix.
 * Where the browser refuses storage, the value lasts as long as the page.
 * @param {string} name
 */
export function stored(name) {
  const key = `reef:${root.pathname}:${name}`;
  let held = '';
  return {
    get() {
      try {
        return localStorage.getItem(key) ?? held;
      } catch {
        return held;
      }
    },
    /** @param {string} value An empty one removes it. */
    set(value) {
      try {
        if (value) localStorage.setItem(key, value);
        else localStorage.removeItem(key);
      } catch {
        held = value;
      }
    },
  };
}
