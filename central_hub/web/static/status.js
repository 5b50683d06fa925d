// The hub's status, asked for once a second on behalf of every panel.
import { poll, Refusal } from "./hub.js";

const listeners = [];
let latest = null;
let misses = 0;
let refusal = "";
let clockLeadMs = 0;

/** Calls `listener(status, reachable, refusal)` each second; if unreachable, with the last status. */
export const onStatus = (listener) => listeners.push(listener);

/** The hub's clock, which dates the record; this device's may be wrong. */
export const nowMs = () => Date.now() + clockLeadMs;

function tell() {
  for (const listener of listeners) listener(latest, misses === 0, refusal);
}

function take(status) {
  [latest, misses, clockLeadMs] = [status, 0, Date.parse(status.time) - Date.now()];
  tell();
}

function miss(error) {
  refusal = error instanceof Refusal ? error.message : "";
  if (++misses > 1) tell(); // one lost request on a phone is no outage
}

poll("/api/status", 1000, take, miss);
