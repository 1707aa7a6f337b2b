import { confirm, dialog } from '../kit/dialog.js';
import { h } from '../kit/dom.js';
import { toggle } from '../kit/fields.js';
import { capital, duration, exactly, when } from '../kit/format.js';
import { table, titled } from '../kit/table.js';
import { badge, busy, button, empty, iconButton, notice, remote, section, status } from '../kit/ui.js';
import { opener, page } from '../page.js';
import { tableForm } from '../settings/form.js';
import { jobDialog, textOf } from './schedules-job.js';

/** @param {App} app */
export default function schedules({ api }) {
  const add = () => button('New job', () => jobDialog(api, undefined, body.reload), 'primary', 'plus');
  /** @type {ReturnType<typeof remote>} */
  const body = remote(async (reload) => {
    const { jobs } = await api.call('ListJobs');
    if (jobs.length === 0) return empty('clock', 'Nothing is scheduled', 'Add a job here, or say in a chat: "Remind me at five to call the bank."');
    return table(jobs, {
      Job: (job) => titled(opener(nameOf(job), () => jobDialog(api, job, reload)), job.name && h('div', 'excerpt', textOf(job))),
      When: (job) => [h('div', 'text', capital(job.when)), h('div', 'hint', job.next_run ? ['Next ', when(job.next_run)] : job.enabled === false && 'Paused')],
      'Last run': (job) => (job.last_status ? [status(job.last_status), h('div', 'hint', when(job.last_run))] : h('span', 'hint', 'Never')),
      Actions: (job) => actions(api, job, reload),
    });
  });
  const heartbeat = remote(async () => {
    const on = JSON.parse((await api.call('GetConfig', { key: 'heartbeat.enabled' })).json);
    return h('p', 'hint', badge(on ? 'On' : 'Off', on ? 'good' : ''), ' At an interval, your agent goes through HEARTBEAT.md, and tells you only what needs you.');
  });
  return page('Schedules', 'Reminders, prompts and commands that run on time.', add(), body,
    section('Heartbeat', [
      button('History', () => history(api, 'heartbeat', 'Heartbeat'), 'plain small'),
      button('Settings', () => dialog('Heartbeat', tableForm(api, 'heartbeat', heartbeat.reload, (key) => key !== 'activeHours'), 'wide'), 'small'),
    ], heartbeat));
}

/** @param {Reef.Job} job */
const nameOf = (job) => job.name || textOf(job).slice(0, 80);

/** @param {App['api']} api @param {Reef.Job} job @param {() => Promise<void>} changed */
function actions(api, job, changed) {
  const [id, name] = [job.id, nameOf(job)];
  const run = () => dialog(name, remote(async () => runCard(await api.call('RunJob', { id }).finally(changed))));
  return [
    toggle({
      'aria-label': `Enable ${name}`, checked: job.enabled !== false,
      onchange: ({ target }) => busy(target, () => api.call('UpdateJob', { id, patch: { enabled: target.checked } }).finally(changed)),
    }),
    iconButton('play', `Run ${name} now`, run),
    iconButton('clock', `History of ${name}`, () => history(api, id, name)),
    iconButton('edit', `Edit ${name}`, () => jobDialog(api, job, changed)),
    iconButton('trash', `Remove ${name}`, () => confirm('Remove this job?', `"${name}" and its history are deleted.`, 'Remove', () => api.call('RemoveJob', { id }).then(changed))),
  ];
}

/** @param {App['api']} api @param {string} id @param {string} name */
function history(api, id, name) {
  dialog(name, remote(async () => {
    const { runs } = await api.call('ListJobRuns', { id, limit: 50 });
    return runs.length > 0 ? runs.map(runCard) : empty('clock', "It hasn't run yet", 'Each run will be here, with its result.');
  }), 'wide');
}

/** @param {Reef.JobRun} run */
function runCard(run) {
  return h('div', 'field',
    h('div', 'row', status(run.status), exactly(run.started_at || run.due_at), run.duration_ms > 0 && h('span', 'hint', duration(run.duration_ms))),
    run.error && notice('bad', run.error),
    run.output && h('pre', { class: 'output', tabindex: 0 }, run.output));
}
