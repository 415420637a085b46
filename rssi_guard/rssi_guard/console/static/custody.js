// What the crew can do to packages. Without a package, an action covers all of them.

import { seenAlarms } from './alarms.js';
import { html } from './dom.js';
import { act, ask, caution, field, toast } from './dialogs.js';

const minutes = () => field('For how many minutes', { name: 'minutes', type: 'number', min: 1, step: 1, placeholder: 'The usual time' });
const reason = () => field('Reason', { name: 'reason', maxlength: 200, autocomplete: 'off' });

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
    const delivered = html('label', { class: 'tick' }, html('input', { name: 'delivered', type: 'checkbox' }), 'Delivered: sign off for good');
    const entered = await ask(`Disarm ${name ?? 'all packages'}`, 'Disarm', minutes(), reason(), delivered);
    if (!entered) return;
    await act('custody/disarm', { ...entered, package: name, minutes: Number(entered.minutes), delivered: 'delivered' in entered });
  },

  async remove({ package: name }) {
    const entered = await ask(`Authorise the removal of ${name}`, 'Authorise', minutes(), reason());
    if (!entered) return;
    await act('custody/authorize_removal', { ...entered, package: name, minutes: Number(entered.minutes) });
  },
};
