// In the demo there is no road to look at, so its vehicles are drawn going by.
import { el } from "../dom.js";
import { classColour, className } from "../words.js";
import { hubTimeS } from "./clock.js";

const IN_SIGHT_S = 3; // before the line, and after it
const road = document.getElementById("road");
let traffic = [];

function draw() {
  const now = hubTimeS();
  road.replaceChildren(...traffic.filter(([time_s]) => Math.abs(now - time_s) < IN_SIGHT_S).map(([time_s, label]) =>
    el("span", { style: { left: `${50 + (70 * (now - time_s)) / IN_SIGHT_S}%`, "--colour": classColour(label) } },
      className(label))));
  requestAnimationFrame(draw);
}

export function showTraffic(simulated) {
  traffic = simulated;
  if (!road.hidden) return;
  road.hidden = false;
  draw();
}
