// The banner that shows the state of the vehicle, and its sound.

import { seenAlarms } from './alarms.js';
import { button, byId, html, icon, show } from './dom.js';
import * as sound from './sound.js';

let warned = false;

function withoutData({ update, error, ageS }) {
  if (error?.needsLogin && !update) return { headline: 'Log in', summary: [error.message] };
  const last = update?.overview;
  const why = error?.message ?? (update ? 'The detector is not reporting.' : 'Connecting.');
  const age = ageS < 120 ? `${Math.floor(ageS)} s` : `${Math.floor(ageS / 60)} min`;
  const summary = [`${why} ${ageS < Infinity ? `Nothing for ${age}.` : ''} Check the load yourself.`];
  if (last?.standing === 'alarm') summary.push(`Last known: alarm. ${last.summary[0]}`);
  return { headline: 'No data', summary };
}

export function showBanner(poller, fresh) {
  const last = poller.update?.overview;
  const { standing = 'lost', headline, summary, sounding } = fresh ? last : withoutData(poller);
  const edits = last?.pending_edits ?? [];
  const banner = byId('banner');
  banner.className = sounding ? `${standing} sounding` : standing;
  show(banner, icon(standing),
    html('div', {}, html('h1', {}, headline), summary.map((line) => html('p', {}, line))),
    sounding && button('Acknowledge', 'acknowledge', {}, { disabled: !seenAlarms().length }),
    fresh && !sounding && edits.length > 0 && button('Approve edits', 'approve', { edits: edits.join('\n') }),
    poller.error?.needsLogin && button('Log in', 'account'));
  byId('dialog').dataset.alarm = sounding ? `Alarm. ${summary[0]}` : ''; // a dialog hides the banner
  document.title = `${headline} · ${poller.update?.vehicle ?? 'rssi-guard'}`;
  byId('muted').hidden = sound.audible();

  sound.setAlarm(last?.sounding);
  if (fresh) sound.expectDataWithin(Math.max(0, poller.freshForS));
  else if (poller.update) sound.expectDataWithin(0);
  else sound.expectNoData();
  if (standing === 'warning' && !warned) sound.chime(880, 660, 880);
  warned = standing === 'warning';
}
