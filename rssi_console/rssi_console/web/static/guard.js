// The cards of the main page.

import { button, byId, capital, clock, actionAttributes, heading, html, icon, show } from './dom.js';
import { caution } from './dialogs.js';
import { extensionControls } from './extension.js';
import { regionPlan } from './plan.js';
import { SCALE, signalTiles } from './signals.js';

const SEARCH_FROM = 9; // packages

let chosenName = null;

/** The package in the detail card: the one last tapped, or else the most urgent. */
export function chosenPackage(update) {
  const packages = update?.overview?.packages ?? [];
  return packages.find(({ name }) => name === chosenName) ?? packages[0];
}

/** Undo what was last tapped, sought or scrolled to. */
export function showMostUrgent() {
  chosenName = null;
  byId('search').value = '';
  byId('packages').scrollTop = 0;
}

export const guardHandlers = {
  choose(fields) {
    chosenName = fields.package;
  },
};

const outdated = (line) => ({ ...line, standing: 'lost', text: `last known: ${line.text}` });

function packageRow(line, chosen) {
  const battery = line.battery_v === null ? 'battery unknown' : `battery ${line.battery_v.toFixed(1)} V`;
  return html('li', { class: line.standing },
    html('button', { ...actionAttributes('choose', { package: line.name }), 'aria-pressed': String(line.name === chosen.name) },
      icon(line.standing),
      html('span', { class: 'words' },
        html('strong', {}, `${line.number}. ${line.name}`),
        html('small', { class: 'state' }, capital(line.text)),
        line.faults.map(({ text }) => html('small', { class: 'fault' }, `Fault: ${text}`))),
      line.custody !== 'delivered' && html('span', { class: 'side' }, line.region || 'place unknown', html('small', {}, battery))));
}

function packageButtons(line) {
  const named = { package: line.name };
  if (line.custody === 'missing') return [button('Recover', 'recover', named)];
  return [
    line.guarded ? button('Authorise removal', 'remove', named) : button('Arm', 'arm', named),
    line.custody !== 'delivered' && button('Disarm', 'disarm', named),
    line.in_custody && line.standing === 'alarm' && button('Declare missing', 'missing', named),
    line.in_custody && line.advice && button('Replace tag', 'retag', named),
  ];
}

function detail(update, line, deadAnchors) {
  const tiles = signalTiles(update, line?.tag, deadAnchors);
  if (!line) return [heading('Anchors'), tiles];
  const seen = line.last_inside_s ? `last confirmed inside ${clock(line.last_inside_s)}` : 'not yet confirmed inside';
  return [
    heading(`${line.number}. ${line.name}`, html('div', { class: 'buttons' }, packageButtons(line))),
    line.advice && caution(`${line.advice}.`),
    html('small', {}, `Tag ${line.tag}, ${seen}.`),
    tiles,
    html('small', {}, SCALE),
  ];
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
  const chosen = chosenPackage(update);
  const search = byId('search');
  search.hidden = packages.length < SEARCH_FROM && !search.value;
  const query = search.value.trim().toLowerCase();
  const found = packages.filter(({ name, tag, sounding_alarms: alarms }) =>
    alarms.length || `${name} ${tag}`.toLowerCase().includes(query));

  show(byId('extension'), extensionControls(update, chosen));
  show(byId('packages'), found.map((line) => packageRow(line, chosen)));
  show(byId('plan'), regionPlan(update, packages.filter(({ custody }) => custody !== 'delivered'), deadAnchors, chosen?.name));
  show(byId('detail'), detail(update, chosen, deadAnchors));
  show(byId('events'), update.events.map(eventRow));
}
