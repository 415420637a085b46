// Durations, counts and positions as the page writes them.

export const counted = (count, noun) => `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;

/** A running clock, such as 1:04:09. */
export function elapsed(seconds) {
  const whole = Math.max(0, Math.floor(seconds));
  const two = (value) => String(value).padStart(2, '0');
  return `${Math.floor(whole / 3600)}:${two(Math.floor(whole / 60) % 60)}:${two(whole % 60)}`;
}

export function ago(seconds) {
  const units = [[86400, 'days'], [3600, 'h'], [60, 'min']];
  const [size, unit] = units.find(([each]) => seconds >= 2 * each) ?? [1, 's'];
  return `${Math.max(0, Math.floor(seconds / size))} ${unit} ago`;
}

export const place = (position) => `${position.latitude_deg.toFixed(5)}, ${position.longitude_deg.toFixed(5)}`;
