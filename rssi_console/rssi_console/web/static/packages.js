// The list of packages. A tapped one shows its data and its buttons in its own row.

import { caution } from './dialogs.js';
import { actionAttributes, button, byId, capital, html, icon, show } from './dom.js';
import { contentsInWords, isAboard, packageLines, state } from './state.js';

const SEARCH_FROM = 9; // packages
const FIRST_ROWS = 12;
const MORE_ROWS = 100;

let chosenName = null, rows = FIRST_ROWS, scrollToChosen = false;

/** The package whose signals are shown: the one last tapped, or else the most urgent. */
export const chosenPackage = () => packageLines().find(({ name }) => name === chosenName) ?? packageLines()[0];

/** Undo what was last tapped, sought or scrolled to. */
export function showMostUrgent() {
  [chosenName, rows] = [null, FIRST_ROWS];
  byId('search').value = '';
  scrollTo(0, 0);
}

export const packageHandlers = {
  choose({ package: name }) {
    chosenName = name === chosenName ? null : name;
    scrollToChosen = true;
  },
  moreRows: () => (rows += MORE_ROWS),
};

function packageButtons(line) {
  const named = { package: line.name };
  if (line.custody === 'missing') return button('Recover', 'recover', named);
  if (line.custody === 'delivered') return [button('Correct the receiver', 'handOver', named), line.tag && button('Arm', 'arm', named)];
  const inAlarm = line.standing === 'alarm';
  return [
    button('Hand over', 'handOver', named),
    line.tag && (line.guarded ? button('Release', 'release', named) : button('Arm', 'arm', named)),
    line.in_custody && button('Swap the tag', 'swap', named),
    line.in_custody && line.advice && button("Use the manifest's tag", 'useListedTag', named),
    button(line.tag ? 'Wrong tag' : 'Pair a tag', 'pair', named),
    button('Declare missing', 'missing', named),
    line.in_custody && button('False alarm', 'falseAlarm', inAlarm ? named : { ...named, past: true }),
    !inAlarm && button('Take off the list', 'unlist', named),
  ];
}

function packageDetails(line) {
  const { activity_date: dated, due, other } = state.contents.get(line.name) ?? {};
  const facts = [
    ['Tag', line.tag], ['Consignee', line.consignee], ['Stop', line.stop], ['Due', due?.replace('T', ' ')],
    ['Activity on', dated?.replace('T', ' ')], ['Received by', line.receiver], ...Object.entries(other ?? {}),
  ];
  return html('div', { class: 'details' },
    line.advice && caution(`${line.advice}.`),
    html('div', { class: 'buttons' }, packageButtons(line)),
    html('dl', {}, facts.filter(([, text]) => text).map(([label, text]) => [html('dt', {}, label), html('dd', {}, text)])));
}

function packageRow(line) {
  const battery = line.battery_v === null ? 'battery unknown' : `battery ${line.battery_v.toFixed(1)} V`;
  const expanded = line.name === chosenName;
  const look = line.custody === 'delivered' && line.standing === 'unguarded' ? 'delivered' : line.standing;
  return html('li', { class: look, id: expanded && 'chosen' },
    html('button', { class: 'row', ...actionAttributes('choose', { package: line.name }), 'aria-expanded': String(expanded) },
      icon(look),
      html('span', { class: 'words' },
        html('strong', {}, `${line.number}. ${line.name}`),
        html('small', {},
          html('span', { class: 'state' }, capital(line.text)),
          isAboard(line) && line.tag && ` · ${line.region || 'place unknown'} · ${battery}`),
        html('small', { class: 'contents' }, contentsInWords(state.contents.get(line.name))),
        line.faults.map(({ text }) => html('small', { class: 'fault' }, `Fault: ${text}`)))),
    expanded && packageDetails(line));
}

function matches(line, query) {
  const contents = state.contents.get(line.name);
  const texts = [line.name, line.tag, line.stop, line.consignee, line.receiver, contentsInWords(contents), ...Object.values(contents?.other ?? {})];
  return texts.join('\n').toLowerCase().includes(query);
}

export function showPackages(lines) {
  const search = byId('search');
  search.hidden = lines.length < SEARCH_FROM && !search.value;
  const query = search.value.trim().toLowerCase();
  const found = query ? lines.filter((line) => line.sounding_alarms.length || matches(line, query)) : lines;
  const listed = found.filter((line, index) => index < rows || line.name === chosenName);
  show(byId('packages'), listed.map(packageRow));
  show(byId('more-rows'), `Show more (${found.length - listed.length})`);
  byId('more-rows').hidden = listed.length === found.length;
  if (scrollToChosen) byId('chosen')?.scrollIntoView({ block: 'nearest' });
  scrollToChosen = false;
}
