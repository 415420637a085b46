// Ties the page together: one poller feeds it, and every control names its handler in `data-do`.

import { trackAlarms } from './alarms.js';
import { showBanner } from './banner.js';
import { dayHandlers } from './day.js';
import { ignoreSecondTap, logIn, logOut } from './dialogs.js';
import { byId, html, show } from './dom.js';
import { extensionHandlers } from './extension.js';
import { showFaults, showGuard } from './guard.js';
import { chosenPackage, packageHandlers, showMostUrgent } from './packages.js';
import { Poller } from './api.js';
import { sensorHandlers } from './sensors.js';
import * as sound from './sound.js';
import { remember, state } from './state.js';
import { showSurvey, surveyHandlers } from './survey.js';

const STALE_CHECK_MS = 100;

const poller = new Poller();
const prefersDark = matchMedia('(prefers-color-scheme: dark)');
const surveying = () => location.hash === '#survey';
const night = () => (localStorage.theme ? localStorage.theme === 'night' : prefersDark.matches);
const operator = () => !poller.error?.needsLogin && poller.update?.operator;
let fresh = false; // as last drawn

const handlers = {
  ...dayHandlers,
  ...extensionHandlers,
  ...packageHandlers,
  ...sensorHandlers,
  ...surveyHandlers,
  page: () => (location.hash = surveying() ? '' : 'survey'),
  theme: () => (localStorage.theme = night() ? 'day' : 'night'),
  account: () => (operator() ? logOut() : logIn()),
  sound: () => sound.unlock().then(() => sound.chime(660, 880)),
};

function render() {
  const { update } = poller;
  fresh = poller.freshForS > 0;
  document.body.classList.toggle('stale', !fresh);
  document.documentElement.dataset.theme = night() ? 'night' : 'day';
  document.body.classList.toggle('surveying', surveying());
  remember(update);
  if (trackAlarms(update?.overview)) {
    showMostUrgent();
    ignoreSecondTap(); // the buttons have moved
  }
  showBanner(poller, fresh);
  show(byId('identity'), html('strong', {}, update?.vehicle ?? 'rssi-guard'), html('small', {}, ` ${update?.overview?.shipment ?? ''}`));
  show(byId('page-switch'), surveying() ? 'Guard' : 'Survey');
  show(byId('theme-switch'), night() ? 'Day' : 'Night');
  show(byId('account'), operator() ? ['Log out', html('span', {}, ` ${operator()}`)] : 'Log in');
  showFaults(surveying() ? null : update?.overview);
  byId('guard').hidden = !update || surveying();
  byId('survey').hidden = !update || !surveying();
  if (update) (surveying() ? showSurvey : showGuard)(update, fresh);
}

function dispatch({ type, target }) {
  const control = target.closest('[data-do]');
  if (control && (type === 'change') === (control.tagName === 'SELECT')) {
    handlers[control.dataset.do]({ ...control.dataset }, control.value);
    render();
  }
}

addEventListener('click', dispatch);
addEventListener('change', dispatch);
addEventListener('hashchange', render);
byId('search').addEventListener('input', render);
addEventListener('click', () => {
  sound.unlock().then(render);
  navigator.wakeLock?.request().catch(() => {}); // a browser may refuse, as on a low battery
});

setInterval(() => fresh && poller.freshForS <= 0 && render(), STALE_CHECK_MS);
render();
poller.run(() => ({
  audible: sound.audible(),
  survey: surveying(),
  tag: chosenPackage()?.tag,
  contents_id: state.contentsId,
  in_dialog: byId('dialog').open,
}), render);
