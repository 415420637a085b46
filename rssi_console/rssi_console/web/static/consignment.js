// Loading a consignment from a file, picking up a package, and taking one off the list.

import { note, perform, performOn, reason, tick } from './actions.js';
import { ask, caution, choice, dialogForm, dismiss, field, postAsOperator, present, showProblems } from './dialogs.js';
import { html, options } from './dom.js';
import { contentsInWords, state } from './state.js';
import { spareTags, tagState } from './tags.js';

const MAX_FILE_MB = 5;
const READ_S = 30;

const base64 = (file) => new Promise((resolve, reject) => {
  const reader = Object.assign(new FileReader(), { onload: () => resolve(reader.result.split(',').at(-1)), onerror: reject });
  reader.readAsDataURL(file);
});

/** Resolve to the shipment and the reader's notes, or to a `problem` and perhaps a `question`. */
export async function read(file, decisions = {}, reader = 'read') {
  if (file.size > MAX_FILE_MB * 1e6) return { problem: `${file.name} is larger than the limit of ${MAX_FILE_MB} MB.` };
  const content = await base64(file).catch(() => null);
  if (content === null) return { problem: `This device cannot open ${file.name}. Choose it again.` };
  const answer = await postAsOperator(`consignment/${reader}`, { ...decisions, name: file.name, content }, READ_S);
  return answer.failed ? { problem: answer.message } : answer;
}

/** Read a file, and let the operator decide wherever it has two meanings. */
async function readAndAsk(file, decisions = {}) {
  const answer = await read(file, decisions);
  if (!answer.question) return answer;
  const { option, choices } = answer.question;
  const decided = await ask('Which is meant?', '', caution(answer.problem), choices.map(([value, label]) => choice(option, value, label)));
  return decided ? readAndAsk(file, { ...decisions, ...decided }) : answer;
}

/** Resolve to a file's name and what was read from it, or to null. */
export async function chooseFile(title, what = "Choose the dispatcher's table, as CSV or .xlsx.", readFile = readAndAsk) {
  const input = html('input', { type: 'file', name: 'file', 'aria-label': 'File' });
  const form = dialogForm(title, '', note(`${what} You see what was read before it is used.`), input);
  input.onchange = () => input.files.length && form.requestSubmit();
  for (let entered; (entered = await present(form)); input.value = '') {
    const answer = await readFile(entered.get('file'));
    if (answer.shipment) return { ...answer, name: entered.get('file').name };
    showProblems(form, [answer.problem]);
  }
  dismiss();
  return null;
}

const counted = (count, noun) => `${count} ${noun}${count === 1 ? '' : 's'}`;

function packageAsRead(each) {
  const tag = each.untagged ? 'travels without a tag' : each.tag ? `tag ${each.tag}` : 'tag to be paired';
  const facts = [contentsInWords(each), each.activity_date && `on ${each.activity_date}`, each.consignee && `for ${each.consignee}`, tag];
  return html('li', {}, html('strong', {}, each.name), html('small', {}, facts.filter(Boolean).join(', ')));
}

function preview({ shipment: { stops, packages }, notes }) {
  const kept = [...new Set(packages.flatMap((each) => Object.keys(each.other ?? {})))];
  const group = (title, name) => {
    const listed = packages.filter((each) => (each.stop ?? '') === name);
    return listed.length > 0 && [html('h3', {}, title), html('ul', { class: 'listing' }, listed.map(packageAsRead))];
  };
  return [
    html('p', {}, html('strong', {}, `${counted(packages.length, 'package')}, ${counted(stops.length, 'stop')}`)),
    notes.map(caution),
    kept.length > 0 && note(`Kept as text: ${kept.join(', ')}.`),
    stops.map(({ name, due }) => group(due ? `${name}, due ${due.replace('T', ' ')}` : name, name)),
    group('Without a stop', ''),
  ];
}

/** One package's entries as a table, so that they are read as a file's would be. */
function asTable(entries) {
  const row = (cells) => cells.map((cell) => `"${cell.replaceAll('"', '""')}"`).join(',');
  return new File([`${row(Object.keys(entries))}\n${row(Object.values(entries))}\n`], 'Your entry');
}

export const consignmentHandlers = {
  async load() {
    const file = await chooseFile('Load a consignment');
    if (!file) return;
    const { shipment: open, shipment_open: isOpen } = state.update.overview;
    await perform('load_shipment', {
      title: 'Check the consignment',
      confirm: 'Load',
      content: [
        field('Name of the shipment', { name: 'name', value: file.name.replace(/\.[^.]*$/, ''), required: true, maxlength: 100, autocomplete: 'off' }),
        isOpen && open && note(`The name "${open}" corrects the open shipment. Another name closes it.`),
        preview(file),
      ],
      request: ({ name }) => ({ shipment: JSON.stringify({ ...file.shipment, name: name.trim() }) }),
    });
  },

  async pickUpFile() {
    const file = await chooseFile('Pick up from a file');
    if (!file) return;
    await perform('pick_up', {
      title: 'Check the packages', confirm: 'Pick up', content: preview(file), request: () => ({ shipment: JSON.stringify(file.shipment) }),
    });
  },

  pickUp() {
    const entry = (name, more) => field(name, { name, maxlength: 100, autocomplete: 'off', ...more });
    const tags = spareTags().map((tag) => html('option', { value: tag.name }, `${tag.name} (${tagState(tag)})`));
    return perform('pick_up', {
      title: 'Pick up a package',
      confirm: 'Pick up',
      content: [
        entry('Package', { required: true }),
        html('label', {}, 'Tag', html('select', { name: 'Tag', required: true },
          html('option', { value: '' }, 'Choose its tag'), tags, html('option', { value: 'none' }, 'It travels without a tag'))),
        entry('Stop', { list: 'stop-names', placeholder: 'Where it goes' }),
        html('datalist', { id: 'stop-names' }, options(state.update.overview.stops.map(({ name }) => name))),
        html('details', {}, html('summary', {}, 'Consignee and contents'),
          ['Consignee', 'Description', 'UN number', 'Nuclide'].map((name) => entry(name)),
          entry('Activity', { placeholder: 'Such as 3.7 GBq' }),
          entry('Activity date', { type: 'date' }),
          tick('force', 'Pick it up even if the tag is silent')),
      ],
      async request({ force, ...entries }) {
        if (state.contents.has(entries.Package.trim())) throw new Error(`${entries.Package} is listed already. Give this package another name.`);
        const { shipment, problem } = await read(asTable(entries));
        if (problem) throw new Error(problem);
        return { shipment: JSON.stringify({ ...shipment, stops: [] }), force };
      },
    });
  },

  unlist: ({ package: name }) => performOn(name, 'unlist', {
    title: `Take ${name} off the list`, confirm: 'Take it off', content: [caution('Only for a package that was entered by mistake.'), reason()],
  }),
};
