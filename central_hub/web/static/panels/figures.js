// The site in a few numbers.
import { el, show } from "../dom.js";
import { poll } from "../hub.js";
import { nowMs, onStatus } from "../status.js";
import { ALL_OBSERVED, duration, percent, whole } from "../words.js";

const row = document.getElementById("wide").appendChild(el("dl", { id: "figures" }));
let hour = {};
let hub = {};

const figure = (name, value, note) =>
  el("div", { class: "card" }, el("dt", {}, name), el("dd", {}, value), el("dd", { class: "muted" }, note));

function draw() {
  const observed = hour.coverage >= ALL_OBSERVED ? "vehicles" : `in the ${duration(3600 * hour.coverage)} observed`;
  const quietS = hub.last_vehicle && (nowMs() - Date.parse(hub.last_vehicle)) / 1000;
  show(row,
    figure("Last hour", whole(hour.count), hour.count == null ? "not observed" : observed),
    figure("Heavy", percent(hour.heavy_share), "of the last hour"),
    figure("Mean speed", whole(hour.mean_speed_kmh), "km/h, last hour"),
    figure("Last vehicle", quietS == null ? "–" : duration(quietS), quietS == null ? "none yet" : "ago"));
}

poll("/api/last-hour", 5000, (answer) => (hour = answer));

onStatus((status, reachable) => {
  if (!reachable) return;
  hub = status.hub;
  draw();
});
