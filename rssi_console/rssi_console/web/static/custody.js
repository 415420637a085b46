// Arming, releasing, and what the crew does about an alarm.

import { minutes, note, packageList, perform, performOn, reason, tick } from './actions.js';
import { seenAlarms } from './alarms.js';
import { act, caution } from './dialogs.js';
import { linesAboard } from './state.js';

const ARMING = { title: 'Not armed', confirm: 'Try again', anyway: 'Arm anyway', atOnce: true };

export const custodyHandlers = {
  acknowledge: () => act('custody/acknowledge', { shown: seenAlarms() }),

  arm: ({ package: name }) => performOn(name, 'arm', ARMING),

  armAll: () => perform('arm', ARMING),

  release: ({ package: name }) => performOn(name, 'authorize_removal', {
    title: `Release ${name}`, confirm: 'Release', content: [note('It may leave the box for this time.'), minutes(), reason()],
  }),

  releaseAll: () => perform('disarm', {
    title: 'Release all packages',
    confirm: 'Release all',
    content: [caution('No package is guarded during this time.'), minutes(), reason(), packageList(linesAboard())],
  }),

  approve: ({ edits }) => perform('approve_edits', {
    title: 'Approve these edits',
    confirm: 'Approve',
    content: [caution('They may weaken guarding.'), edits.split('\n').map(note), reason()],
    request: (fields) => ({ ...fields, edits }),
  }),

  missing: ({ package: name }) => performOn(name, 'declare_missing', {
    title: `Declare ${name} missing`,
    confirm: 'Declare missing',
    content: [caution('Its alarms stop. It stays missing until an operator recovers it.'), reason()],
  }),

  recover: ({ package: name }) => performOn(name, 'recover', { title: `${name} has been found`, confirm: 'Recover', content: reason() }),

  falseAlarm: ({ package: name, past }) => performOn(name, 'declare_false_alarm', {
    title: `False alarm for ${name}`,
    confirm: 'Record it',
    content: [caution('First see the package with your own eyes.'), reason(true), past && tick('undo', 'Withdraw this: the alarm was real')],
  }),
};
