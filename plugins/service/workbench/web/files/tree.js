import { at, call, withQuery } from '../api.js';
import { codeOf, messageOf } from '../kit/api.js';
import { confirm } from '../kit/dialog.js';
import { fill, h } from '../kit/dom.js';
import { icon } from '../kit/icons.js';
import { complain, toast } from '../kit/toast.js';
import { busy, iconButton, notice } from '../kit/ui.js';
import { baseName } from '../page.js';
import { openFile } from './file.js';

const maxUpload = 64 << 20;

/** @param {Session} session */
export function tree(session) {
  /** The folders that stay open when it is loaded anew. */
  const expanded = new Set(['.']);

  /** @param {string} path */
  function folder(path) {
    const list = h('div', 'children');
    const name = baseName(path === '.' ? session.dir : path);
    const opener = h('button', { type: 'button', class: 'entry', onclick: () => expand(!expanded.has(path)) }, icon('chevron'), h('span', 'clip', name));
    /** @type {HTMLInputElement} */
    const picker = h('input', { type: 'file', multiple: true, hidden: true, onchange: () => send([...picker.files ?? []]) });
    const uploader = iconButton('upload', `Upload to ${name}`, () => void setTimeout(() => picker.click()), 'plain small');

    /** @param {boolean} open */
    async function expand(open) {
      expanded[open ? 'add' : 'delete'](path);
      opener.ariaExpanded = String(open);
      const content = open && await children(path).catch((error) => notice('bad', messageOf(error)));
      if (open === expanded.has(path)) fill(list, content);
    }

    /** @param {File[]} files */
    function send(files) {
      picker.value = '';
      return busy(uploader, async () => {
        for (const file of files) await upload(session, `${path}/${file.name}`, file, () => expand(true));
      });
    }

    const element = h('div', {
      ondragover: (event) => event.dataTransfer.types.includes('Files') && event.preventDefault(),
      ondrop(event) {
        event.preventDefault();
        event.stopPropagation();
        send([...event.dataTransfer.files]);
      },
    }, h('div', 'branch', opener, uploader, picker), list);
    return { element, reload: () => expand(expanded.has(path)) };
  }

  /** @param {string} path @returns {Promise<Child>} */
  async function children(path) {
    /** @type {{entries: {name: string, folder: boolean}[], truncated: boolean}} */
    const { entries, truncated } = await call('GET', withQuery(at(session, '/files'), { path }));
    const rows = entries.map(async (entry) => {
      const own = path === '.' ? entry.name : `${path}/${entry.name}`;
      if (!entry.folder) return h('button', { type: 'button', class: 'entry', onclick: () => openFile(session, own).catch(complain) }, icon('file'), h('span', 'clip', entry.name));
      const below = folder(own);
      await below.reload();
      return below.element;
    });
    return [await Promise.all(rows), entries.length === 0 && h('p', 'hint', 'Empty'), truncated && h('p', 'hint', 'Only 2,000 entries are shown.')];
  }

  return folder('.');
}

/** @param {Session} session @param {string} path @param {File} file @param {() => Promise<void>} done */
async function upload(session, path, file, done) {
  /** @param {boolean} overwrite */
  async function put(overwrite) {
    await call('PUT', withQuery(at(session, '/files/content'), { path, overwrite }), file);
    toast(`Uploaded ${file.name}.`);
    await done();
  }
  if (file.size > maxUpload) throw new Error(`The file ${file.name} is larger than 64 MiB.`); // A browser would report the server's refusal as a lost connection.
  await put(false).catch((error) => {
    if (codeOf(error) !== 'exists') throw error;
    confirm(`Replace ${file.name}?`, 'The folder has a file of that name.', 'Replace', () => put(true));
  });
}
