// The guided survey. The server holds its state and its words.

import { button, byId, actionAttributes, heading, html, options, show } from './dom.js';
import { act, ask, caution } from './dialogs.js';
import { surveyPlan } from './plan.js';
import { chime } from './sound.js';

let lastTitle = '';

export const surveyHandlers = {
  survey: ({ command, zone, stretch = 0 }) => act(`survey/${command}`, { zone, stretch: Number(stretch) }),
  relabel: ({ stretch }, zone) => act('survey/relabel', { zone, stretch: Number(stretch) }),
  open: () => act('survey/open', { tag: byId('survey-tag').value }),

  async afresh() {
    const tag = byId('survey-tag').value;
    if (await ask('Begin a new survey?', 'Begin', html('p', {}, 'The survey so far is set aside, not deleted.'))) {
      await act('survey/open', { tag, afresh: true });
    }
  },

  async more({ zone }) {
    if (await ask(`Add a stretch to ${zone}`, 'Start', html('p', {}, 'Set the doors and stand in that zone first.'))) {
      await act('survey/more', { zone });
      scrollTo(0, 0);
    }
  },

  async report() {
    const answer = await act('survey/report');
    if (!answer) return;
    const href = URL.createObjectURL(new Blob([answer.report], { type: 'text/html' }));
    html('a', { href, download: 'commissioning.html' }).click();
  },
};

const card = (attributes, ...content) => html('section', { class: 'card', ...attributes }, content);

const welcome = ({ tags }) => card({ class: 'card prompt' },
  html('h2', {}, 'Guided survey'),
  html('p', {}, 'Teach the guard this truck in about half an hour. You need a spare tag and someone to work the doors.'),
  html('select', { id: 'survey-tag', 'aria-label': 'Survey tag' },
    html('option', { value: '' }, 'The usual survey tag'), options(tags)),
  html('div', { class: 'buttons' }, button('Begin or resume', 'open', {}, { class: 'primary' }), button('Begin afresh', 'afresh')));

function instruction({ prompt, commands }, box) {
  return card({ class: prompt.holding ? 'card prompt holding' : 'card prompt', 'data-phase': prompt.phase },
    html('h2', { 'aria-live': 'polite' }, prompt.title),
    html('p', {}, prompt.text),
    html('div', {}, prompt.zone && surveyPlan(box, prompt)),
    html('progress', { value: prompt.progress ?? false, hidden: prompt.progress === null }),
    html('div', { class: 'buttons' },
      commands.map(([command, label], index) =>
        button(label, 'survey', { command }, { class: !index && command !== 'cancel' && 'primary' })),
      prompt.phase === 'in_service' && button('Save the report', 'report', {}, { class: 'primary' })),
    prompt.notes.map(caution));
}

const coverage = ({ zones, share, busy }) => card({},
  heading(`Coverage ${Math.floor(100 * share)}%`, button('Close the survey', 'survey', { command: 'close' })),
  html('ul', { class: 'rows' }, zones.map(({ zone, visited, heard, unsure }) => html('li', {},
    zone.name,
    html('progress', { value: visited, max: zone.quota, 'aria-label': zone.name }),
    html('small', {}, `${heard} of ${zone.quota}`, unsure > 0 && html('div', { class: 'fault' }, `${unsure} unsure`)),
    button('Add', 'more', { zone: zone.name }, { disabled: busy })))));

function stretchList({ stretches, zones, busy }) {
  const names = zones.map(({ zone }) => zone.name);
  const rows = stretches.map(({ zone, heard, undone }, index) => {
    const stretch = index + 1;
    return html('li', { class: undone && 'undone' },
      html('span', {}, stretch),
      html('select', { ...actionAttributes('relabel', { stretch }), disabled: busy, 'aria-label': `Zone of stretch ${stretch}` }, options(names, zone)),
      html('small', {}, `${heard} spots`),
      button(undone ? 'Restore' : 'Undo', 'survey', { command: undone ? 'restore' : 'undo', stretch }, { disabled: busy }));
  });
  return card({}, heading('Stretches', html('small', {}, 'newest first')), html('ol', { class: 'rows stretches' }, rows.reverse()));
}

export function showSurvey({ survey, box }) {
  if (!survey?.open) return show(byId('survey'), survey && welcome(survey));
  // The installer's eyes are on the tag: a high note says hold, and a low one says move on.
  if (survey.prompt.title !== lastTitle) chime(survey.prompt.holding ? 1046 : 523);
  lastTitle = survey.prompt.title;
  return show(byId('survey'),
    instruction(survey, box),
    survey.forecast && card({}, heading('What to expect'), survey.forecast.split('\n').map((line) => html('p', {}, line))),
    coverage(survey),
    stretchList(survey));
}
