import { confirm, formDialog } from '../kit/dialog.js';
import { field, input, select } from '../kit/fields.js';

/** @import { Desk } from './desk.js' */

/** @param {Desk} desk @param {Session} session */
export function rename(desk, session) {
  const name = input({ value: session.name, required: true, maxlength: 200 });
  formDialog('Rename', 'Save', field('Name', name), () => desk.change(session, 'PATCH', '', { name: name.value }));
  name.select();
}

/** @param {Desk} desk @param {string} id @param {number} to */
export const move = (desk, id, to) => desk.arrange(desk.order.filter((other) => other !== id).toSpliced(to, 0, id));

/** A chat goes on without its tab. A terminal doesn't. @param {Desk} desk @param {Session} session */
export async function close(desk, session) {
  const hide = () => desk.arrange(desk.order.filter((id) => id !== session.id));
  if (session.kind !== 'terminal' || session.state === 'ended') return hide();
  confirm(`Close ${session.name}?`, 'Whatever runs in it is ended. Its history stays with its folder.', 'End and close', async () => {
    await desk.change(session, 'POST', '/end');
    await hide();
  });
}

/** @param {Desk} desk @param {Session} session */
export function remove(desk, session) {
  confirm(`Delete ${session.name}?`, "It is ended, and its history is deleted. The folder's own files stay.", 'Delete', () => desk.change(session, 'DELETE'));
}

/** @param {Desk} desk @param {Session} session */
export function split(desk, session) {
  const beside = (/** @type {string} */ id) => desk.arrange(desk.order, [session.id, id]);
  const others = desk.tabs.filter(({ id }) => id !== session.id);
  if (others.length === 1) return beside(others[0].id);
  const other = select(others.map(({ id, name }) => [id, name]));
  formDialog('Side by side', 'Show', field(`Beside ${session.name}`, other), () => beside(other.value));
}
