import { confirm, dialog } from '../kit/dialog.js';
import { h, sentence } from '../kit/dom.js';
import { toggle } from '../kit/fields.js';
import { table, titled } from '../kit/table.js';
import { busy, button, command, empty, facts, iconButton, notice, remote, section, status } from '../kit/ui.js';
import { hostCommand, opener, page } from '../page.js';

/** @param {App} app */
export default function skills({ api }) {
  const install = () => command(hostCommand(api, 'skills install SOURCE'));
  const explain = () => dialog('Install a skill', [h('p', '', "Skills are installed at a terminal on Reef's machine, which audits each first."), install()]);
  return page('Skills', "Instructions that your agent follows when a task calls for them. A skill has no permissions beyond the agent's own.", button('Install', explain, '', 'plus'),
    remote(async (reload) => {
      const { skills: all, notices } = await api.call('ListSkills');
      const remove = (/** @type {string} */ name) => confirm(`Remove ${name}?`, 'Its folder is deleted from the workspace.', 'Remove', () => api.call('RemoveSkill', { name }).then(reload));
      return [
        notices.map((text) => notice('warn', text)),
        all.length === 0 ? empty('skills', 'No skills yet', 'Ask your agent to write one, or install one at a terminal.', install()) : table(all, {
          Skill: (skill) => titled(opener(skill.name, () => details(skill)), skill.description),
          Status: (skill) => status(skill.status),
          Actions: (skill) => [
            ['ready', 'disabled'].includes(skill.status) && toggle({
              'aria-label': `Enable ${skill.name}`, checked: skill.status === 'ready',
              onchange: ({ target }) => busy(target, () => setEnabled(api, skill.name, target.checked).finally(reload)),
            }),
            skill.source === 'workspace' && iconButton('trash', `Remove ${skill.name}`, () => remove(skill.name)),
          ],
        }),
      ];
    }));
}

/** @param {App['api']} api @param {string} name @param {boolean} enabled */
async function setEnabled(api, name, enabled) {
  const disabled = new Set(JSON.parse((await api.call('GetConfig', { key: 'skills.disabled' })).json));
  if (enabled) disabled.delete(name);
  else disabled.add(name);
  await api.call('ChangeConfig', { changes: [{ key: ['skills', 'disabled'], json: JSON.stringify([...disabled]) }] });
}

/** @param {Reef.SkillInfo} skill */
function details(skill) {
  dialog(skill.name, [
    h('p', '', skill.description),
    skill.reason && notice('warn', skill.reason),
    facts({ Status: status(skill.status), Version: skill.version, Source: skill.source, Folder: skill.path, Needs: skill.compatibility, 'Missing here': skill.missing.join(', ') }),
    section('Audit', null, skill.findings.length === 0 ? h('p', 'hint', 'The audit found nothing.') : table(skill.findings, {
      Finding: (finding) => titled(finding.line > 0 ? `${finding.file}:${finding.line}` : finding.file, sentence(finding.problem)),
      Weight: (finding) => status(finding.fatal ? 'refused' : 'warning'),
    })),
  ], 'wide');
}
