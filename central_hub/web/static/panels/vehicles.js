// Vehicles as they pass. Each opens to the votes behind it.
import { onVehicles } from "../arrivals.js";
import { card, el } from "../dom.js";
import { site } from "../hub.js";
import { markingStale } from "../staleness.js";
import { nowMs } from "../status.js";
import { datedClock, isoDay, percent, whole } from "../words.js";
import { classTag, openVehicle } from "./vehicle.js";

const ARROWS = { forward: "→", backward: "←" };
const header = ["Time", "Class", "Confidence", "km/h", "Direction", "Nodes"].map((name) => el("th", {}, name));
const rows = el("tbody");
const empty = el("p", { class: "muted", hidden: true }, "No vehicle has been counted yet.");
const section = card("side", "vehicles", "Latest vehicles");
section.append(
  el("div", { class: "scrolls" }, el("table", {}, el("thead", {}, el("tr", {}, header)), rows), empty));

function row(vehicle, isFresh) {
  const { id, time, label, confidence, speed_kmh, direction, nodes } = vehicle;
  return el("tr", { "data-id": id, class: isFresh && "fresh", onclick: () => openVehicle(vehicle) },
    el("td", {}, el("button", { class: "plain" }, datedClock(time, nowMs()))),
    el("td", {}, classTag(label)),
    el("td", {}, percent(confidence)),
    el("td", {}, whole(speed_kmh)),
    el("td", { title: direction }, ARROWS[direction] ?? "–"),
    el("td", {}, `${nodes.length}/${site.nodes.length}`));
}

let shown = new Map();

// Rows that have not changed stay where they are, so that they keep the focus.
onVehicles(...markingStale(section, (vehicles, fresh) => {
  const next = new Map(vehicles.map((vehicle) => {
    const key = `${vehicle.revision} ${vehicle.id} ${isoDay(nowMs())}`;
    return [key, shown.get(key) ?? row(vehicle, fresh.includes(vehicle))];
  }));
  for (const [key, tr] of shown) if (!next.has(key)) tr.remove();
  [...next.values()].forEach((tr, at) => rows.children[at] === tr || rows.insertBefore(tr, rows.children[at]));
  shown = next;
  empty.hidden = vehicles.length > 0;
}));
