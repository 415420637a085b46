// A tile for each anchor: its health, and the last minute of what one tag heard of it.

import { html, svg } from './dom.js';

const SPAN_S = 60;
const STRONG_DBM = -20;
const WEAK_DBM = -100;
const GAP_S = 3; // longer than a round of the slowest tag

export const SCALE = `Each anchor as this tag heard it in the last ${SPAN_S} s, from ${WEAK_DBM} to ${STRONG_DBM} dBm.`;

function plot(readings) {
  const line = readings.map(([age, dbm], index) => {
    const joined = index && readings[index - 1][0] - age < GAP_S;
    return `${joined ? 'L' : 'M'}${-age} ${-dbm}h0`;
  });
  const viewBox = `${-SPAN_S} ${-STRONG_DBM} ${SPAN_S} ${STRONG_DBM - WEAK_DBM}`;
  return svg('svg', { viewBox, preserveAspectRatio: 'none', 'aria-hidden': 'true' },
    svg('path', { class: 'grid', d: [40, 60, 80].map((y) => `M0 ${y}h${-SPAN_S}`).join('') }),
    svg('path', { class: 'trace', d: line.join('') }));
}

export function signalTiles({ anchors, trace }, tag, deadAnchors) {
  const traces = new Map(trace.tag === tag ? Object.entries(trace.anchors) : []);
  return html('ul', { class: 'signals' }, anchors.map(({ name, heard }) => {
    const readings = traces.get(name) ?? [];
    const [age, dbm] = readings.at(-1) ?? [Infinity];
    const dead = deadAnchors.has(name);
    const level = age < GAP_S ? `${dbm} dBm` : heard ? 'too far' : 'unheard'; // too far: other tags hear it
    return html('li', { class: dead && 'dead' },
      html('p', {}, html('strong', {}, name), html('span', { class: dead && 'fault' }, dead ? '✕ fault' : level)),
      plot(readings));
  }));
}
