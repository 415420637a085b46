// Ask the operator, log in where that is needed, and act.

import { byId, capital, html } from './dom.js';
import { post } from './api.js';

const TOAST_MS = 5000;
const MS_PER_CHARACTER = 90; // to read a longer one
const DOUBLE_TAP_MS = 600;
let toastTimer, tapTimer;

/** Something else is under the finger now, so the second tap of a double tap must not reach it. */
export function ignoreSecondTap() {
  document.body.classList.add('ignoring-taps');
  clearTimeout(tapTimer);
  tapTimer = setTimeout(() => document.body.classList.remove('ignoring-taps'), DOUBLE_TAP_MS);
}

export function toast(text) {
  Object.assign(byId('toast'), { textContent: capital(text), hidden: !text });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(toast, Math.max(TOAST_MS, text.length * MS_PER_CHARACTER), '');
}

export const field = (label, attributes) => html('label', {}, label, html('input', attributes));

export const caution = (text) => html('p', { class: 'caution' }, capital(text));

/** A button that answers a form with `name` set to `value`. */
export const choice = (name, value, ...label) => html('button', { class: 'choice', name, value }, label);

/** A form for `present`. Without `confirm`, only a `choice` in its content answers it. */
export function dialogForm(title, confirm, ...content) {
  return html('form', {},
    html('h2', { id: 'dialog-title', tabindex: -1, autofocus: true }, title),
    html('div', { class: 'content' }, html('div', { class: 'problems', role: 'alert' }), content),
    html('div', { class: 'buttons' },
      html('button', { type: 'button', class: 'cancel' }, 'Cancel'),
      confirm && html('button', { class: 'primary' }, confirm)));
}

/** Show a form. Resolve to its FormData, or to null if it was cancelled. It stays until `dismiss`. */
export function present(form) {
  const dialog = byId('dialog');
  if (!form.isConnected) dialog.replaceChildren(form);
  if (!dialog.open) dialog.showModal();
  [...form.querySelectorAll('[autofocus]')].at(-1).focus();
  form.querySelector('.content').scrollTop = 0;
  form.classList.remove('waiting');
  toast('');
  ignoreSecondTap();
  return new Promise((resolve) => {
    form.querySelector('.cancel').onclick = () => resolve(null);
    dialog.onclose = () => dialog.open || resolve(null);
    form.onsubmit = (event) => {
      event.preventDefault();
      form.classList.add('waiting');
      resolve(new FormData(form, event.submitter));
    };
  });
}

export function dismiss() {
  byId('dialog').close();
  byId('dialog').replaceChildren();
  ignoreSecondTap();
}

export const showProblems = (form, problems) => form.querySelector('.problems').replaceChildren(...problems.map(caution));

/** Resolve to what was entered, or to null if the dialog was dismissed. */
export async function ask(title, confirm, ...content) {
  const entered = await present(dialogForm(title, confirm, ...content));
  dismiss();
  return entered && Object.fromEntries(entered);
}

/** Resolve to whether an operator logged in. */
export async function logIn(title = 'Log in', name = sessionStorage.operator ?? '') {
  if (!isSecureContext) {
    toast('This connection is not encrypted. Open the page with https:// to log in.');
    return false;
  }
  const form = dialogForm(title, 'Log in',
    field('Operator', { name: 'name', value: name, required: true, autofocus: true, autocapitalize: 'none', autocomplete: 'username' }),
    field('Secret', { name: 'secret', type: 'password', required: true, autofocus: Boolean(name), autocomplete: 'off' }));
  let entered;
  while ((entered = await present(form))) {
    try {
      sessionStorage.token = (await post('login', Object.fromEntries(entered))).token;
      sessionStorage.operator = entered.get('name');
      break;
    } catch (error) {
      showProblems(form, [error.message]);
      form.elements.secret.value = '';
    }
  }
  dismiss();
  return Boolean(entered);
}

export async function logOut() {
  const request = post('logout');
  delete sessionStorage.token;
  await request.catch((error) => toast(error.message));
}

/** Post, after a login if one is needed. A failure resolves to an answer with `failed` and a message. */
export async function postAsOperator(path, fields, timeoutS) {
  try {
    return await post(path, fields, timeoutS);
  } catch (error) {
    if (!error.needsLogin) return { failed: true, message: error.message };
    return (await logIn()) ? postAsOperator(path, fields, timeoutS) : { failed: true, message: 'Nothing was done: you did not log in.' };
  }
}

/** Resolve to the answer, or to null after telling the operator why there is none. */
export async function act(path, fields) {
  const answer = await postAsOperator(path, fields);
  toast(answer.message ?? '');
  return answer.failed ? null : answer;
}
