import { call } from '../api.js';
import { confirm, formDialog } from '../kit/dialog.js';
import { field, input, secretInput } from '../kit/fields.js';
import { table, titled } from '../kit/table.js';
import { button, empty, iconButton, remote, section } from '../kit/ui.js';

/** @typedef {{host: string, username: string}} Token */

/** @param {Partial<Token>} known @param {() => unknown} saved */
function edit(known, saved) {
  const host = input({ value: known.host, required: true, readonly: Boolean(known.host), placeholder: 'github.com' });
  const token = secretInput({ required: true });
  const username = input({ value: known.username });
  formDialog(known.host ? 'Replace the token' : 'Add a token', 'Save', [
    field('Host', host), field('Token', token, 'It must be able to read your repositories there, and to push branches.'),
    field('User name', username, 'Only if the host wants one with its tokens.'),
  ], () => call('PUT', '/api/git-tokens', { host: host.value, token: token.value, username: username.value }).then(saved));
}

export default function tokens() {
  return remote(async (reload) => {
    /** @type {Token[]} */
    const all = await call('GET', '/api/git-tokens');
    const remove = (/** @type {Token} */ { host }) => confirm(`Delete the token for ${host}?`, 'Without it, the work in your projects from there may not be saved.', 'Delete',
      () => call('DELETE', `/api/git-tokens/${encodeURIComponent(host)}`).then(reload));
    return section('Git tokens', button('Add', () => edit({}, reload), 'small', 'plus'),
      all.length === 0 ? empty('key', 'No tokens', 'With one, the server clones your private repositories and saves your work to them. No session can read it.') : table(all, {
        Host: (token) => titled(token.host, token.username),
        Actions: (token) => [iconButton('edit', `Replace the token for ${token.host}`, () => edit(token, reload)), iconButton('trash', `Delete the token for ${token.host}`, () => remove(token))],
      }));
  });
}
