// The incidents' cards, and what an operator does with one.

import { act, ask, caution, field } from './dialogs.js';
import { button, capital, clock, html, options } from './dom.js';
import { counted, elapsed } from './words.js';

const TONES = { loss: 'alarm', silence: 'lost', centre: 'lost', journal: 'warning' };

export const titleOf = (incident) => [incident.title, incident.vehicle].filter(Boolean).join(': ');

export const toneOf = (incident) => TONES[incident.kind];

export function incidentCard(incident, now) {
  const open = !incident.closed_at;
  const hidden = incident.loss_count - incident.losses.length;
  const data = { incident: incident.id, losses: incident.loss_count, title: titleOf(incident) };
  return html('article', { class: `panel incident ${open ? toneOf(incident) : 'note'}`, 'data-incident': incident.id },
    html('div', { class: 'title' },
      html('h2', {}, titleOf(incident)),
      open && html('span', { class: 'elapsed', title: 'Since it was found' }, elapsed(now - incident.found_at))),
    html('small', {}, `Incident ${incident.id}, found ${clock(incident.found_at)}. `, status(incident)),
    incident.detail && html('p', {}, `${capital(incident.detail)}.`),
    incident.loss_count > 0 && html('ul', { class: 'losses' },
      incident.losses.map((loss) => html('li', {},
        html('strong', {}, loss.package || 'Vehicle'), `: ${loss.words} `, html('small', {}, clock(loss.stamp)))),
      hidden > 0 && html('li', {}, `and ${counted(hidden, 'earlier alarm')}`)),
    open && incident.deadlines.map((deadline) => deadlineLine(deadline, now)),
    incident.notifications.filter((each) => each.failures).map((each) =>
      caution(`${each.contact} was not reached (${counted(each.failures, 'attempt')}): ${each.problem}`)),
    history(incident),
    open && html('div', { class: 'buttons' },
      button(incident.taken_by ? 'Take over' : 'Take', 'take', data, { class: incident.taken_by ? false : 'primary' }),
      button('Add a note', 'note', data),
      button('Close', 'close', data)));
}

function status({ closed_at: closedAt, outcome, taken_by: takenBy }) {
  if (closedAt) return `Closed ${clock(closedAt)}: ${outcome}.`;
  return takenBy ? `Taken by ${takenBy}.` : 'Nobody has taken it.';
}

function deadlineLine({ name, at }, now) {
  const late = now >= at;
  return html('p', { class: late && 'late' }, `${name}: by ${clock(at)}, `, late ? `overdue by ${elapsed(now - at)}` : `${elapsed(at - now)} left`);
}

function history({ notifications, notes }) {
  const lines = [
    ...notifications.filter((each) => each.sent_at).map((each) => [each.sent_at, `${each.contact} was told.`]),
    ...notes.map((note) => [note.at, `${note.operator}: ${note.text}`]),
  ].sort(([a], [b]) => b - a);
  return lines.length > 0 && html('ol', { class: 'history' }, lines.map(([at, text]) => html('li', {}, `${clock(at)} ${text}`)));
}

const noteField = (required) => field('Note', { name: 'note', maxlength: 500, required, autocomplete: 'off' });

export const incidentHandlers = (outcomes) => ({
  take: ({ incident }) => act('incident/take', { incident: Number(incident) }),
  async note({ incident, title }) {
    const entered = await ask(title, 'Add the note', noteField(true));
    if (entered) await act('incident/note', { ...entered, incident: Number(incident) });
  },
  async close({ incident, losses, title }) {
    const choice = html('label', {}, 'Outcome', html('select', { name: 'outcome', required: true }, options(['', ...outcomes()])));
    const entered = await ask(title, 'Close the incident', choice, noteField(false));
    if (entered) await act('incident/close', { ...entered, incident: Number(incident), losses: Number(losses) });
  },
});
