// Talking to the hub, or to the centre. Paths start in the page's folder: the centre has one for each site.

const PATIENCE_MS = 5000;
const RETRY_MS = 2000;
const HIDDEN_SLOWER = 10; // a hidden tab still asks, since its title shows the verdict

export class Refusal extends Error {}

/** Why a request failed, as a sentence. A browser's own message would mean nothing to a user. */
export const reason = (error) => (error instanceof Refusal ? error.message : "The hub cannot be reached.");

function signIn() {
  location.assign(`/login?next=${encodeURIComponent(location.pathname)}${location.hash}`);
  throw new Refusal("Sign in again.");
}

/** The answer's JSON. With a `body`, the request is a POST. May throw a `Refusal`. */
export async function ask(path, body, patienceMs = PATIENCE_MS) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`.${path}`, { signal: AbortSignal.timeout(patienceMs), ...(body && post) });
  if (response.status === 401) signIn();
  const answer = await response.json();
  if (!response.ok) throw new Refusal(answer.error);
  return answer;
}

/** It ends early when the tab is shown or hidden. */
function sleep(ms) {
  return new Promise((wake) => {
    const end = () => {
      clearTimeout(timer);
      document.removeEventListener("visibilitychange", end);
      wake();
    };
    const timer = setTimeout(end, ms);
    document.addEventListener("visibilitychange", end);
  });
}

/** Asks over and over, one request at a time. `path` may be a function, giving null to skip. */
export async function poll(path, everyMs, take, fail) {
  for (;;) {
    const url = path instanceof Function ? path() : path;
    if (url) await ask(url).then(take, fail).catch(reportError);
    await sleep(document.hidden ? HIDDEN_SLOWER * everyMs : everyMs);
  }
}

async function askUntilAnswered(path) {
  for (;;) {
    const answer = await ask(path).catch(() => sleep(RETRY_MS));
    if (answer) return answer;
  }
}

export const site = await askUntilAnswered("/api/site");
