// The taps, kept in the browser until the hub has them. Sending one twice does no harm.
import { ask, site } from "../hub.js";
import { hubTimeS } from "./clock.js";

const KEY = `passby-taps-v1-${site.id}`;
const BREAK_S = 600; // as on the hub: after so long, a tap begins a new tally
const RETRY_MS = 2000;
const MOST_SENT = 500;

// Read at each use, so that two tabs do not overwrite each other.
const read = () => JSON.parse(localStorage.getItem(KEY)) ?? { tally: null, taps: [], unsent: [] };
let changed = () => {}, sending = null, stuck = false;

function change(edit) {
  const book = read();
  edit(book);
  localStorage.setItem(KEY, JSON.stringify(book));
  changed();
}

export function onChange(listener) {
  changed = () => {
    const { taps, unsent } = read();
    listener(taps.filter((tap) => !tap.undone), stuck ? unsent.length : 0);
  };
  changed();
}

export function add(label, direction) {
  const time_s = hubTimeS();
  change((book) => {
    if (!(time_s - book.taps.at(-1)?.time_s < BREAK_S)) {
      const [random] = crypto.getRandomValues(new Uint32Array(1));
      Object.assign(book, { tally: random.toString(16).padStart(8, "0"), taps: [] });
    }
    const tap = { number: book.taps.length, time_s, label, direction };
    book.taps.push(tap);
    book.unsent.push([book.tally, tap]);
  });
  send();
}

export function undo() {
  change((book) => {
    const tap = book.taps.findLast((each) => !each.undone);
    if (tap) book.unsent.push([book.tally, Object.assign(tap, { undone: true })]);
  });
  send();
}

export const finish = () => change((book) => (book.taps = []));

async function sendAll() {
  for (let unsent; (unsent = read().unsent).length; ) {
    const [[tally]] = unsent;
    const batch = unsent.filter(([own]) => own === tally).slice(0, MOST_SENT);
    await ask("/api/teaching/taps", { tally, taps: batch.map(([, tap]) => tap) });
    const sent = new Set(batch.map((entry) => JSON.stringify(entry)));
    change((book) => (book.unsent = book.unsent.filter((entry) => !sent.has(JSON.stringify(entry)))));
  }
}

/** Gives whether the hub now has every tap. */
export function send() {
  return (sending ??= sendAll().then(() => true, () => false).then((done) => {
    [sending, stuck] = [null, !done];
    changed();
    return done;
  }));
}

setInterval(send, RETRY_MS);
