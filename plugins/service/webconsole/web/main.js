import { Api, codeOf, gateway, messageOf, token } from './kit/api.js';
import { dialog } from './kit/dialog.js';
import { fill, h } from './kit/dom.js';
import { forget, pair, signInForm } from './kit/signin.js';
import { stored } from './kit/storage.js';
import { button, notice } from './kit/ui.js';
import { Pulse } from './pulse.js';
import { route, unsaved } from './router.js';
import { logo, shell } from './shell.js';

const chosenAgent = stored('agent');

/** Lasts while the console is shown, and not a page before it. @type {AbortController | undefined} */
let session;

/** @param {string} title @param {Child[]} content */
function showGate(title, ...content) {
  document.title = 'Reef';
  fill(document.body, h('main', 'gate', h('div', 'stack', logo(), h('h1', '', title), content)));
  document.querySelector('input')?.focus();
}

/** What a link from `host console` holds. It leaves the address and the history before it is used. */
function takeLink() {
  if (!location.hash.startsWith('#pair=')) return undefined;
  const link = new URLSearchParams(location.hash.slice(1));
  history.replaceState(null, '', location.pathname);
  return link;
}

/** Asks without a token too, since a proxy may vouch for the user, or pairing may be off. */
async function listAgents() {
  try {
    return await new Api().call('ListAgents');
  } catch (error) {
    if (codeOf(error) !== 'SIGNED_OUT' || !token.get()) throw error;
    forget();
    return new Api().call('ListAgents');
  }
}

/** @param {string} [agent] */
async function start(agent) {
  session?.abort();
  session = undefined;
  const link = takeLink();
  const [code, wanted] = [link?.get('pair'), agent ?? link?.get('agent')];
  if (wanted) chosenAgent.set(wanted);
  const refusal = code && (await pair(code).then(() => '', messageOf));
  try {
    open((await listAgents()).agents.filter((one) => one.enabled));
  } catch (error) {
    if (codeOf(error) === 'SIGNED_OUT') showGate('Sign in to Reef', refusal && notice('warn', refusal), signInForm(start));
    else showGate("The console can't start", notice('bad', messageOf(error)), button('Try again', start, 'primary'));
  }
}

/** @param {Reef.AgentInfo[]} agents */
function open(agents) {
  session?.abort();
  session = new AbortController();
  const agent = agents.find((one) => one.id === chosenAgent.get()) ?? agents.find((one) => one.active) ?? agents[0];
  const api = new Api(agent.id);
  const app = { api, signal: session.signal, argument: '', pulse: new Pulse(api, agents, session.signal), restart: start };
  const { element, outlet } = shell(app, agents);
  fill(document.body, element);
  route(app, outlet);
}

gateway.addEventListener('refused', () => {
  if (!session || document.querySelector('[autocomplete=one-time-code][required]')) return;
  if (token.get() && !unsaved()) {
    start();
  } else { // The page stays, with whatever was typed. With pairing off, only changes need a token.
    const asking = dialog('Sign in to do that', signInForm(() => asking.close()));
  }
});

addEventListener('hashchange', () => location.hash.startsWith('#pair=') && start());

start();
