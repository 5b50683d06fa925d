// The taps, kept in the browser until the hub has them. Sending one twice does no harm.
import { ask, site } from "../hub.js";
import { hubTimeS } from "./clock.js";

const KEY = `passby-taps-v1-${site.id}`;
const BREAK_S = 600; // as on the hub: after so long, a tap begins a new tally
const RETRY_MS = 2000;
const MOST_SENT = 500;

// Read at each use, so that two tabs do not overwrite each other.
const read = () => JSON.parse(localStorage.getItem(KEY)) ?? { tally: null, taps: [], unsent: [] };
const isRecent = (book, time_s = hubTimeS()) => time_s - book.taps.at(-1)?.time_s < BREAK_S;
const isRunning = (book, time_s) => !book.finished && isRecent(book, time_s);
const listeners = [];
let sending = null, failure = null;

/** This phone's latest tally. `replaces` names a tally that was set aside while it ran. */
export function current() {
  const book = read();
  return {
    id: book.tally,
    taps: book.taps.filter((tap) => !tap.undone),
    recent: isRecent(book),
    running: isRunning(book),
    replaces: book.replaces,
    unsent: book.unsent.length,
    failure,
  };
}

/** Calls `listener(current())` now, on each change, and every two seconds. */
export function onChange(listener) {
  listeners.push(listener);
  listener(current());
}

const changed = () => listeners.forEach((listener) => listener(current()));

function change(edit) {
  const book = read();
  edit(book);
  localStorage.setItem(KEY, JSON.stringify(book));
  changed();
}

function append(book, { time_s, label, direction }) {
  if (!isRunning(book, time_s)) {
    const [random] = crypto.getRandomValues(new Uint32Array(1));
    Object.assign(book, { tally: random.toString(16).padStart(8, "0"), taps: [], finished: false, replaces: null });
  }
  const tap = { number: book.taps.length, time_s, label, direction };
  book.taps.push(tap);
  book.unsent.push([book.tally, tap]);
}

export function add(label, direction) {
  change((book) => append(book, { time_s: hubTimeS(), label, direction }));
  send();
}

export function undo() {
  change((book) => {
    const tap = isRunning(book) && book.taps.findLast((each) => !each.undone);
    if (tap) book.unsent.push([book.tally, Object.assign(tap, { undone: true })]);
  });
  send();
}

export const finish = () => change((book) => (book.finished = true));

/** The hub takes no new tap into a tally that is set aside, so those begin another. */
function moveToNewTally(book, tally, numbers) {
  const isLeftOut = ([own, tap]) => own === tally && numbers.includes(tap.number);
  const latest = new Map(book.unsent.filter(isLeftOut).map(([, tap]) => [tap.number, tap]));
  book.unsent = book.unsent.filter((entry) => !isLeftOut(entry));
  if (book.tally === tally) book.finished = true;
  for (const tap of latest.values()) if (!tap.undone) append(book, tap);
  if (book.tally !== tally) book.replaces = tally;
}

async function sendAll() {
  for (let unsent; (unsent = read().unsent).length; ) {
    const [[tally]] = unsent;
    const batch = unsent.filter(([own]) => own === tally).slice(0, MOST_SENT);
    const { left_out } = await ask("/api/teaching/taps", { tally, taps: batch.map(([, tap]) => tap) });
    const sent = new Set(batch.map((entry) => JSON.stringify(entry)));
    change((book) => {
      if (left_out.length) moveToNewTally(book, tally, left_out);
      book.unsent = book.unsent.filter((entry) => !sent.has(JSON.stringify(entry)));
    });
  }
}

/** Gives null if the hub now has every tap, or else the error. */
export function send() {
  return (sending ??= sendAll().then(() => null, (error) => error).then((error) => {
    [sending, failure] = [null, error];
    changed();
    return error;
  }));
}

send();
setInterval(send, RETRY_MS);
