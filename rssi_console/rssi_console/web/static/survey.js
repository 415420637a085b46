// The guided survey. The server holds its state and its words.

import { actionAttributes, button, byId, heading, html, icon, options, show } from './dom.js';
import { act, ask } from './dialogs.js';
import { surveyPlan } from './plan.js';
import { chime } from './sound.js';

const DOUBLE_TAP_MS = 600;
const OFFLINE_MS = 2500; // without an update; the guide pauses after 3 s
const ICONS = { good: 'secure', caution: 'warning', bad: 'alarm', passed: 'secure', stopped: 'warning', failed: 'alarm' };

let lastTitle = '', lastUpdate = null, updatedMs = 0, sending = false;

/** Send one command. The buttons then change, so taps are ignored until a double tap is over. */
async function send(command, fields) {
  if (sending) return null;
  const ignoreTaps = (on) => byId('survey').classList.toggle('ignoring-taps', (sending = on));
  ignoreTaps(true);
  const answer = await act(`survey/${command}`, fields);
  setTimeout(ignoreTaps, DOUBLE_TAP_MS, false);
  return answer;
}

const agrees = (title, confirm, text) => ask(title, confirm, html('p', {}, text));

export const surveyHandlers = {
  survey: ({ command, zone, stretch = 0 }) => send(command, { zone, stretch: Number(stretch) }),
  relabel: ({ stretch }, zone) => act('survey/relabel', { zone, stretch: Number(stretch) }),
  open: () => send('open', { tag: byId('survey-tag').value }),

  async afresh() {
    const tag = byId('survey-tag').value;
    if (await agrees('Begin a new survey?', 'Begin', 'The survey so far is moved aside, not deleted.')) {
      await send('open', { tag, afresh: true });
    }
  },

  async more({ zone }) {
    if (await agrees(`Add a stretch to ${zone}`, 'Start', 'Set the doors and stand in that zone first.')) {
      await send('more', { zone });
    }
  },

  async interrupt({ command }) {
    const text = 'Finished spots are saved. A training or a test must be started again.';
    if (!sending && await agrees('Stop this step?', 'Stop', text)) await send(command);
  },

  async report() {
    const answer = await send('report');
    if (!answer) return;
    const href = URL.createObjectURL(new Blob([answer.report], { type: 'text/html' }));
    html('a', { href, download: 'commissioning.html' }).click();
  },
};

const card = (attributes, ...content) => html('section', { class: 'card', ...attributes }, content);

const note = ({ text, tone }) => html('p', { class: `result ${ICONS[tone]}`, 'data-tone': tone }, icon(ICONS[tone]), text);

const welcome = ({ tags }) => card({ class: 'card prompt' },
  html('h2', {}, 'Guided survey'),
  html('p', {}, 'The survey of this truck takes about 15 minutes. You need a spare tag, and someone to open and shut the doors.'),
  html('select', { id: 'survey-tag', 'aria-label': 'Survey tag' },
    html('option', { value: '' }, 'The same tag as last time'), options(tags)),
  html('div', { class: 'buttons' }, button('Begin or resume', 'open', {}, { class: 'primary' }), button('Begin afresh', 'afresh')));

const offline = () => card({ class: 'card prompt', 'data-phase': 'offline' },
  html('h2', { 'aria-live': 'polite' }, 'No connection'),
  html('p', {}, 'The guide waits for you. Open the doors or go nearer to the cab, until this page connects again.'));

function commandButton([command, label], index, { phase, zone }) {
  if (command === 'cancel') return button(label, phase === 'training' ? 'interrupt' : 'survey', { command });
  return button(label, 'survey', { command, zone: zone?.name ?? '' }, { class: !index && 'primary' });
}

