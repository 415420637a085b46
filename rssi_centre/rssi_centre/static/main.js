// The control centre's page: one poller feeds it, and every control names its handler in `data-do`.

import { Poller } from './api.js';
import { caution, logIn, logOut } from './dialogs.js';
import { byId, capital, html, show } from './dom.js';
import { incidentCard, incidentHandlers, titleOf, toneOf } from './incidents.js';
import * as sound from './sound.js';
import { ATTENTION, vehicleRows } from './vehicles.js';
import { counted } from './words.js';

const REDRAW_MS = 500;

const poller = new Poller();
const operator = () => !poller.error?.needsLogin && poller.update?.operator;
let opened = '';
let received = { update: null, atMs: 0 };

const handlers = {
  ...incidentHandlers(() => poller.update.outcomes),
  open: ({ name }) => (opened = opened === name ? '' : name),
  account: () => (operator() ? logOut() : logIn()),
  sound: () => sound.unlock().then(() => sound.chime(660, 880)),
};

/** Return the banner's colour, heading and lines. */
function headline(update, fresh) {
  if (!update && poller.error?.needsLogin) return ['unguarded', 'Log in', 'Log in to see the fleet.'];
  const untaken = update?.untaken > 0 && update.incidents[0];
  if (!fresh) {
    const why = poller.error ? poller.error.message : capital(update?.problem ?? '');
    return ['lost', 'No data', `What is shown is old. ${why}`, untaken && `Nobody has taken: ${titleOf(untaken)}.`];
  }
  const present = Object.keys(ATTENTION).filter((key) => update.counts[key]);
  const counts = present.map((key) => `${ATTENTION[key][0]}: ${update.counts[key]}`).join(' · ');
  if (untaken) return [toneOf(untaken), titleOf(untaken), `Nobody has taken ${counted(update.untaken, 'incident')}.`, counts];
  if (update.open) return ['warning', `${counted(update.open, 'incident')} open`, counts];
  if (!update.counts.secure && ['idle', 'never_heard'].includes(present[0])) return ['unguarded', 'No vehicle under way', counts];
  if (present[0] === 'secure') return ['secure', 'No incidents', counts];
  return [ATTENTION[present[0]][1], present[0] === 'not_secure' ? 'No incidents' : 'Look at the vehicles', counts];
}

function render() {
  const { update } = poller;
  if (update !== received.update) received = { update, atMs: performance.now() };
  const fresh = poller.freshForS > 0;
  const [tone, title, ...lines] = headline(update, fresh);
  document.documentElement.dataset.theme = matchMedia('(prefers-color-scheme: dark)').matches ? 'night' : 'day';
  document.body.classList.toggle('stale', !fresh);
  document.title = `${title} - rssi-guard control centre`;
  byId('banner').className = tone + (tone === 'alarm' && update.untaken ? ' sounding' : '');
  show(byId('banner'), html('div', {}, html('h1', {}, title), lines.filter(Boolean).map((line) => html('p', {}, line))));
  show(byId('account'), operator() ? `Log out ${operator()}` : 'Log in');
  byId('muted').hidden = sound.audible();
  sound.setAlarm(update?.untaken > 0);
  if (update) sound.expectDataWithin(Math.max(0, poller.freshForS));
  else sound.expectNoData();
  byId('fleet').hidden = !update;
  if (update) showFleet(update, update.now + (performance.now() - received.atMs) / 1000, fresh);
}

function showFleet(update, now, fresh) {
  const hidden = update.open - update.incidents.length;
  show(byId('incidents'),
    !update.has_contacts && caution('The centre file has no contacts, so nobody is sent a message.'),
    update.incidents.map((incident) => incidentCard(incident, now)),
    hidden > 0 && caution(`${counted(hidden, 'open incident')} more. They appear when these are taken or closed.`));
  show(byId('vehicles'), vehicleRows(update, now, fresh));
  show(byId('closed'), update.closed.map((incident) => incidentCard(incident, now)));
}

addEventListener('click', ({ target }) => {
  const control = target.closest('[data-do]');
  if (control) handlers[control.dataset.do]({ ...control.dataset });
  sound.unlock().then(render);
});

setInterval(render, REDRAW_MS);
poller.run(() => ({ search: byId('search').value.trim(), opened }), render);
