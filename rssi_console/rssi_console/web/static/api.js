// Talk to the computer that serves the page, and know the age of its last answer.

const STALE_S = 3;
const RETRY_MS = 500;

export class RequestError extends Error {
  constructor(status, message) {
    super(message);
    this.needsLogin = status === 401;
  }
}

export async function post(path, fields = {}, timeoutS = 15) {
  let response, text;
  try {
    response = await fetch(`api/${path}`, {
      method: 'POST',
      headers: { 'Content-Type': 'application/json', Authorization: `Bearer ${sessionStorage.token ?? ''}` },
      body: JSON.stringify(fields),
      signal: AbortSignal.timeout(timeoutS * 1000),
    });
    text = await response.text();
  } catch {
    throw new RequestError(0, 'The computer does not answer.');
  }
  if (!response.ok) throw new RequestError(response.status, text);
  return JSON.parse(text);
}

// A sleeping phone stops one clock and a person can set back the other, so the longer time counts.
function stopwatch() {
  const steady = performance.now(), wall = Date.now();
  return () => Math.max(performance.now() - steady, Date.now() - wall) / 1000;
}

export class Poller {
  /** The last update, however old. */
  update = null;
  /** Why the last request failed, if it did. */
  error = null;
  #sinceAsked = null;

  /** Seconds since the detector's last message. Time spent on the network counts too. */
  get ageS() {
    if (this.update?.age_s == null) return Infinity;
    return this.update.age_s + this.#sinceAsked() - this.update.held_s;
  }

  /** Seconds until the last update is stale; not positive once it is. */
  get freshForS() {
    return STALE_S - this.ageS;
  }

  /** Ask with the fields that `parameters` gives, and call `changed` after each answer, for ever. */
  async run(parameters, changed) {
    for (;;) {
      const sinceAsked = stopwatch();
      try {
        const version = this.error ? 0 : this.update?.version ?? 0;
        const update = await post('poll', { ...parameters(), version }, STALE_S);
        update.overview ??= this.update?.overview; // a console that has just started knows nothing
        this.update = update;
        this.#sinceAsked = sinceAsked;
        this.error = null;
      } catch (error) {
        this.error = error;
        // Only logging out silences the page. A login that has ended leaves it sounding.
        if (error.needsLogin && !sessionStorage.token) this.update = null;
      }
      queueMicrotask(changed); // a failure to draw must not end the polling
      if (this.error) await new Promise((resume) => setTimeout(resume, RETRY_MS));
    }
  }
}
