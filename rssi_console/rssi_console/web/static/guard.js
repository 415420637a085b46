// The cards of the main page.

import { nextSteps } from './day.js';
import { byId, clock, heading, html, icon, show } from './dom.js';
import { extensionControls } from './extension.js';
import { chosenPackage, showPackages } from './packages.js';
import { regionPlan } from './plan.js';
import { sensorCard } from './sensors.js';
import { SCALE, signalTiles } from './signals.js';

const outdated = (line) => (line.custody === 'delivered' ? line : { ...line, standing: 'lost', text: `last known: ${line.text}` });

function signals(update, line, deadAnchors) {
  const tiles = signalTiles(update, line?.tag, deadAnchors);
  if (!line?.tag) return [heading('Anchors'), tiles];
  const seen = line.last_inside_s ? `last confirmed inside ${clock(line.last_inside_s)}` : 'not yet confirmed inside';
  return [heading(`${line.number}. ${line.name}`), html('small', {}, `Tag ${line.tag}, ${seen}.`), tiles, html('small', {}, SCALE)];
}

const eventRow = ({ time_s, level, text, detail: more }) =>
  html('li', {}, html('time', {}, clock(time_s)), icon(level), html('span', {}, text, more && html('small', {}, more)));

export function showFaults(overview) {
  const weakened = overview?.packages.filter(({ faults }) => faults.length) ?? [];
  const lines = (overview?.faults ?? []).map(({ text, detail: more }) => [text, more]);
  if (weakened.length === 1) lines.push([`${weakened[0].name}: ${weakened[0].faults[0].text}`, '']);
  if (weakened.length > 1) lines.push([`${weakened.length} packages have faults`, '']);
  show(byId('faults'), lines.map(([text, more]) =>
    html('li', {}, icon('fault'), html('span', {}, html('strong', {}, 'Fault: '), `${text} `, html('small', {}, more)))));
}

export function showGuard(update, fresh) {
  const packages = (update.overview?.packages ?? []).map((line) => (fresh ? line : outdated(line)));
  const deadAnchors = new Set(update.overview?.faulty_anchors);
  const { shipment, on_duty: onDuty } = update.overview ?? {};
  const chosen = chosenPackage();
  const tracked = packages.filter(({ custody, tag }) => tag && custody !== 'delivered');

  show(byId('day'), nextSteps(update.next_steps));
  show(byId('sensors'), sensorCard(update.overview, fresh));
  show(byId('extension'), extensionControls(update, chosen));
  show(byId('shipment'), [shipment, onDuty && `on duty: ${onDuty}`].filter(Boolean).join(', '));
  showPackages(packages);
  show(byId('plan'), regionPlan(update, tracked, deadAnchors, chosen?.name));
  show(byId('detail'), signals(update, chosen, deadAnchors));
  show(byId('events'), update.events.map(eventRow));
}
