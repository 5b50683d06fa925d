// One vehicle: its time-distance plot, and the votes behind it.
import { el, openDialog, show, table } from "../dom.js";
import { ask, reason } from "../hub.js";
import { classColour, className, clock, day, percent, whole } from "../words.js";
import { passagePlot } from "./passage.js";

export const classTag = (label) =>
  el("span", { class: "tag", title: label, style: { "--colour": classColour(label) } }, className(label));

function summary(vehicle) {
  const parts = [
    vehicle.confidence != null && `${percent(vehicle.confidence)} sure`,
    vehicle.speed_kmh != null && `${whole(vehicle.speed_kmh)} km/h`,
    vehicle.direction,
    vehicle.revision > 1 && `revision ${vehicle.revision}`,
    vehicle.crowded && "in traffic too dense to count reliably",
    vehicle.withdrawn && "withdrawn, and no longer counted",
  ];
  return el("p", {}, classTag(vehicle.label), parts.filter(Boolean).map((part) => ` · ${part}`));
}

function votesTable({ vehicle, votes }) {
  if (!votes.length) return el("p", { class: "muted" }, "Its votes are no longer kept.");
  const odds = ({ probabilities }) =>
    el("span", { class: "odds" }, Object.entries(probabilities).map(([label, share]) =>
      el("i", { title: `${label} ${percent(share)}`, style: { flex: share, background: classColour(label) } })));
  return table(["Node", "Vote", "Confidence", "All classes", "Level"], votes.map((vote) => [
    vote.node + (vehicle.mixed.includes(vote.node) ? " (shared)" : ""),
    classTag(vote.label),
    percent(new Map(Object.entries(vote.probabilities)).get(vote.label)),
    odds(vote),
    vote.level_db == null ? null : `${whole(vote.level_db)} dB`,
  ]));
}

export async function openVehicle({ id, time }) {
  const body = openDialog(`Vehicle at ${clock(time)}, ${day(time)}`);
  try {
    const detail = await ask(`/api/vehicles/${encodeURIComponent(id)}`);
    show(body, summary(detail.vehicle), passagePlot(detail, body), el("div", { class: "scrolls" }, votesTable(detail)));
  } catch (error) {
    show(body, el("p", { class: "notice bad" }, `This vehicle could not be loaded. ${reason(error)}`));
  }
}
