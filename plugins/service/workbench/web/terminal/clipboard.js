import { at, call } from '../api.js';
import { complain } from '../kit/toast.js';

/** @import { Terminal } from './emulator.js' */

/** Has pasted and dropped images saved, and types their paths. Text is left to xterm.js. @param {Terminal} terminal @param {HTMLElement} screen @param {Session} session */
export function attachClipboard(terminal, screen, session) {
  /** @param {Blob[]} images */
  async function typePaths(images) {
    for (const image of images) terminal.paste(`${(await call('POST', at(session, '/terminal/image'), image)).text} `);
    terminal.focus();
  }

  /** @param {Event} event @param {DataTransfer | null} data */
  function take(event, data) {
    if (!data?.files.length) return;
    event.preventDefault();
    event.stopPropagation();
    typePaths([...data.files]).catch(complain);
  }

  // A spreadsheet's cells come as text with a picture of them, whereas a copied file's text is at most its name.
  screen.addEventListener('paste', (event) => {
    const data = event.clipboardData;
    if (!data?.types.includes('text/html') || !data.getData('text/plain')) take(event, data);
  }, { capture: true });
  screen.addEventListener('dragover', (event) => event.dataTransfer?.types.includes('Files') && event.preventDefault());
  screen.addEventListener('drop', (event) => take(event, event.dataTransfer));

  /** For a phone, which has no keys for it. */
  return async function paste() {
    for (const item of await navigator.clipboard.read()) {
      const image = item.types.find((type) => type.startsWith('image/'));
      if (item.types.includes('text/plain')) terminal.paste(await (await item.getType('text/plain')).text());
      else if (image) await typePaths([await item.getType(image)]);
    }
  };
}
