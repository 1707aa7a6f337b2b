import { call, Refusal } from '../api.js';
import { formDialog } from '../kit/dialog.js';
import { h } from '../kit/dom.js';

/** Starts a session. Where its folder has settings for agents, that waits for the user's word. @param {() => Promise<void>} start */
export async function onceTrusted(start) {
  try {
    await start();
  } catch (error) {
    if (!(error instanceof Refusal) || error.code !== 'untrusted_settings') throw error;
    /** @type {{paths: string[], digest: string}} */
    const { paths, digest } = error.detail;
    formDialog("Trust this folder's settings?", 'Trust and start', [
      h('p', '', 'They are new or changed, and can let an agent run commands without asking you. Read them first if somebody else wrote them.'),
      paths.map((path) => h('p', 'mono', path)),
    ], async () => {
      await call('POST', '/api/trust', { digest });
      await onceTrusted(start);
    }, 'danger');
  }
}
