import { fill, h, sentence } from '../kit/dom.js';
import { capital, money, plural, when } from '../kit/format.js';
import { table, titled } from '../kit/table.js';
import { button, facts, figure, notice, remote, section, status } from '../kit/ui.js';
import { page } from '../page.js';

/** @param {App} app */
export default function overview({ api }) {
  const body = remote(async (reload) => {
    const now = await api.call('GetStatus');
    const { daemon, queues } = now;
    return [
      daemon?.config_error && notice('bad', `The last good config is still in force: ${daemon.config_error}`),
      h('div', 'figures',
        figure('Model', now.model || 'Automatic', now.provider.split(':')[0]),
        figure('Spent today', money(now.spent_today_usd), plural(now.conversations, 'conversation') + ' in all'),
        figure('Autonomy', capital(now.autonomy.replace('_', ' ')), now.stopped ? `Stopped: ${now.stopped}` : 'Nothing is stopped'),
        figure('Waiting', plural(queues?.unanswered ?? 0, 'message'), `${plural(queues?.unsent ?? 0, 'reply', 'replies')} to deliver`)),
      section('Running', null, table(daemon?.components ?? [], {
        Part: (part) => titled(part.name, part.status === 'error' ? sentence(part.last_error) : part.detail),
        Status: (part) => status(part.status),
        '#Restarts': (part) => part.restart_count,
      })),
      queues && queues.problems.length > 0 && problems(api, queues.problems, reload),
      checkUp(api),
      section('About', null, h('div', 'card', facts({
        Version: now.version, Started: when(daemon?.started_at ?? 0), Config: now.config_path, Workspace: now.workspace, Memory: now.memory_backend,
        Plugins: `${now.plugins}${now.broken_plugins > 0 ? `, and ${now.broken_plugins} that can't be used` : ''}`,
      }))),
    ];
  });
  return page('Overview', 'How Reef is doing.', button('Refresh', body.reload, '', 'refresh'), body);
}

/** @param {App['api']} api @param {Reef.SendProblem[]} all @param {() => Promise<void>} changed */
function problems(api, all, changed) {
  return section('Sends that went wrong', button('Send the failed ones again', () => api.call('ResendFailed').then(changed), 'small'), table(all, {
    To: (send) => titled(`${send.channel}:${send.chat}`, send.error),
    State: (send) => status(send.state),
    Since: (send) => when(send.created_at),
  }));
}

/** @param {App['api']} api */
function checkUp(api) {
  const results = h('div', 'stack', h('p', 'hint', 'Tries the model, the sandbox, the plugins and the config, and says how to fix what is wrong.'));
  const run = () => fill(results, remote(async () => {
    const { findings } = await api.call('Diagnose');
    return table(findings.sort((a, b) => Number(a.severity === 'ok') - Number(b.severity === 'ok')), {
      Check: (finding) => titled(capital(finding.subject), sentence(finding.message)),
      Result: (finding) => status(finding.severity),
    });
  }));
  return section('Check-up', button('Run the checks', run, 'small'), results);
}
