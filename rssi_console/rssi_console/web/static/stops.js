// Stops, handing over, the change of shift and the end of the shipment.

import { note, packageLabel, packageList, perform, reason, tick } from './actions.js';
import { ask, caution, choice, field, logIn, toast } from './dialogs.js';
import { html } from './dom.js';
import { lineOf, linesAboard, state } from './state.js';

function beginStop({ stop }) {
  const lines = linesAboard().filter((line) => line.stop === stop);
  return perform('begin_stop', {
    title: `Begin the stop at ${stop}`,
    confirm: 'Release these',
    content: [note('Only these packages may leave. All others stay guarded.'), packageList(lines)],
    request: () => ({ stop }),
  });
}

/** Hand over one package, or a consignee's at this stop, or any that have no stop. */
function handOver({ package: name, consignee }) {
  const { stop } = state.update.overview;
  const lines = name ? [lineOf(name)] : linesAboard().filter((line) =>
    line.stop === stop && line.consignee === (consignee ?? line.consignee) && line.custody !== 'signed_off');
  if (!lines.length) return toast('There is nothing to hand over.');
  const [first] = lines;
  const ticked = (line) => Boolean(name || (consignee !== undefined && line.standing !== 'alarm'));
  const to = name ? first.consignee : consignee;
  const correcting = first.custody === 'delivered';
  const elsewhere = !correcting && first.stop && first.stop !== stop;
  return perform('hand_over', {
    title: correcting ? 'Correct the receiver' : `Hand over${to ? ` to ${to}` : ''}`,
    confirm: correcting ? 'Correct' : 'Hand over',
    content: [
      elsewhere && caution(`It is for the stop at ${first.stop}.`),
      field('Received by', { name: 'receiver', value: first.receiver, required: true, maxlength: 100, autocomplete: 'off', autocapitalize: 'words' }),
      lines.map((line) => tick('packages', packageLabel(line), { value: line.name, checked: ticked(line) })),
      !correcting && tick('tag_removed', 'I took the tags off, and keep them'),
      elsewhere && [stop && tick('force', 'Hand it over here'), reason()],
    ],
    request(fields) {
      if (!fields.packages.length) throw new Error('Tick at least one package.');
      return fields;
    },
  });
}

export const stopHandlers = {
  beginStop,
  handOver,

  async otherStop() {
    const choices = state.update.overview.stops.map(({ name, packages, delivered }) =>
      choice('stop', name, name, html('small', {}, `${delivered} of ${packages.length} delivered`)));
    const entered = await ask('Which stop are you at?', '', choices);
    if (entered) await beginStop(entered);
  },

  endStop() {
    const { stop } = state.update.overview;
    const staying = linesAboard().filter((line) => (stop ? line.stop === stop : line.causes.includes('left_aboard')));
    return perform('end_stop', {
      title: stop ? `End the stop at ${stop}` : 'Keep these packages aboard',
      confirm: stop ? 'End the stop' : 'Keep aboard',
      content: [
        staying.length > 0 && [note('These stay aboard, and are guarded. Say why.'), reason(!stop), packageList(staying)],
        stop && tick('undo', 'I began this stop by mistake'),
      ],
    });
  },

  async changeShift() {
    if (!await logIn('Who takes over the shift?', '')) return;
    await perform('change_shift', {
      title: 'Check the load before you take over', confirm: 'Try again', anyway: 'Take over anyway', content: reason(), atOnce: true,
    });
  },

  close() {
    const { shipment, counts } = state.update.overview;
    const totals = Object.entries(counts).filter(([, count]) => count).map(([custody, count]) => `${count} ${custody.replace('_', ' ')}`);
    return perform('close_shipment', {
      title: `Close ${shipment || 'the shipment'}`, confirm: 'Close the shipment', anyway: 'Close anyway', content: [note(totals.join(', ')), reason()],
    });
  },
};
