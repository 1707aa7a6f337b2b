import { ApiError, gateway } from './kit/api.js';

/** A bench.Refusal. */
export class Refusal extends ApiError {
  /** @param {{message: string, error: string, detail?: any}} refusal */
  constructor({ message, error, detail }) {
    super(message, error);
    this.detail = detail;
  }
}

/**
 * Asks the server, and gives the JSON of its answer. A Blob is sent as it is, and any other body as JSON.
 * @param {'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE'} method
 * @param {string} path
 * @param {unknown} [body]
 * @param {AbortSignal} [signal]
 * @returns {Promise<any>}
 */
export async function call(method, path, body, signal) {
  const sent = body instanceof Blob || body === undefined ? body : new Blob([JSON.stringify(body)], { type: 'application/json' });
  const response = await fetch(path, { method, body: sent, signal, cache: 'no-store' }).catch(() => {
    throw signal?.aborted ? signal.reason : new ApiError("The workbench can't be reached.", 'OFFLINE');
  });
  const answer = await response.json().catch(() => undefined);
  if (response.ok) return answer;
  if (response.status === 401) gateway.dispatchEvent(new Event('refused'));
  throw new Refusal({ error: '', message: `The server answered ${response.status} ${response.statusText}`, ...answer });
}

/** @param {string} path @param {Record<string, string | number | boolean>} values */
export const withQuery = (path, values) => `${path}?${new URLSearchParams(Object.entries(values).map(([name, value]) => [name, String(value)]))}`;

/** The path of a session's route. @param {{id: string}} session @param {string} [rest] Such as "/files". */
export const at = (session, rest = '') => `/api/sessions/${encodeURIComponent(session.id)}${rest}`;
