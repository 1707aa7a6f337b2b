import { stored } from '../kit/storage.js';

const kept = stored('drafts', 'sessionStorage');

/** @type {[string, string][]} */
const texts = JSON.parse(kept.get() || '[]');

/** What was typed and not sent, by agent and conversation. @type {Map<string, import('../kit/chat/composer.js').Unsent>} */
export const drafts = new Map(texts.map(([key, text]) => [key, newDraft(text)]));

/** Its text is stored at each change, since a phone discards a tab without notice. */
export function newDraft(text = '') {
  return {
    files: /** @type {File[]} */ ([]),
    get text() {
      return text;
    },
    set text(changed) {
      text = changed;
      kept.set(JSON.stringify([...drafts].map(([key, draft]) => [key, draft.text]).filter(([, typed]) => typed)));
    },
  };
}

addEventListener('beforeunload', (event) => [...drafts.values()].some(({ files }) => files.length > 0) && event.preventDefault());
