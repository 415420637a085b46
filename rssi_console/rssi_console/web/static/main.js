// Ties the page together: one watch feeds it, and every control names its handler in `data-do`.

import { noteAlarms } from './alarms.js';
import { showBanner } from './banner.js';
import { custodyHandlers } from './custody.js';
import { logIn, logOut } from './dialogs.js';
import { byId, html, show } from './dom.js';
import { chosenPackage, guardHandlers, showFaults, showGuard, showMostUrgent } from './guard.js';
import { Watch } from './link.js';
import * as sound from './sound.js';
import { showSurvey, surveyHandlers } from './survey.js';

const STALE_CHECK_MS = 100;

const watch = new Watch();
const darkOutside = matchMedia('(prefers-color-scheme: dark)');
const surveying = () => location.hash === '#survey';
const night = () => (localStorage.theme ? localStorage.theme === 'night' : darkOutside.matches);
const operator = () => !watch.refusal?.needsLogin && watch.update?.operator;
let fresh = false; // as last drawn

const handlers = {
  ...custodyHandlers,
  ...guardHandlers,
  ...surveyHandlers,
  page: () => (location.hash = surveying() ? '' : 'survey'),
  theme: () => (localStorage.theme = night() ? 'day' : 'night'),
  account: () => (operator() ? logOut() : logIn()),
  sound: () => sound.unlock().then(() => sound.chime(660, 880)),
};

function render() {
  const { update } = watch;
  fresh = watch.freshForS > 0;
  document.body.classList.toggle('stale', !fresh);
  document.documentElement.dataset.theme = night() ? 'night' : 'day';
  document.body.classList.toggle('surveying', surveying());
  if (noteAlarms(update?.overview)) showMostUrgent();
  showBanner(watch, fresh);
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

setInterval(() => fresh && watch.freshForS <= 0 && render(), STALE_CHECK_MS);
render();
watch.run(() => ({ audible: sound.audible(), survey: surveying(), tag: chosenPackage(watch.update)?.tag }), render);
