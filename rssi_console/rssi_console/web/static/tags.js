// Pairing a tag with a package, and swapping it.

import { note, packageLabel, performOn, tick } from './actions.js';
import { choice } from './dialogs.js';
import { html, options } from './dom.js';
import { lineOf, linesAboard, state } from './state.js';

/** The spare tags, with those that are switched on first, and those of delivered packages last. */
export const spareTags = (taken = []) =>
  state.update.spare_tags.filter(({ name }) => !taken.includes(name)).sort((a, b) => Boolean(a.was_on) - Boolean(b.was_on) || b.heard - a.heard);

export const tagState = ({ heard, was_on: wasOn }) => (heard ? 'on' : 'silent') + (wasOn && `, was on ${wasOn}`);

function tagChoices(taken) {
  const spares = spareTags(taken);
  if (!spares.length) return note('There is no spare tag.');
  return html('div', { class: 'choices' }, spares.map((tag) => choice('tag', tag.name, tag.name, html('small', {}, tagState(tag)))));
}

/** Resolve to the tag that was paired, to '' for none, or to null if the operator cancelled. */
async function pair(line, taken) {
  const others = linesAboard().filter(({ name, tag }) => tag && name !== line.name).map(({ tag }) => tag);
  let paired = null;
  const done = await performOn(line.name, 'pair_tag', {
    title: 'Which tag is on this package?',
    content: [
      html('p', { class: 'subject' }, packageLabel(line)),
      tagChoices(taken),
      html('details', {}, html('summary', {}, 'Other cases'),
        tick('force', 'Pair it even if the tag is silent'),
        choice('tag', '', 'It travels without a tag'),
        others.length > 0 && [
          html('label', {}, 'The tag of another package', html('select', { name: 'used' }, options(others))),
          choice('exchange', 'yes', 'Exchange the two tags'),
        ]),
    ],
    request({ tag, used, exchange, force }) {
      paired = exchange ? used : tag;
      return { tag: paired, untagged: !paired, force };
    },
  });
  return done ? paired : null;
}

export const tagHandlers = {
  pair: ({ package: name }) => pair(lineOf(name), []),

  async pairAll() {
    const taken = []; // the next form may open before the update that shows these as used
    for (const line of linesAboard().filter(({ tag, custody }) => !tag && custody === 'waiting')) {
      taken.push(await pair(line, taken));
      if (taken.at(-1) === null) return;
    }
  },

  swap: ({ package: name }) => performOn(name, 'replace_tag', {
    title: 'Which is the new tag?',
    content: [html('p', { class: 'subject' }, packageLabel(lineOf(name))), note('Switch the new tag on, and fix it to the package first.'), tagChoices()],
  }),

  useListedTag: ({ package: name }) => performOn(name, 'replace_tag', {
    title: `Guard ${name} by the manifest's tag`, confirm: 'Replace tag', content: note('Check first that this tag is on the package.'),
  }),
};
