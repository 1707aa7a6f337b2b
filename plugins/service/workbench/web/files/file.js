import { at, call, Refusal, withQuery } from '../api.js';
import { codeOf } from '../kit/api.js';
import { confirm, dialog } from '../kit/dialog.js';
import { fill, h } from '../kit/dom.js';
import { form, textarea } from '../kit/fields.js';
import { icon } from '../kit/icons.js';
import { toast } from '../kit/toast.js';
import { empty } from '../kit/ui.js';
import { stylesheet } from '../page.js';

await stylesheet('files/files.css');

/** Shows a file of a session's folder: text to edit, a picture, or else a way to download it. @param {Session} session @param {string} path */
export async function openFile(session, path) {
  const content = withQuery(at(session, '/files/content'), { path });
  const download = h('a', { class: 'button', href: content, download: true }, icon('download'), 'Download');
  const show = (/** @type {Child} */ body) => void dialog(path, [body, h('div', 'actions', download)], 'wide');
  if (/\.(png|jpe?g|gif|webp|bmp|ico)$/i.test(path)) {
    /** @type {HTMLElement} */
    const frame = h('div', 'picture', h('img', { src: content, alt: path, onerror: () => fill(frame, h('p', 'hint', "This isn't a picture that can be shown.")) }));
    return show(frame);
  }
  const text = withQuery(at(session, '/files/text'), { path });
  try {
    edit(path, text, await call('GET', text), download);
  } catch (error) {
    if (!['not_text', 'file_too_large'].includes(codeOf(error))) throw error;
    show(empty('file', "It can't be edited here", `${/** @type {Error} */ (error).message}.`));
  }
}

/** @param {string} path @param {string} url @param {{text: string, version: string}} saved @param {Child} download */
function edit(path, url, saved, download) {
  const box = textarea({ class: 'mono editor', value: saved.text, 'aria-label': 'Text', wrap: 'off', spellcheck: 'false', autocapitalize: 'off', autocorrect: 'off' });
  const unsaved = () => box.value !== saved.text;

  /** @param {string} version */
  async function save(version) {
    const text = box.value;
    saved = { text, ...await call('PUT', url, { text: text.toWellFormed(), version }) };
    toast('Saved.');
  }

  const editor = form('Save', box, () => save(saved.version).catch((error) => {
    if (!(error instanceof Refusal) || error.code !== 'stale') throw error;
    confirm('The file has changed', 'Something else has written it since you opened it. Saving would undo that.', 'Save anyway', () => save(error.detail.version));
  }), { others: download });
  const element = dialog(path, editor, 'wide');
  box.setSelectionRange(0, 0);
  box.scrollTop = 0;

  /** @param {Event} event */
  function askFirst(event) {
    if (!unsaved()) return;
    event.preventDefault();
    event.stopPropagation();
    confirm('Discard your changes?', "They haven't been saved.", 'Discard', () => element.close());
  }

  const open = new AbortController();
  addEventListener('beforeunload', (event) => unsaved() && event.preventDefault(), { signal: open.signal });
  element.addEventListener('close', () => open.abort());
  element.addEventListener('cancel', askFirst);
  element.querySelector('header button')?.addEventListener('click', askFirst, { capture: true });
  element.addEventListener('keydown', (event) => {
    if (event.key === 'Escape') askFirst(event); // A browser lets "cancel" be refused only once in a row.
    if (event.key !== 's' || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    editor.requestSubmit();
  });
}