// The notes and the buttons come before the plan, so that a small phone shows them without scrolling.
function instruction({ prompt, has_report: hasReport, busy }, box) {
  const report = hasReport && !busy && prompt.phase !== 'outdated';
  return card({ class: prompt.holding ? 'card prompt holding' : 'card prompt', 'data-phase': prompt.phase },
    html('h2', { 'aria-live': 'polite' }, prompt.title),
    html('div', { class: 'results', 'aria-live': 'polite' }, prompt.notes.map(note)),
    html('p', {}, prompt.text),
    html('progress', { value: prompt.progress ?? false, hidden: prompt.progress === null }),
    html('div', { class: 'buttons' },
      Object.entries(prompt.commands).map((entry, index) => commandButton(entry, index, prompt)),
      report && button(prompt.phase === 'in_service' ? 'Save the report' : 'Save the last report', 'report', {},
        { class: prompt.phase === 'in_service' && 'primary' })),
    html('div', { class: 'where' }, prompt.zone && surveyPlan(box, prompt)));
}

const faultList = (faults) => card({ id: 'survey-faults' }, heading('Faults of the vehicle'),
  html('ul', {}, faults.map(({ text, detail }) => html('li', { class: 'caution' }, icon('fault'), html('span', {}, `${text} `, html('small', {}, detail))))));

const testList = (tests) => card({ id: 'survey-tests' }, heading('Walk-out tests'),
  tests.map(({ finding, outcome, current }, index) =>
    note({ tone: outcome, text: `Test ${index + 1}${current ? '' : ', of an earlier model,'} ${finding}.` })));

const coverage = ({ zones, share, busy, tag }) => card({},
  heading(`Coverage ${Math.floor(100 * share)}%`, button('Close the survey', busy ? 'interrupt' : 'survey', { command: 'close' })),
  html('small', { id: 'survey-with' }, `Spots measured with tag ${tag}`),
  html('ul', { class: 'rows' }, zones.map(({ zone, measured, unsure, skipped }) => html('li', {},
    html('span', {}, zone.name, html('progress', { value: measured, max: zone.quota, 'aria-label': zone.name })),
    html('small', {}, `${measured} of ${zone.quota}`, skipped && html('div', {}, 'skipped'),
      unsure > 0 && html('div', { class: 'fault' }, `${unsure} unsure`)),
    button('Add', 'more', { zone: zone.name }, { disabled: busy })))));

function stretchList({ stretches, zones, busy }) {
  const names = zones.map(({ zone }) => zone.name);
  const rows = stretches.map(({ zone, measured, undone, skipped }, index) => {
    const stretch = index + 1;
    return html('li', { class: undone && 'undone' },
      html('span', {}, stretch, html('small', {}, skipped && !measured ? 'skipped' : `${measured} spots`)),
      html('select', { ...actionAttributes('relabel', { stretch }), disabled: busy, 'aria-label': `Zone of stretch ${stretch}` }, options(names, zone)),
      button(undone ? 'Restore' : 'Undo', 'survey', { command: undone ? 'restore' : 'undo', stretch }, { disabled: busy }));
  });
  return card({}, heading('Stretches', html('small', {}, 'newest first')), html('ol', { class: 'rows stretches' }, rows.reverse()));
}

/** The installer's eyes are on the tag: a high note says hold, a low one move on, and three stop. */
function announce({ title, holding, phase }) {
  if (title === lastTitle) return;
  lastTitle = title;
  if (phase === 'paused') chime(392, 392, 392);
  else chime(holding ? 1046 : 523);
  if (phase === 'paused' || holding) scrollTo(0, 0);
}

export function showSurvey(update) {
  if (update !== lastUpdate) [lastUpdate, updatedMs] = [update, performance.now()];
  const { survey, box, overview } = update;
  if (!survey?.open) return show(byId('survey'), survey && welcome(survey));
  if (performance.now() - updatedMs > OFFLINE_MS) {
    announce({ title: 'No connection', phase: 'paused' });
    return show(byId('survey'), offline());
  }
  announce(survey.prompt);
  const faults = overview?.faults ?? [];
  return show(byId('survey'),
    instruction(survey, box),
    faults.length > 0 && faultList(faults),
    survey.forecast && card({}, heading('What to expect'), survey.forecast.split('\n').map((line) => html('p', {}, line))),
    survey.tests.length > 0 && testList(survey.tests),
    coverage(survey),
    stretchList(survey));
}
