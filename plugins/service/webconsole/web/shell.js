import { Api, token } from './kit/api.js';
import { approvalCard } from './kit/chat/approval.js';
import { dialog } from './kit/dialog.js';
import { fill, h } from './kit/dom.js';
import { select } from './kit/fields.js';
import { capital, plural } from './kit/format.js';
import { icon } from './kit/icons.js';
import { signOut } from './kit/signin.js';
import { themeSwitch } from './kit/theme.js';
import { complain } from './kit/toast.js';
import { button, iconButton, notice } from './kit/ui.js';
import { href, leave, pages } from './router.js';

export const logo = () => h('span', 'logo', icon('reef'));

/** The frame around every page. @param {App} app @param {Reef.AgentInfo[]} agents */
export function shell(app, agents) {
  const outlet = h('main', { tabindex: -1 });
  const side = sidebar(app, agents);
  const top = h('header', 'topbar', drawerButton(iconButton('menu', 'Menu', () => {}), side), brand(),
    h('a', { class: 'button square plain', href: href('safety'), 'aria-label': 'Safety and emergency stop' }, icon('shield')));
  const skip = button('Skip to the page', () => outlet.focus(), 'skip');
  return { outlet, element: h('div', 'shell', skip, top, side, h('div', 'stage', banners(app), outlet)) };
}

const brand = () => h('div', 'brand', logo(), 'Reef');

/** Has a button open a panel over the page, where the screen is too narrow for both. @param {HTMLButtonElement} opener @param {HTMLElement} panel */
export function drawerButton(opener, panel) {
  panel.popover = 'auto';
  panel.addEventListener('click', ({ target }) => target instanceof Element && target.closest('a') && panel.togglePopover(false));
  return Object.assign(opener, { popoverTargetElement: panel });
}

/** @param {App} app @param {Reef.AgentInfo[]} agents */
function sidebar(app, agents) {
  const chooser = select(agents.map((agent) => [agent.id, agent.name || capital(agent.id)]), {
    'aria-label': 'Agent',
    value: app.api.agent,
    onchange() {
      const chosen = chooser.value;
      chooser.value = app.api.agent;
      leave(() => {
        history.replaceState(null, '', location.hash.split('?')[0]); // Another agent has other conversations.
        return app.restart(chosen);
      });
    },
  });
  const exit = iconButton('leave', 'Sign out', () => leave(() => signOut().then(() => location.reload(), (error) => app.restart().then(() => complain(error)))));
  return h('aside', 'sidebar drawer', brand(), agents.length > 1 && chooser,
    h('nav', { class: 'menu', 'aria-label': 'Pages' }, Object.entries(pages).map(([heading, group]) => [
      heading && h('h2', '', heading),
      group.map((page) => h('a', { href: href(page.name) }, icon(page.icon), page.title)),
    ])),
    h('footer', '', themeSwitch(), token.get() && exit));
}

/** @param {App} app */
function banners(app) {
  const element = h('div', { class: 'banners', 'aria-live': 'polite' });
  app.pulse.watch(() => {
    const { problem, stop, approvals } = app.pulse;
    fill(element,
      problem && notice('bad', problem),
      stop?.summary && notice('bad', `The emergency stop covers ${stop.summary}.`, h('a', { class: 'button small', href: href('safety') }, 'Manage')),
      approvals.length > 0 && h('div', approvals.length === 1 ? 'only' : '',
        notice('warn', `${plural(approvals.length, 'action waits', 'actions wait')} for your approval.`, button('Review', () => review(app), 'small'))));
  }, app.signal);
  return element;
}

/** Questions that come meanwhile are left for the next look, so that no button changes under the pointer. @param {App} app */
function review({ pulse, api }) {
  let left = pulse.approvals.length;
  const element = dialog('Waiting for approval', pulse.approvals.map(({ agent, approval }) => {
    const origin = h('p', 'hint', 'In ', agent === api.agent ? h('a', { href: href('chat', approval.session) }, approval.session) : `${approval.session}, of the agent ${agent}`);
    const entry = h('div', 'field', origin, approvalCard(new Api(agent), approval, () => {
      entry.inert = true;
      if (--left === 0) element.close();
      pulse.refresh();
    }));
    return entry;
  }), 'wide');
}
