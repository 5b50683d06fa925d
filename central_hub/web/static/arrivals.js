// The latest vehicles, asked for whenever the record has changed, and when their day has ended.
import { ask } from "./hub.js";
import { onStatus } from "./status.js";
import { isoDay } from "./words.js";

const listeners = [];
let asked, known;

/** Calls `listener(vehicles, fresh)`, newest first; `fresh` are those that have just come. */
export const onVehicles = (listener, fail) => listeners.push([listener, fail]);

function take(vehicles) {
  const newest = vehicles.findIndex(({ id }) => known?.has(id));
  const fresh = known ? vehicles.slice(0, newest < 0 ? undefined : newest) : [];
  known = new Set(vehicles.map(({ id }) => id));
  for (const [listener] of listeners) listener(vehicles, fresh);
}

function miss(error) {
  asked = undefined;
  for (const [, fail] of listeners) fail?.(error);
}

onStatus((status, reachable) => {
  const wanted = reachable && `${status.vehicle_cursor} ${isoDay(status.time)}`;
  if (!wanted || wanted === asked) return;
  asked = wanted;
  ask("/api/latest").then(take, miss);
});
