import { codeOf } from '../kit/api.js';
import { confirm } from '../kit/dialog.js';
import { fill, h } from '../kit/dom.js';
import { form, select, textarea } from '../kit/fields.js';
import { when } from '../kit/format.js';
import { toast } from '../kit/toast.js';
import { remote } from '../kit/ui.js';
import { page } from '../page.js';
import { href } from '../router.js';

/** @param {App} app */
export default function prompts({ api, argument }) {
  return page('Prompt files', 'Who your agent is, how it works and what it knows of you. Changes apply from the next message.', null, remote(async () => {
    const { files } = await api.call('ListPromptFiles');
    const name = argument || (files.find((file) => file.modified) ?? files[0]).name;
    const chooser = select(files.map((file) => file.name), {
      class: 'narrow', 'aria-label': 'File', value: name,
      onchange() {
        location.hash = href('prompts', chooser.value);
        chooser.value = name;
      },
    });
    return h('div', 'split',
      h('nav', { class: 'tabs', 'aria-label': 'Files' }, files.map((file) =>
        h('a', { href: href('prompts', file.name), 'aria-current': file.name === name && 'true' }, h('span', 'clip', file.name), !file.modified && h('span', 'hint', 'empty')))),
      h('div', 'stack', chooser, remote(async () => editor(api, await api.call('GetPromptFile', { name })))));
  }));
}

/** @param {App['api']} api @param {Reef.PromptFile} file */
function editor(api, file) {
  const box = textarea({
    class: 'mono document', 'aria-label': file.name, value: file.content, spellcheck: 'false', placeholder: 'Write in Markdown',
    oninput: mark,
    onkeydown(event) {
      if (event.key !== 's' || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      element.requestSubmit();
    },
  });
  const state = h('span', 'hint grow');
  const element = form('Save', box, () => save(file.version), { others: state });
  let saved = box.value;

  function mark() {
    element.toggleAttribute('data-unsaved', box.value !== saved);
    if (box.value !== saved) fill(state, 'Not saved yet');
    else fill(state, file.modified ? ['Changed ', when(file.modified)] : 'Saving creates the file');
  }

  /** @param {string} version Empty to overwrite whatever is there. */
  async function save(version) {
    const text = box.value;
    try {
      file = await api.call('SavePromptFile', { name: file.name, content: text, version });
    } catch (error) {
      if (codeOf(error) !== 'ABORTED') throw error;
      confirm(`${file.name} has changed`, 'You or your agent changed it elsewhere since it was opened here. Saving would undo that.', 'Save anyway', () => save(''));
      return;
    }
    saved = text;
    mark();
    toast('Saved');
  }

  mark();
  return element;
}
