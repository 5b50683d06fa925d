// The latest vehicles, asked for whenever the record has changed.
import { ask } from "./hub.js";
import { onStatus } from "./status.js";

const listeners = [];
let cursor, known;

/** Calls `listener(vehicles, fresh)`, newest first; `fresh` are those that have just come. */
export const onVehicles = (listener) => listeners.push(listener);

function take(vehicles) {
  const newest = vehicles.findIndex(({ id }) => known?.has(id));
  const fresh = known ? vehicles.slice(0, newest < 0 ? undefined : newest) : [];
  known = new Set(vehicles.map(({ id }) => id));
  for (const listener of listeners) listener(vehicles, fresh);
}

onStatus((status, reachable) => {
  if (!reachable || cursor === status.vehicle_cursor) return;
  cursor = status.vehicle_cursor;
  ask("/api/latest").then(take, () => (cursor = undefined));
});
