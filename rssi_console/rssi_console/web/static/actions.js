// The form of an operator's action. It stays open, with the reason, until the detector has agreed.

import { seenAlarms } from './alarms.js';
import { dialogForm, dismiss, field, postAsOperator, present, showProblems, toast } from './dialogs.js';
import { html } from './dom.js';
import { onScreen, state, contentsInWords } from './state.js';

export const reason = (required = false) => field('Reason', { name: 'reason', maxlength: 200, required, autocomplete: 'off' });

export const minutes = () => field('For how many minutes', { name: 'minutes', type: 'number', min: 1, step: 1, placeholder: 'The usual time' });

export const tick = (name, label, attributes = {}) =>
  html('label', { class: 'tick' }, html('input', { name, type: 'checkbox', ...attributes }), html('span', {}, label));

export const note = (text) => html('p', {}, text);

/** A package's name, with what it contains and its tag. */
export const packageLabel = (line) => [
  html('strong', {}, line.name),
  html('small', {}, [contentsInWords(state.contents.get(line.name)), line.tag && `tag ${line.tag}`].filter(Boolean).join(', ')),
];

export const packageList = (lines) => html('ul', { class: 'listing' }, lines.map((line) => html('li', {}, packageLabel(line))));

/** A form's entries, with the types that the console takes. */
function typed(form, entered) {
  const fields = Object.fromEntries(entered);
  for (const { name } of form.querySelectorAll('[type=checkbox]')) fields[name] = name === 'packages' ? entered.getAll(name) : entered.has(name);
  if ('minutes' in fields) fields.minutes = Number(fields.minutes);
  return fields;
}

/**
 * Ask, and call one of the detector's services. Resolve to whether it was done.
 *
 * `request` turns the entries into the request's fields, or throws an Error for the operator.
 * `anyway` labels the button that overrides the findings of the detector's check.
 * With `atOnce`, the form appears only if the detector refuses.
 */
export async function perform(service, { title, confirm, content = [], request = (fields) => fields, anyway, atOnce }) {
  const form = dialogForm(title, confirm, content);
  const seen = onScreen();
  let findings = [];

  async function send(fields) {
    const call = (more) => postAsOperator(`custody/${service}`, { ...fields, ...seen, ...more });
    const answer = await call();
    const allWereShown = answer.not_ready?.length && answer.not_ready.every((text) => findings.includes(text));
    return !answer.success && allWereShown ? call({ force: true }) : answer;
  }

  for (let entered = atOnce ? new FormData() : await present(form); entered; entered = await present(form)) {
    const answer = await Promise.resolve(typed(form, entered)).then(request).then(send).catch(({ message }) => ({ message }));
    if (answer.success) {
      dismiss();
      toast(answer.message);
      return true;
    }
    findings = answer.not_ready ?? [];
    showProblems(form, findings.length ? findings : [answer.message]);
    if (anyway) form.querySelector('.primary').textContent = findings.length ? anyway : confirm;
    form.addEventListener('submit', () => (seen.shown = seenAlarms()), { once: true, capture: true });
  }
  dismiss();
  return false;
}

/** The same, for one package. */
export const performOn = (name, service, options) =>
  perform(service, { ...options, request: (fields) => ({ package: name, packages: [name], ...(options.request?.(fields) ?? fields) }) });
