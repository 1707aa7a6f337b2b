import { Api, codeOf, request, token } from './api.js';
import { add, h } from './dom.js';
import { field, form, input } from './fields.js';
import { root, stored } from './storage.js';

/** The id of this browser's pairing. A pasted token has none, since other programs may use it too. */
export const client = stored('client');

/** @param {string} code */
export async function pair(code) {
  const response = await request(new URL('pair', root), { method: 'POST', headers: { 'X-Pairing-Code': code } });
  const paired = await response.json();
  await adopt(paired.token, paired.id);
}

/** Takes a token, and revokes the pairing that it replaces. @param {string} secret @param {string} id */
async function adopt(secret, id) {
  const earlier = client.get();
  token.set(secret);
  client.set(id);
  if (earlier) await new Api().call('RevokeGatewayClient', { id: earlier }).catch(() => {}); // It may be revoked already.
}

export function forget() {
  token.set('');
  client.set('');
}

/** The browser forgets its token even if that can't be revoked. */
export async function signOut() {
  const id = client.get();
  try {
    if (id) await new Api().call('RevokeGatewayClient', { id });
  } catch (error) {
    if (codeOf(error) !== 'SIGNED_OUT') throw new Error(`You are signed out, but the token wasn't revoked. Run \`host gateway revoke ${id}\`.`, { cause: error });
  } finally {
    forget();
  }
}

/** @param {string} secret A pairing code, or a token. */
async function signIn(secret) {
  const digits = secret.replace(/[\s-]/g, '');
  if (/^\d{6}$/.test(digits)) return pair(digits);
  const wrong = new Error("That is neither a six-digit code nor a token that Reef knows.");
  if (!/^[ -~]+$/.test(secret)) throw wrong;
  const response = await fetch(new URL('api/control/GetStop', root), { headers: { 'X-Reef-Token': secret } });
  if (response.status === 401) throw wrong;
  return adopt(secret, '');
}

/** @param {() => void} done */
export function signInForm(done) {
  const secret = input({ required: true, autofocus: true, autocomplete: 'one-time-code', class: 'mono' });
  const element = form('Sign in', [field('Pairing code or token', secret)], async () => {
    await signIn(secret.value.trim());
    done();
  });
  add(element, h('p', 'hint', "On Reef's machine, ", h('code', '', 'host console'), ' opens this page signed in, and ',
    h('code', '', 'host gateway get-paircode'), ' prints a code.'));
  return element;
}
