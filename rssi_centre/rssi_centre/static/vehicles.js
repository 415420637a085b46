// The list of vehicles, and the packages of the one that is opened.

import { actionAttributes, capital, clock, html } from './dom.js';
import { ago, counted, place } from './words.js';

/** The word and the colour of each degree of attention, most urgent first. */
export const ATTENTION = {
  alarm: ['Alarm', 'alarm'],
  missing: ['Missing', 'alarm'],
  silent: ['Silent', 'lost'],
  fault: ['Fault', 'warning'],
  warning: ['Warning', 'warning'],
  not_secure: ['Not secure', 'unguarded'],
  secure: ['Secure', 'secure'],
  idle: ['Empty', 'quiet'],
  never_heard: ['Never heard', 'quiet'],
};

export function vehicleRows({ vehicles, found, opened }, now, fresh) {
  const rows = vehicles.map((vehicle) => {
    const isOpen = opened?.name === vehicle.name;
    return html('li', {}, summary(vehicle, isOpen, now, fresh), isOpen && packages(opened, vehicle));
  });
  const rest = found - vehicles.length;
  return [rows, rest > 0 && html('li', {}, `${counted(rest, 'vehicle')} that need less attention are not shown. Search for one.`)];
}

function summary(vehicle, isOpen, now, fresh) {
  const [word, tone] = vehicle.attention === 'secure' && !fresh ? ['Unknown', 'lost'] : ATTENTION[vehicle.attention];
  const reasons = vehicle.attention === 'idle' ? '' : capital(vehicle.reasons.join('; '));
  const load = [vehicle.aboard !== null && counted(vehicle.aboard, 'package'), vehicle.missing > 0 && `${vehicle.missing} missing`];
  return html('button', { class: 'vehicle', 'aria-expanded': String(isOpen), ...actionAttributes('open', { name: vehicle.name }) },
    html('span', { class: `badge ${tone}` }, word),
    html('span', {}, html('strong', {}, vehicle.name), html('small', {}, reasons)),
    html('span', {}, vehicle.shipment || 'No shipment', html('small', {}, load.filter(Boolean).join(', '))),
    html('span', {}, vehicle.position ? [place(vehicle.position), html('small', {}, ago(now - vehicle.located_at))] : 'No position'),
    html('span', {}, vehicle.heard_at ? ['Heard', html('small', {}, ago(now - vehicle.heard_at))] : ''));
}

function packages({ packages: listed, conditions, omitted, journal }, { behind }) {
  return html('div', { class: 'packages' },
    html('ul', {},
      conditions.length > 0 && html('li', {}, html('strong', {}, 'Vehicle'), ': ', conditions.map(conditionText).join('; ')),
      listed.map(packageLine),
      omitted > 0 && html('li', {}, `${counted(omitted, 'package')} more`)),
    html('small', {}, `Copy of the journal: ${journal.folder}, ${counted(journal.records, 'record')}`,
      behind > 0 ? `; ${behind} have not arrived yet.` : '.'));
}

function packageLine({ name, custody, level, conditions, last_inside: seen }) {
  const urgent = level === 'alarm' || custody === 'missing';
  const where = seen?.position ? ` at ${place(seen.position)}` : '';
  return html('li', { class: urgent && 'late' },
    html('strong', {}, name), ': ', [custody.replace('_', ' '), ...conditions.map(conditionText)].join('; '),
    urgent && seen && `. Last confirmed inside ${clock(seen.stamp)}${where}.`);
}

const conditionText = ({ level, words, acknowledged_by: by }) => `${level}, ${words}${by ? ` (acknowledged by ${by})` : ''}`;
