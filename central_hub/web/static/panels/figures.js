// The site in a few numbers.
import { el, show } from "../dom.js";
import { poll } from "../hub.js";
import { markingStale } from "../staleness.js";
import { nowMs, onStatus } from "../status.js";
import { ALL_OBSERVED, duration, estimateWords, percent, verifiedWords, whole } from "../words.js";

const panel = document.getElementById("wide").appendChild(el("div"));
const row = panel.appendChild(el("dl", { id: "figures" }));
const verified = document.getElementById("road").querySelector("header").appendChild(el("a", { id: "verified", href: "/tally#teaching" }));
let hour;
let hub = {};

const figure = (name, value, ...notes) =>
  el("div", { class: "card" }, el("dt", {}, name), el("dd", {}, value),
    notes.filter(Boolean).map((note) => el("dd", { class: "muted" }, note)));

function draw() {
  if (!hour) return;
  const observed = hour.coverage >= ALL_OBSERVED ? "counted" : `counted in the ${duration(3600 * hour.coverage)} observed`;
  const quietS = hub.last_vehicle && (nowMs() - Date.parse(hub.last_vehicle)) / 1000;
  show(row,
    figure("Last hour", whole(hour.count), hour.count == null ? "not observed" : observed,
      hour.estimate && estimateWords(hour.estimate),
      hour.queue_share > 0 && `${duration(3600 * hour.queue_share)} of queue, not counted`),
    figure("Heavy", percent(hour.heavy_share), hour.count && hour.heavy_share == null ? "the classes cannot tell" : "of the last hour"),
    figure("Mean speed", whole(hour.mean_speed_kmh), "km/h, last hour"),
    figure("Last vehicle", quietS == null ? "–" : duration(quietS), quietS == null ? "none yet" : "ago"));
  show(verified, verifiedWords(hour.verified));
  verified.className = { true: "good", false: "bad" }[hour.verified] ?? "idle";
}

poll("/api/last-hour", 5000, ...markingStale(panel, (answer) => {
  hour = answer;
  draw();
}));

onStatus((status, reachable) => {
  if (!reachable) return;
  hub = status.hub;
  draw();
});
