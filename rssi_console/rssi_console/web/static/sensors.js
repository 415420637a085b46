// The card with each sensor's line, and the actions on the vehicle itself.

import { minutes, note, perform, reason } from './actions.js';
import { chooseFile, read } from './consignment.js';
import { caution } from './dialogs.js';
import { button, capital, html } from './dom.js';
import { state } from './state.js';

export const sensorHandlers = {
  async route() {
    const file = await chooseFile('Give the route', "Choose the planner's file, as GPX, GeoJSON or KML.", (chosen) => read(chosen, {}, 'route'));
    if (!file) return;
    const places = new Map(file.shipment.stops.map(({ name, position }) => [name.toLowerCase(), position]));
    const planned = state.update.overview.stops.map(({ name, due }) => ({ name, due, position: places.get(name.toLowerCase()) }));
    const unnamed = planned.filter(({ position }) => !position).map(({ name }) => name);
    await perform('pick_up', {
      title: 'Check the route',
      confirm: 'Use it',
      content: [file.notes.map(note), unnamed.length > 0 && caution(`The file has no point for these stops: ${unnamed.join(', ')}.`)],
      request: () => ({ shipment: JSON.stringify({ ...file.shipment, stops: planned.filter(({ position }) => position) }) }),
    });
  },

  park: () => perform('park', { title: 'Park', confirm: 'Park', atOnce: true }),

  unpark: () => perform('unpark', { title: 'End parking', confirm: 'Unpark', content: [note('An open door or movement is no longer an alarm.')] }),

  detour: () => perform('approve_detour', {
    title: 'Approve a detour',
    confirm: 'Approve',
    content: [note('The truck may then drive, halt and deliver anywhere. The usual time is 60 minutes.'), minutes(), reason()],
  }),

  endDetour: () => perform('approve_detour', { title: 'End the detour', confirm: 'End it', request: () => ({ undo: true }) }),
};

export function sensorCard(overview, fresh) {
  if (!overview || !fresh) return [];
  const { sensors, parked, detour_min: detourMin } = overview;
  const hasRoute = 'route' in sensors;
  const lines = Object.entries(sensors).map(([name, summary]) => html('div', {}, html('strong', {}, `${capital(name)}: `), summary));
  const buttons = [
    parked ? button('Unpark', 'unpark') : hasRoute && button('Park', 'park'),
    detourMin ? button(`End detour (${detourMin} min)`, 'endDetour') : hasRoute && button('Detour', 'detour'),
    hasRoute && overview.shipment_open && button('Route', 'route'),
  ].filter(Boolean);
  if (!lines.length && !buttons.length) return [];
  return [html('div', { class: 'step' }, html('div', {}, lines), html('div', { class: 'buttons' }, buttons))];
}
