// The demo's controls. The console serves this file among its own scripts.

import { act } from './dialogs.js';
import { button, byId, html, options } from './dom.js';
import { guardHandlers } from './guard.js';

const PACKAGE_ACTIONS = { steal: 'Steal', bag: 'Bag', restack: 'Restack', put_back: 'Put back' };

export const extensionHandlers = {
  async demo({ action, subject }) {
    if (action in PACKAGE_ACTIONS) guardHandlers.choose({ package: subject });
    await act(`demo/${action}`, { subject: subject ?? byId('demo-anchor').value });
  },
};

export const extensionControls = ({ anchors }, chosen) => [
  html('h2', {}, 'Simulated truck'),
  chosen && html('div', { class: 'buttons' }, html('strong', {}, chosen.name),
    Object.entries(PACKAGE_ACTIONS).map(([action, label]) => button(label, 'demo', { action, subject: chosen.name }))),
  html('div', { class: 'buttons' },
    html('select', { id: 'demo-anchor', 'aria-label': 'Anchor' }, options(anchors.map(({ name }) => name))),
    button('Kill anchor', 'demo', { action: 'kill_anchor' }),
    button('Revive', 'demo', { action: 'revive_anchor' })),
];
