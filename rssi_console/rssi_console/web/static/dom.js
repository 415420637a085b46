// Build and update the page. Text only ever becomes text nodes, never markup.

export const byId = (id) => document.getElementById(id);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false) element.setAttribute(name, value === true ? '' : value);
  }
  element.append(...present(children));
  return element;
}

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

export const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

export const icon = (name) =>
  svg('svg', { class: `icon ${name}`, 'aria-hidden': 'true' }, svg('use', { href: `#${name}` }));

/** The attributes that make main.js call the handler `action` with `data`. */
export function actionAttributes(action, data = {}) {
  const entries = Object.entries({ do: action, ...data });
  return Object.fromEntries(entries.map(([name, value]) => [`data-${name}`, String(value)]));
}

export const button = (label, action, data, attributes = {}) =>
  html('button', { ...actionAttributes(action, data), ...attributes }, label);

export const heading = (title, ...rest) => html('div', { class: 'heading' }, html('h2', {}, title), rest);

export const options = (names, chosen) =>
  names.map((name) => html('option', { value: name, selected: name === chosen }, name));

export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** Give `parent` these children, changing only what differs, so that taps and focus survive. */
export function show(parent, ...children) {
  const wanted = present(children).map((child) => (child instanceof Node ? child : new Text(child)));
  wanted.forEach((fresh, index) => {
    const old = parent.childNodes[index];
    if (!old) parent.append(fresh);
    else if (old.isEqualNode(fresh)) return;
    else if (old.nodeName !== fresh.nodeName || old instanceof Text) old.replaceWith(fresh);
    else update(old, fresh);
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
}

function update(old, fresh) {
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  const chosen = fresh instanceof HTMLSelectElement && fresh.value;
  show(old, ...fresh.childNodes);
  if (chosen) old.value = chosen;
}

export function clock(seconds) {
  const time = new Date(seconds * 1000);
  const day = time.toDateString() === new Date().toDateString() ? {} : { day: 'numeric', month: 'short' };
  return time.toLocaleString([], { ...day, hour: '2-digit', minute: '2-digit', second: '2-digit', hourCycle: 'h23' });
}
