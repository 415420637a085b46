// Ask the operator, log in where that is needed, and act.

import { byId, capital, html } from './dom.js';
import { post } from './api.js';

const TOAST_MS = 5000;
const DOUBLE_TAP_MS = 600;
let toastTimer, tapTimer;

/** Something else is under the finger now, so the second tap of a double tap must not reach it. */
function ignoreSecondTap() {
  document.body.classList.add('ignoring-taps');
  clearTimeout(tapTimer);
  tapTimer = setTimeout(() => document.body.classList.remove('ignoring-taps'), DOUBLE_TAP_MS);
}

export function toast(text) {
  Object.assign(byId('toast'), { textContent: capital(text), hidden: !text });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(toast, TOAST_MS, '');
}

export const field = (label, attributes) => html('label', {}, label, html('input', attributes));

export const caution = (text) => html('p', { class: 'caution' }, capital(text));

/** Resolve to what was entered, or to null if the dialog was dismissed. */
export function ask(title, confirm, ...content) {
  const dialog = byId('dialog');
  const cancel = html('button', { type: 'button' }, 'Cancel');
  const buttons = html('div', { class: 'buttons' }, cancel, html('button', { class: 'primary', value: 'yes' }, confirm));
  const form = html('form', { method: 'dialog' }, html('h2', { id: 'dialog-title' }, title), content, buttons);
  cancel.onclick = () => dialog.close();
  dialog.replaceChildren(form);
  dialog.returnValue = '';
  dialog.showModal();
  dialog.scrollTop = 0;
  ignoreSecondTap();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      resolve(dialog.returnValue ? Object.fromEntries(new FormData(form)) : null);
      dialog.replaceChildren();
      ignoreSecondTap();
    };
  });
}

/** Resolve to whether an operator logged in. */
export async function logIn() {
  if (!isSecureContext) {
    toast('This connection is not encrypted. Open the page with https:// to log in.');
    return false;
  }
  let problem = '', name = sessionStorage.operator ?? '';
  for (;;) {
    const entered = await ask(
      'Log in', 'Log in', problem && caution(problem),
      field('Operator', { name: 'name', value: name, required: true, autocapitalize: 'none', autocomplete: 'username' }),
      field('Secret', { name: 'secret', type: 'password', required: true, autofocus: Boolean(name), autocomplete: 'off' }),
    );
    if (!entered) return false;
    ({ name } = entered);
    try {
      sessionStorage.token = (await post('login', entered)).token;
      sessionStorage.operator = name;
      return true;
    } catch (error) {
      problem = error.message;
    }
  }
}

export async function logOut() {
  const request = post('logout');
  delete sessionStorage.token;
  await request.catch((error) => toast(error.message));
}

/** Resolve to the answer, or to null after telling the operator why there is none. */
export async function act(path, fields) {
  try {
    const answer = await post(path, fields);
    toast(answer.message ?? '');
    return answer;
  } catch (error) {
    if (error.needsLogin) return (await logIn()) ? act(path, fields) : null;
    toast(error.message);
    return null;
  }
}
