// What the crew can do to packages. Without a package, an action covers all of them.

import { seenAlarms } from './alarms.js';
import { html } from './dom.js';
import { act, ask, caution, field, toast } from './dialogs.js';

const minutes = () => field('For how many minutes', { name: 'minutes', type: 'number', min: 1, step: 1, placeholder: 'The usual time' });
const reason = () => field('Reason', { name: 'reason', maxlength: 200, autocomplete: 'off' });
const tick = (name, label) => html('label', { class: 'tick' }, html('input', { name, type: 'checkbox' }), label);

/** Ask for a reason, and then call one of the detector's services on a package. */
async function confirmed(service, name, title, confirm, ...content) {
  const entered = await ask(title, confirm, ...content, reason());
  if (entered) await act(`custody/${service}`, { ...entered, package: name });
}

export const custodyHandlers = {
  acknowledge: () => act('custody/acknowledge', { shown: seenAlarms().join(' ') }),

  async arm({ package: name }) {
    const answer = await act('custody/arm', { package: name });
    if (!answer || answer.success || !answer.not_ready.length) return;
    toast('');
    if (await ask('Not ready to arm', 'Arm anyway', answer.not_ready.map(caution))) {
      await act('custody/arm', { package: name, force: true });
    }
  },

  async disarm({ package: name }) {
    const ticks = [tick('delivered', 'Delivered: sign off for good'), name && tick('tag_removed', 'Delivered, and its tag was taken off')];
    const entered = await ask(`Disarm ${name ?? 'all packages'}`, 'Disarm', minutes(), reason(), ticks);
    if (!entered) return;
    const tagRemoved = 'tag_removed' in entered;
    const delivered = tagRemoved || 'delivered' in entered;
    if (delivered && !name && !(await ask('Sign off all packages', 'Sign off all', caution('Every package that is not in alarm may then leave for good.')))) return;
    await act('custody/disarm', { ...entered, package: name, minutes: Number(entered.minutes), delivered, tag_removed: tagRemoved });
  },

  async remove({ package: name }) {
    const entered = await ask(`Authorise the removal of ${name}`, 'Authorise', minutes(), reason());
    if (!entered) return;
    await act('custody/authorize_removal', { ...entered, package: name, minutes: Number(entered.minutes) });
  },

  async approve({ edits }) {
    const listed = edits.split('\n').map((edit) => html('p', {}, edit));
    const entered = await ask('Approve these edits', 'Approve', caution('They may weaken guarding.'), listed, reason());
    if (entered) await act('custody/approve_edits', { ...entered, shown: edits });
  },

  missing: ({ package: name }) => confirmed('declare_missing', name, `Declare ${name} missing`, 'Declare missing',
    caution('Its alarms stop. It stays missing until an operator rezones it.')),

  recover: ({ package: name }) => confirmed('recover', name, `${name} has been found`, 'Recover'),

  retag: ({ package: name }) => confirmed('replace_tag', name, `Guard ${name} by the manifest's tag`, 'Replace tag',
    caution('Check first that this tag is on the package.')),
};
