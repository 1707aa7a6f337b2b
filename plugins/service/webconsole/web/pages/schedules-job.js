import { dialog, formDialog } from '../kit/dialog.js';
import { fill, h } from '../kit/dom.js';
import { field, input, select, textarea, toggle } from '../kit/fields.js';
import { toast } from '../kit/toast.js';
import { notice } from '../kit/ui.js';
import { href } from '../router.js';
import { labelOf, same } from '../settings/values.js';

/** @param {Partial<Reef.Job>} job */
export const textOf = (job) => job.prompt || job.message || job.command || '';

const timings = {
  expr: { label: 'Cron expression', hint: 'Minute, hour, day, month and weekday: `30 7 * * mon-fri` is 7:30 on working days.', type: 'text' },
  every: { label: 'Interval', hint: 'Such as `30m`, `6h` or `1d12h`.', type: 'text' },
  at: { label: 'Date and time', hint: "On the clock of the job's time zone.", type: 'datetime-local' },
};

/** @param {Reef.Schedule | null | undefined} schedule */
function timingFields(schedule) {
  const values = { expr: schedule?.expr ?? '', every: schedule?.every ?? '', at: schedule?.at.slice(0, 16) ?? '' };
  const kind = select([['expr', 'On a calendar'], ['every', 'At an interval'], ['at', 'Once']], { value: (values.every && 'every') || (values.at && 'at') || 'expr', onchange: draw });
  const zone = input({ value: schedule?.tz, placeholder: 'Your own' });
  const slot = h('div');
  const chosen = () => /** @type {keyof typeof timings} */ (kind.value);
  function draw() {
    const { label, hint, type } = timings[chosen()];
    fill(slot, field(label, input({ type, required: true, class: 'mono', value: values[chosen()], oninput: ({ target }) => (values[chosen()] = target.value) }), hint));
  }
  draw();
  return {
    content: [h('div', 'pair', field('Runs', kind), field('Time zone', zone)), slot],
    read: () => ({ [chosen()]: chosen() === 'at' ? values.at.replace('T', ' ') : values[chosen()].trim(), tz: zone.value.trim() }),
  };
}

/** @param {Reef.Delivery | null | undefined} delivery @param {Reef.ChannelInfo[]} channels */
function deliveryFields(delivery, channels) {
  const names = new Set([...channels.filter(({ status }) => status !== 'not set up').map(({ name }) => name), ...(delivery?.channel ? [delivery.channel] : [])]);
  const target = select([['', 'My own chat'], ...[...names].map((name) => /** @type {[string, string]} */ ([name, labelOf(name)])), ['-', 'Only the history']],
    { value: delivery?.mode === 'none' ? '-' : delivery?.channel, onchange: draw });
  const chat = input({ value: delivery?.to, placeholder: 'Your own' });
  const chatField = field('Chat', chat);
  function draw() {
    chatField.hidden = !names.has(target.value);
  }
  draw();
  return {
    content: h('div', 'pair', field('Results go to', target), chatField),
    read: () => (target.value === '-' ? { mode: 'none' } : { mode: 'announce', channel: target.value, to: target.value && chat.value.trim(), best_effort: delivery?.best_effort }),
  };
}

/** @param {Partial<Reef.Job>} job */
function taskFields(job) {
  const kind = select([['prompt', 'Ask the agent'], ['message', 'Send a reminder'], ['command', 'Run a command']],
    { value: (job.message && 'message') || (job.command && 'command') || 'prompt', onchange: draw });
  const text = textarea({ required: true, rows: 3, value: textOf(job) });
  const [model, main, network] = [input({ value: job.model, placeholder: 'The default' }), toggle({ checked: job.session_target === 'main' }), toggle({ checked: job.network })];
  const slot = h('div', 'form');
  function draw() {
    text.className = kind.value === 'command' ? 'mono' : '';
    fill(slot, field(labelOf(kind.value), text), kind.value === 'command' && field('Network access', network),
      kind.value === 'prompt' && h('details', 'more', h('summary', '', 'Model and conversation'),
        h('div', 'form', field('Model', model), field("Continue my chat's conversation", main, 'Otherwise each run starts a new one.'))));
  }
  draw();
  return {
    kind, content: slot,
    read: () => ({
      [kind.value]: text.value,
      ...(kind.value === 'prompt' && { model: model.value.trim() || 'default', session_target: main.checked ? 'main' : 'isolated' }),
      ...(kind.value === 'command' && { network: network.checked }),
    }),
  };
}

/** In a patch, an empty zone would keep the job's. "Local" is the machine's. @param {App['api']} api @returns {Promise<string>} */
const ownZone = async (api) => JSON.parse((await api.call('GetConfig')).json).user_timezone || 'Local';

/** @param {App['api']} api @param {Reef.Job | undefined} job Undefined for a new one. @param {() => Promise<void>} changed */
export async function jobDialog(api, job, changed) {
  const { channels } = await api.call('ListChannels');
  const name = input({ value: job?.name, ...(job?.name && { required: true, pattern: '.*\\S.*' }) }); // A name can be changed, but not removed.
  const [task, timing, delivery] = [taskFields(job ?? {}), timingFields(job?.schedule), deliveryFields(job?.delivery, channels)];
  const read = () => ({ name: name.value.trim(), ...task.read(), schedule: timing.read(), delivery: delivery.read() });
  const before = read();
  const content = [h('div', 'pair', field('Name', name), field('Does', task.kind)), task.content, timing.content, delivery.content];
  formDialog(job ? 'Edit the job' : 'New job', 'Save', content, async () => {
    // A schedule that is sent again would start its interval anew.
    const patch = Object.fromEntries(Object.entries(read()).filter(([key, value]) => !same(value, Reflect.get(before, key))));
    if (job && patch.schedule) patch.schedule = { ...timing.read(), tz: timing.read().tz || (await ownZone(api)) };
    const { warnings } = await (job ? api.call('UpdateJob', { id: job.id, patch }) : api.call('AddJob', read()));
    await changed();
    if (warnings.length > 0) dialog('Saved, with a warning', warnings.map((text) => notice('warn', text, /`host (onboard|channel) /.test(text) && h('a', { class: 'button small', href: href('channels') }, 'Channels'))));
    else toast('The job is saved');
  });
}
