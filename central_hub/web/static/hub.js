// Talking to the hub, or to the centre. Paths start in the page's folder: the centre has one for each site.

const PATIENCE_MS = 5000;
const RETRY_MS = 2000;

export class Refusal extends Error {}

/** The answer's JSON. With a `body`, the request is a POST. May throw a `Refusal`. */
export async function ask(path, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`.${path}`, { signal: AbortSignal.timeout(PATIENCE_MS), ...(body && post) });
  if (response.status === 401) location.assign("/login");
  const answer = await response.json();
  if (!response.ok) throw new Refusal(answer.error);
  return answer;
}

const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));

/** Asks over and over, one request at a time. `path` may be a function, giving null to skip. */
export async function poll(path, everyMs, take, fail = () => {}) {
  for (let first = true; ; first = false) {
    const url = path instanceof Function ? path() : path;
    if (url && (first || !document.hidden)) await ask(url).then(take, fail).catch(reportError);
    await sleep(everyMs);
  }
}

async function askUntilAnswered(path) {
  for (;;) {
    const answer = await ask(path).catch(() => sleep(RETRY_MS));
    if (answer) return answer;
  }
}

export const site = await askUntilAnswered("/api/site");
