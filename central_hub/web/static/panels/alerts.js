// Abnormal driving in the last day, with a banner while it is fresh. A quiet day shows nothing.
import { card, el, setNotices, show, table } from "../dom.js";
import { poll } from "../hub.js";
import { nowMs } from "../status.js";
import { alertName, className, clock } from "../words.js";
import { openVehicle } from "./vehicle.js";

const FRESH_MS = 120000;
const LISTED = 5;
const section = card("side", "alerts", "Alerts in the last day");
const list = section.appendChild(el("div", { class: "scrolls" }));
section.hidden = true;

const story = ({ label, detail, between }) => `${className(label)} ${detail}, ${between.join(" to ")}`;

function banner(alert) {
  const level = alert.kind === "wrong_way" ? "bad" : "warn";
  return [level, `${alertName(alert.kind)} at ${clock(alert.time)}`, story(alert)];
}

function row(alert) {
  const open = el("button", { class: "plain", "data-id": alert.id, onclick: () => openVehicle(alert) }, clock(alert.time));
  return [open, el("strong", { title: story(alert) }, alertName(alert.kind)), alert.between.join(" to ")];
}

function draw(alerts) {
  const fresh = alerts.filter(({ time }) => nowMs() - Date.parse(time) < FRESH_MS);
  const urgent = fresh.find(({ kind }) => kind === "wrong_way") ?? fresh[0];
  setNotices("alerts", urgent ? [banner(urgent)] : []);
  section.hidden = alerts.length === 0;
  show(list, table(["Time", "What", "Where"], alerts.slice(0, LISTED).map(row)));
}

poll("/api/alerts?limit=20", 1000, draw);
