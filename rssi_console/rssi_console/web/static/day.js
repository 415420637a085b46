// The card with the crew's next step, and the menu of all other actions on the shipment.

import { consignmentHandlers } from './consignment.js';
import { custodyHandlers } from './custody.js';
import { ask, choice } from './dialogs.js';
import { button, html } from './dom.js';
import { state } from './state.js';
import { stopHandlers } from './stops.js';
import { tagHandlers } from './tags.js';

export const dayHandlers = {
  ...consignmentHandlers,
  ...custodyHandlers,
  ...stopHandlers,
  ...tagHandlers,

  async menu() {
    const { shipment_open: isOpen, stop, stops, packages } = state.update.overview;
    const offered = Object.entries({
      pickUp: isOpen && 'Pick up a package',
      pickUpFile: isOpen && 'Pick up from a file',
      otherStop: isOpen && !stop && stops.length > 0 && 'Begin another stop',
      changeShift: 'Change the shift',
      armAll: packages.length > 0 && 'Check and arm',
      releaseAll: packages.length > 0 && 'Release all packages',
      load: 'Load a consignment',
      close: isOpen && 'Close the shipment',
    }).filter(([, label]) => label);
    const entered = await ask('More', '', offered.map(([action, label]) => choice('action', action, label)));
    if (entered) await dayHandlers[entered.action]({});
  },
};

export const nextSteps = (steps) => steps.map(({ title, text, buttons }, index) =>
  html('div', { class: 'step' },
    html('div', {}, html('h2', {}, title), text && html('small', {}, text)),
    html('div', { class: 'buttons' },
      buttons.map(({ label, action, data }, place) => button(label, action, data, { class: steps.length === 1 && place === 0 && 'primary' })),
      index === steps.length - 1 && button('More', 'menu', {}, { class: 'more' }))));
