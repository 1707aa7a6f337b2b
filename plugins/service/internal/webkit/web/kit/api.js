import { root, stored } from './storage.js';

export const token = stored('token');

/** Fires "refused" when the gateway wants a token, or another one. */
export const gateway = new EventTarget();

export class ApiError extends Error {
  /** @param {string} message @param {string} code A gRPC code's name, SIGNED_OUT or OFFLINE. */
  constructor(message, code) {
    super(message);
    this.code = code;
  }
}

/** @param {unknown} error */
export const codeOf = (error) => (error instanceof ApiError ? error.code : '');

/** @param {unknown} error */
export function messageOf(error) {
  const text = error instanceof Error ? error.message : String(error);
  return text.replace(/^[a-z](?=[a-z]* )/, (first) => first.toUpperCase());
}

const offline = () => new ApiError("Reef can't be reached. Check that its daemon is running.", 'OFFLINE');

/**
 * Fetches with the token, and throws unless the answer is a success.
 * @param {URL | string} url
 * @param {RequestInit & {headers?: Record<string, string>}} init
 */
export async function request(url, init) {
  const headers = { ...(token.get() && { 'X-Reef-Token': token.get() }), ...init.headers };
  const response = await fetch(url, { cache: 'no-store', ...init, headers }).catch(() => {
    throw init.signal?.aborted ? init.signal.reason : offline();
  });
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({}));
  if (response.status === 401) {
    gateway.dispatchEvent(new Event('refused'));
    throw new ApiError('Sign in to do that.', 'SIGNED_OUT');
  }
  throw new ApiError(problem.error ?? `The server answered ${response.status} ${response.statusText}`, problem.code ?? '');
}

const reads = /^(Get|List|Read|Search|Follow|Diagnose|Validate|Check|Audit|Verify|ResolveModel)/;

/**
 * @template T
 * @typedef {T extends object ? {[Key in keyof T]?: Draft<T[Key]>} : T} Draft
 */

/** Control, for one agent. */
export class Api {
  /** @param {string} [agent] Empty for the active one. */
  constructor(agent = '') {
    this.agent = agent;
  }

  /**
   * @template {keyof Reef.Methods} Method
   * @param {Method} method
   * @param {Draft<Reef.Methods[Method][0]>} [message]
   * @returns {Promise<Reef.Methods[Method][1]>}
   */
  async call(method, message) {
    return (await this.#open(method, message)).json();
  }

  /**
   * Resolves once the request has been taken. Reading the messages throws if the stream fails or is cut.
   * @template {keyof Reef.Methods} Method
   * @param {Method} method
   * @param {Draft<Reef.Methods[Method][0]>} message
   * @param {AbortSignal} signal
   * @returns {Promise<AsyncGenerator<Reef.Methods[Method][1]>>}
   */
  async stream(method, message, signal) {
    return messagesOf(await this.#open(method, message, signal));
  }

  /** @param {string} method @param {unknown} message @param {AbortSignal} [signal] */
  #open(method, message, signal) {
    const url = new URL(`api/control/${method}`, root);
    const headers = { ...(this.agent && { 'X-Agent-Id': this.agent }) };
    const body = JSON.stringify(message ?? {}, (_, value) => (typeof value === 'string' ? value.toWellFormed() : value));
    if (!reads.test(method)) return request(url, { method: 'POST', body, signal, headers: { ...headers, 'Content-Type': 'application/json' } });
    if (message) url.searchParams.set('q', body);
    return request(url, { signal, headers });
  }
}

/** @param {Response} response */
async function* messagesOf(response) {
  for await (const line of linesOf(response)) {
    if (!line.startsWith('data:')) continue;
    const data = JSON.parse(line.slice('data:'.length));
    if (data.end) return;
    if (data.error) throw new ApiError(data.error, data.code);
    yield data;
  }
  throw offline();
}

/** @param {Response} response */
async function* linesOf(response) {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  for (let begun = ''; ; ) {
    const chunk = await reader?.read().catch(() => undefined);
    if (!chunk || chunk.done) return;
    const lines = chunk.value.split('\n');
    lines[0] = begun + lines[0];
    begun = lines.pop() ?? '';
    yield* lines;
  }
}
