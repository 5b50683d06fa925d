// Abnormal driving and queues in the last day, with banners while they are fresh. A quiet day shows nothing.
import { card, el, openDialog, setNotices, show } from "../dom.js";
import { ask, poll, reason } from "../hub.js";
import { markingStale } from "../staleness.js";
import { nowMs, onStatus } from "../status.js";
import { alertName, alertStory, clock, datedClock, whole } from "../words.js";
import { offerDownload } from "./downloads.js";
import { openVehicle } from "./vehicle.js";

const FRESH_MS = 120000;
const MOST_BANNERS = 3;
const OTHERS_LISTED = 3; // besides wrong-way drivers, who come first
const MOST_OPENED = 5000; // the most that the API gives

const all = el("button", { onclick: openAll });
const section = card("side", "alerts", "Alerts in the last day", all);
const kinds = section.appendChild(el("p"));
const list = section.appendChild(el("ul", { class: "alerts scrolls" }));
section.hidden = true;
let latest = [];

const isWrongWay = ({ kind }) => kind === "wrong_way";
const level = (alert) => (isWrongWay(alert) ? "bad" : "warn");
const story = (alert) => alertStory(alert, nowMs());

function item(alert) {
  const time = datedClock(alert.time, nowMs());
  const open = el("button", { class: "plain", "data-id": alert.id, onclick: () => openVehicle(alert) }, time);
  return el("li", { class: level(alert) },
    el("p", {}, el("strong", {}, alertName(alert.kind)), " ", alert.kind === "queue" ? time : open),
    el("p", { class: "muted" }, story(alert)));
}

async function openAll() {
  const body = openDialog("Alerts in the last day");
  try {
    const alerts = await ask(`/api/alerts?limit=${MOST_OPENED}`);
    show(body, el("ul", { class: "alerts" }, alerts.map(item)),
      alerts.length === MOST_OPENED && el("p", {}, "Alerts CSV, under Download, has the earlier ones."));
  } catch (error) {
    show(body, el("p", { class: "notice bad" }, reason(error)));
  }
}

/** A queue's banner follows the traffic state instead: see header.js. */
function showBanners() {
  const fresh = latest.filter(({ kind, time }) => kind !== "queue" && nowMs() - Date.parse(time) < FRESH_MS);
  const urgent = fresh.some(isWrongWay) ? fresh.filter(isWrongWay).slice(0, MOST_BANNERS) : fresh.slice(0, 1);
  setNotices("alerts", urgent.map((alert) =>
    [`${level(alert)} traffic`, `${alertName(alert.kind)} at ${clock(alert.time)}`, story(alert)]));
}

function draw({ counts, alerts }) {
  latest = alerts;
  const total = Object.values(counts).reduce((sum, count) => sum + count, 0);
  const listed = [...alerts.filter(isWrongWay), ...alerts.filter((alert) => !isWrongWay(alert)).slice(0, OTHERS_LISTED)];
  section.hidden = total === 0;
  show(kinds, Object.entries(counts).map(([kind, count]) => `${alertName(kind)} ${whole(count)}`).join(" · "));
  show(list, listed.map(item));
  show(all, `Show all ${whole(total)}`);
  all.hidden = total === listed.length && list.scrollHeight <= list.clientHeight;
  showBanners();
}

offerDownload("alerts.csv", "Alerts CSV");
poll("/api/latest-alerts", 1000, ...markingStale(section, draw));
onStatus(showBanners); // so that they expire while the hub is away
