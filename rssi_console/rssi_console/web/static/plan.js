// The truck from above, heading right, so that its left side is at the top.

import { actionAttributes, svg } from './dom.js';

const WIDTH = 480;
const CAB = 46;

const rect = ([x, y, width, height], attributes) => svg('rect', { x, y, width, height, ...attributes });
const label = (x, y, text) => svg('text', { x, y }, text);

function truck([x, y, length, width], doorsOpen) {
  const swing = Math.min(width / 2, 26);
  const doors = doorsOpen ? `M${x} ${y}l${-swing} ${-swing / 2}M${x} ${y + width}l${-swing} ${swing / 2}` : `M${x} ${y}v${width}`;
  return [
    rect([x + length + 4, y + width * 0.08, CAB - 8, width * 0.84], { class: 'cab', rx: 12 }),
    label(x + length + CAB / 2, y + width / 2, 'cab'),
    svg('path', { class: 'box', d: `M${x} ${y}h${length}v${width}h${-length}` }),
    svg('path', { class: 'door', d: doors }),
  ];
}

/** Lay packages out in the middle of an area, as large as they fit. */
function packageGrid(packages, [x, y, width, height], chosen) {
  let cell = 44;
  while (cell > 2 && Math.floor(width / cell) * Math.floor(height / cell) < packages.length) cell -= 1;
  const columns = Math.min(packages.length, Math.floor(width / cell));
  const left = x + (width - columns * cell) / 2;
  const top = y + (height - Math.ceil(packages.length / columns) * cell) / 2;
  return packages.map(({ name, number, standing }, index) => {
    const transform = `translate(${left + (index % columns) * cell} ${top + Math.floor(index / columns) * cell}) scale(${cell / 30})`;
    return svg('g', { class: `package ${standing}`, transform, ...actionAttributes('choose', { package: name }) },
      svg('title', {}, name),
      name === chosen && rect([0.6, 0.6, 28.8, 28.8], { class: 'chosen', rx: 6 }),
      svg('use', { href: `#shape-${standing}`, x: 3, y: 3, width: 24, height: 24 }),
      label(15, standing === 'warning' ? 18.5 : 15, number));
  });
}

/** Each package in its region. The box is stretched to leave room for them. */
export function regionPlan({ box, anchors }, packages, deadAnchors, chosen) {
  const interior = [120, 72, 250, 126];
  const areas = {
    rear: [0, 0, 104, 270], left: [112, 0, 266, 54], right: [112, 216, 266, 54], front: [424, 0, 56, 270],
  };
  const elsewhere = new Set(packages.map((each) => each.region).filter((name) => name !== 'interior' && !Object.hasOwn(areas, name)));
  const places = new Map(Object.entries(areas));
  [...elsewhere].sort().forEach((name, row) => places.set(name, [0, 278 + row * 62, WIDTH, 54]));
  const within = (region) => packages.filter((each) => each.region === region).sort((a, b) => a.number - b.number);
  const clamp = (share) => Math.min(1.06, Math.max(-0.06, share));

  return svg('svg', { class: 'plan', viewBox: `0 0 ${WIDTH} ${270 + elsewhere.size * 62}`, role: 'img', 'aria-label': 'Plan of the truck' },
    [...places].map(([name, [x, y, width, height]]) => svg('g', { 'data-region': name },
      rect([x, y, width, height], { class: 'area', rx: 8 }),
      label(x + width / 2, y + 11, name || 'place unknown'),
      packageGrid(within(name), [x, y + 19, width, height - 20], chosen))),
    truck(interior, false),
    svg('g', { 'data-region': 'interior' }, packageGrid(within('interior'), [144, 86, 208, 98], chosen)),
    anchors.filter((anchor) => anchor.position_m.length).map(({ name, position_m: [x, y] }) => {
      const at = `M${interior[0] + interior[2] * clamp(x / box.length_m)} ${interior[1] + interior[3] * clamp(0.5 - y / box.width_m)}`;
      const dead = deadAnchors.has(name);
      const d = at + (dead ? 'm-6 -6 12 12m0 -12 -12 12' : 'm0 -6 6 6 -6 6 -6 -6z');
      return svg('path', { class: dead ? 'anchor dead' : 'anchor', d }, svg('title', {}, `Anchor ${name}`));
    }));
}

/** The truck to scale, with the zone to survey and the spot to stand at. */
export function surveyPlan(box, { zone, spot, holding }) {
  const height = 270, margin = 30;
  const rear = Math.min(0, zone.x[0]);
  const left = Math.max(box.width_m / 2, zone.y[1]), right = Math.min(-box.width_m / 2, zone.y[0]);
  const scale = Math.min((WIDTH - CAB - 2 * margin) / (box.length_m - rear), (height - 2 * margin) / (left - right));
  const across = (x) => (WIDTH - CAB) / 2 + (x - (box.length_m + rear) / 2) * scale;
  const down = (y) => height / 2 - (y - (left + right) / 2) * scale;
  const area = ([x0, x1], [y0, y1]) => [across(x0), down(y1), (x1 - x0) * scale, (y1 - y0) * scale];

  return svg('svg', { class: 'plan', viewBox: `0 0 ${WIDTH} ${height}`, role: 'img', 'aria-label': 'Where to hold the tag' },
    truck(area([0, box.length_m], [-box.width_m / 2, box.width_m / 2]), zone.doors_open),
    rect(area(zone.x, zone.y), { class: 'zone' }),
    svg('circle', { class: holding ? 'spot holding' : 'spot', cx: across(spot[0]), cy: down(spot[1]), r: 9 }));
}
