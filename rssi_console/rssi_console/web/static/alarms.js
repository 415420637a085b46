// Which alarms are sounding, and which of them the operator has had time to see.

const SEEN_AFTER_MS = 600; // longer than a double tap

let firstShownMs = new Map();

/** Note the alarms that are being drawn, and return whether any is new. */
export function trackAlarms(overview) {
  const before = firstShownMs;
  const ids = overview ? [overview, ...overview.packages].flatMap((holder) => holder.sounding_alarms) : [];
  firstShownMs = new Map(ids.map((id) => [id, before.get(id) ?? performance.now()]));
  return ids.some((id) => !before.has(id));
}

export const seenAlarms = () =>
  [...firstShownMs].filter(([, shownMs]) => performance.now() - shownMs > SEEN_AFTER_MS).map(([id]) => id);
