// The controls of the demo and of a rehearsal. The console serves this file among its own scripts.

import { act } from './dialogs.js';
import { button, byId, html, options } from './dom.js';
import { state } from './state.js';

export const extensionHandlers = {
  play: ({ play, subject }) => act(`demo/${play}`, { subject: subject ?? byId('demo-anchor').value }),

  sample() {
    const href = URL.createObjectURL(new Blob([state.update.extension.sample], { type: 'text/csv' }));
    html('a', { href, download: 'Rehearsal.csv' }).click();
  },
};

export function extensionControls({ anchors, overview, extension: { plays, instruction } }, chosen) {
  if (instruction) {
    return [html('p', {}, html('strong', {}, 'Rehearsal. '), instruction), !overview?.shipment_open && button('Download the sample consignment', 'sample')];
  }
  const buttons = (kind, data) =>
    Object.entries(plays).filter(([, { subject }]) => subject === kind).map(([play, { label }]) => button(label, 'play', { play, ...data }));
  return [
    html('h2', {}, 'Simulated truck'),
    chosen && html('div', { class: 'buttons' }, html('strong', {}, chosen.name), buttons('package', { subject: chosen.name })),
    html('div', { class: 'buttons' },
      html('select', { id: 'demo-anchor', 'aria-label': 'Anchor' }, options(anchors.map(({ name }) => name))),
      buttons('anchor'),
      buttons('vehicle', { subject: '' })),
  ];
}
