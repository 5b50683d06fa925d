// The hub's time, whatever the phone's clock says. It runs on through a lost connection.
import { ask } from "../hub.js";

const EVERY_MS = 5000;
let offsetMs, doubtMs = Infinity;

/** A slow answer replaces a quicker one only if it shows that a clock has moved. */
async function compare() {
  const sent = performance.now();
  const { epoch_s } = await ask("/api/clock");
  const doubt = (performance.now() - sent) / 2;
  const offset = 1000 * epoch_s + doubt - Date.now();
  if (doubt <= doubtMs || Math.abs(offset - offsetMs) > doubt + doubtMs) [offsetMs, doubtMs] = [offset, doubt];
}

export const hubTimeS = () => (Date.now() + offsetMs) / 1000;

await new Promise((known) => {
  const tryToCompare = () => compare().then(known, () => {});
  tryToCompare();
  setInterval(tryToCompare, EVERY_MS);
});
