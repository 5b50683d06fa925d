// Under the road: each camera's congestion level. A site with no camera shows nothing.
import { el, show } from "../dom.js";
import { poll } from "../hub.js";
import { className } from "../words.js";

const list = document.getElementById("road").appendChild(el("div", { id: "congestion" }));
let cameras = {};

function line([id, { level, congested, problem }]) {
  const note = problem ?? (congested ? "a jam, so counts are less certain" : null);
  return el("p", { class: `notice ${congested ? "warn" : "idle"}` },
    `Congestion at ${id}: `, el("strong", {}, className(level)), note && ` – ${note}`);
}

function draw(answer) {
  cameras = answer.cameras;
  show(list, Object.entries(cameras).map(line));
}

function forget() {
  const unknown = { level: "unknown", problem: "the hub does not answer" };
  show(list, Object.keys(cameras).map((id) => line([id, unknown])));
}

poll("/api/congestion", 3000, draw, forget);
