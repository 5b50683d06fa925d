// The marks on the recording: passes, doubtful sounds, and passes that the user added.
// `heard` is passby's class, or null if it counted nothing. `answer` is the user's, or null.
import { setNotices } from "../dom.js";
import { Refusal, ask, site } from "../hub.js";
import { classColour, className } from "../words.js";

export const NO_VEHICLE = "background";
const RETRY_MS = 2000;

const byTime = new Map(site.marks.map(([time, heard, certainty]) => [time, { time, heard, certainty, answer: null }]));
for (const [time, answer] of site.answers) byTime.set(time, { ...(byTime.get(time) ?? added(time)), answer });

/** In order of time. */
export const marks = [...byTime.values()].sort((a, b) => a.time - b.time);

export function added(time) {
  return { time, heard: null, certainty: 0, answer: null, isAdded: true };
}

/** The index of the first mark from this time on. */
export function indexAt(time) {
  let [low, high] = [0, marks.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (marks[middle].time < time) low = middle + 1;
    else high = middle;
  }
  return low;
}

export const between = (from, to) => marks.slice(indexAt(from), indexAt(to));

export const nearest = (time, reach) =>
  between(time - reach, time + reach).sort((a, b) => Math.abs(a.time - time) - Math.abs(b.time - time))[0];

export const labelOf = (mark) => mark.answer ?? mark.heard ?? NO_VEHICLE;
export const nameOf = (label) => ({ [NO_VEHICLE]: "no vehicle", unknown: "vehicle" })[label] ?? className(label);
export const colourOf = (label) => (label === NO_VEHICLE ? "#b3a08a" : classColour(label));

export function stamp(time, tenths = true) {
  const all = Math.round(10 * time);
  const [hours, minutes, seconds] = [all / 36000, (all / 600) % 60, (all / 10) % 60].map(Math.floor);
  const two = (number) => String(number).padStart(2, "0");
  return `${site.duration_s >= 3600 ? `${hours}:${two(minutes)}` : minutes}:${two(seconds)}${tenths ? `.${all % 10}` : ""}`;
}

// Answers are sent one at a time, in order, and again until they are taken.
const unsaved = [];
addEventListener("beforeunload", (event) => unsaved.length && event.preventDefault());

/** An added mark exists only while it has an answer. */
export function setAnswer(mark, answer) {
  const at = indexAt(mark.time);
  if (mark.isAdded) marks.splice(at, marks[at] === mark ? 1 : 0, ...(answer ? [mark] : []));
  mark.answer = answer;
  if (unsaved.push({ time_s: mark.time, label: answer }) === 1) save();
}

async function save() {
  const status = document.getElementById("saved");
  status.textContent = "Saving…";
  while (unsaved.length) {
    try {
      await ask("/api/answer", unsaved[0]);
      unsaved.shift();
      setNotices("saving", []);
    } catch (error) {
      const why = error instanceof Refusal ? error.message : "Keep this page open, and start passby review again.";
      setNotices("saving", [["bad", "Your last answers are not saved.", why]]);
      await new Promise((wake) => setTimeout(wake, RETRY_MS));
    }
  }
  status.textContent = `Saved in ${site.tally}`;
}
