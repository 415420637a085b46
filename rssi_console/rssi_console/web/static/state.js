// The vehicle as the page last drew it, for the handlers of the controls.

import { seenAlarms } from './alarms.js';

export const state = { update: null, contentsId: '', contents: new Map() };

/** Keep an update. The packages' contents come only when they have changed. */
export function remember(update) {
  state.update = update;
  if (update?.contents && update.contents_id !== state.contentsId) {
    state.contentsId = update.contents_id;
    state.contents = new Map(update.contents.map((each) => [each.name, each]));
  }
}

export const packageLines = () => state.update?.overview?.packages ?? [];

export const lineOf = (name) => packageLines().find((line) => line.name === name);

export const isAboard = ({ custody }) => custody !== 'delivered' && custody !== 'missing';

/** The packages that are neither delivered nor missing, in the consignment's order. */
export const linesAboard = () => packageLines().filter(isAboard).sort((a, b) => a.number - b.number);

/** What a package contains, in one line. */
export const contentsInWords = ({ description, nuclide, activity, un_number: un } = {}) =>
  [description, [nuclide, activity].filter(Boolean).join(' '), un].filter(Boolean).join(', ');

/** The fields that limit an action to what the operator has seen. */
export const onScreen = () => ({ shown: seenAlarms(), load_id: state.update.load_id });
