import { Api, messageOf } from './kit/api.js';
import { poll } from './kit/timing.js';

/** What every page shows: open approvals, the emergency stop, and whether Reef answers. */
export class Pulse extends EventTarget {
  /** @type {Reef.Stop | undefined} */
  stop;
  /** Why the last look failed. */
  problem = '';
  /** @type {Map<string, Reef.Approval[]>} */
  #approvals = new Map();
  #last = '';
  #round = 0;

  /** @param {Api} api @param {Reef.AgentInfo[]} agents @param {AbortSignal} signal */
  constructor(api, agents, signal) {
    super();
    const others = agents.map((agent) => agent.id).filter((id) => id !== api.agent);
    this.refresh = poll(() => this.#look(api, others), 3000, signal);
  }

  get approvals() {
    return [...this.#approvals].flatMap(([agent, open]) => open.map((approval) => ({ agent, approval })));
  }

  /** Calls a listener now, and after each change. @param {() => void} listener @param {AbortSignal} signal */
  watch(listener, signal) {
    this.addEventListener('change', listener, { signal });
    listener();
  }

  /** Of the other agents, it asks those that have a question open, and one more in turn. @param {Api} api @param {string[]} others */
  async #look(api, others) {
    const turn = this.#round++ % others.length;
    const due = others.filter((id, i) => i === turn || this.#approvals.get(id)?.length);
    try {
      [this.stop] = await Promise.all([api.call('GetStop'), this.#ask(api.agent), ...due.map((id) => this.#ask(id).catch(() => this.#approvals.delete(id)))]);
      this.problem = '';
    } catch (error) {
      this.problem = messageOf(error);
    }
    const state = JSON.stringify([this.stop, this.problem, this.approvals]);
    if (state !== this.#last) this.dispatchEvent(new Event('change'));
    this.#last = state;
  }

  /** @param {string} agent */
  async #ask(agent) {
    this.#approvals.set(agent, (await new Api(agent).call('ListApprovals')).open);
  }
}
