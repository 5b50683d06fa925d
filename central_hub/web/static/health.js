// Health in an operator's words.
import { dayAndMinute } from "./words.js";

// For each reason: its name, and what to do about it.
const REASONS = {
  offline: ["Offline", "Check its power and network."],
  sensor: ["Sensor lost", ""],
  flat_line: ["Sensor silent", ""],
  clipping: ["Sensor overloaded", ""],
  clock: ["Wrong clock", "Check its time service."],
  disk: ["Disk", "Free some space, or replace the card."],
  deaf: ["Deaf", "Check the microphone and its windscreen."],
  unreliable: ["Unreliable", "Check its gain, or train it again."],
  offset: ["Time offset", "Check its clock and its position."],
  certificate: ["Certificate", "Renew it."],
  broker: ["No broker", ""],
  uplink: ["No uplink", ""],
  duty: ["Task failing", ""],
};

const STALE_MS = 15000; // the hub checks its nodes every second

export const isStale = ({ time, started, hub }) => Date.parse(time) - Date.parse(hub.time ?? started) > STALE_MS;

export const lacksBroker = ({ hub }) => hub.faults.some(({ reason }) => reason === "broker");

export const MARKS = { good: "✓", warn: "!", bad: "✕", idle: "?" };

export function explain({ reason, detail }) {
  const [name, remedy] = REASONS[reason] ?? [reason, ""];
  return { name, detail: `${detail.replace(/\.$/, "")}. ${remedy}`.trim() };
}

/** "bad" hears nothing, "warn" still counts, and of "idle" nothing can be said. */
export function nodeHealth(id, status, reachable) {
  const health = status?.hub.nodes[id];
  if (!reachable || !health || lacksBroker(status) || isStale(status)) return { id, level: "idle", faults: [] };
  const heard = !health.online && status.last_heard[id];
  const faults = health.faults.map(explain);
  if (heard) faults[0].detail = `last heard ${dayAndMinute(heard)}. ${REASONS.offline[1]}`;
  const onlyCamera = health.online && status.nodes[id]?.online && !Object.keys(status.nodes[id].sensors).length;
  if (onlyCamera) return { id, level: faults.length ? "warn" : "good", faults };
  if (!health.listening && !faults.length) faults.push({ name: "Not listening", detail: "no sensor works yet." });
  const hears = health.listening && !health.faults.some((fault) => fault.reason === "deaf");
  return { id, level: !hears ? "bad" : faults.length ? "warn" : "good", faults };
}
