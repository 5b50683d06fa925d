// A panel whose own request fails turns grey, and says since when and why.
import { el, show } from "./dom.js";
import { Refusal } from "./hub.js";
import { nowMs } from "./status.js";
import { clock } from "./words.js";

/** Gives `[take, fail]`, for the two outcomes of each of the panel's requests. */
export function markingStale(panel, draw) {
  const note = el("p", { class: "stale-note warn", role: "status" });
  let answeredMs;
  function take(...answer) {
    answeredMs = nowMs();
    note.remove();
    draw(...answer);
  }
  function fail(error) {
    const why = error instanceof Refusal ? error.message : "The request gets no answer.";
    show(note, answeredMs ? `Not updated since ${clock(answeredMs)}.` : "Not loaded.", " ", why);
    if (!note.isConnected) panel.append(note);
    panel.hidden = false;
  }
  return [take, fail];
}
