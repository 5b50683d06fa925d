// Every site: those that need attention, a map, queues and alerts, and today's flow.
import { card, el, show, table } from "../dom.js";
import { poll, Refusal } from "../hub.js";
import { duration, whole } from "../words.js";
import { siteMap } from "./map.js";
import * as state from "./state.js";

const EVERY_MS = 5000;
const ROWS = 50; // more are drawn on request, which keeps a fleet of thousands quick
const PROBLEMS = 3;

function panel(area, id, title, ...tools) {
  return card(area, id, title, ...tools).appendChild(el("div", { class: "scrolls" }));
}

const search = el("input", { type: "search", placeholder: "Find sites", "aria-label": "Find sites", oninput: draw });
document.getElementById("clock").before(search);
const attention = panel("wide", "attention", "Needs attention");
const flows = panel("wide", "flows", "Today's flow");
const map = panel("side", "map", "Map");
const queues = panel("side", "queues", "Queues and dense traffic");
const alerts = panel("side", "alerts", "Wrong-way driving in the last day");
const expanded = new Set();
let fleet;

/** The first rows, and a button for the rest. */
function showSome(parent, items, render) {
  const shown = expanded.has(parent) ? items : items.slice(0, ROWS);
  const more = el("button", { onclick: () => (expanded.add(parent), draw()) }, `Show all ${whole(items.length)}`);
  show(parent, render(shown), shown.length < items.length && more);
}

function unwellSite({ site, level, problems }, nowMs) {
  const more = problems.length - PROBLEMS;
  return el("li", { class: level }, state.mark(level), state.siteLink(site),
    el("div", {}, problems.slice(0, PROBLEMS).map((problem) => state.problemLine(problem, nowMs)),
      more > 0 && el("p", { class: "muted" }, `and ${more} more`)));
}

function flowRow(site, nowMs) {
  return [
    [state.mark(site.level), state.siteLink(site.site)],
    site.nodes_well == null ? null : `${site.nodes_well}/${site.nodes}`,
    whole(site.today_count), whole(site.usual_count), state.againstUsual(site),
    site.heard_s && duration(nowMs / 1000 - site.heard_s),
  ];
}

function draw() {
  if (!fleet) return;
  const nowMs = Date.parse(fleet.time);
  const isFound = ({ site }) => site.toLowerCase().includes(search.value.trim().toLowerCase());
  const sites = fleet.sites.filter(isFound);
  const none = (words) => el("p", { class: "muted" }, words);
  const unwell = sites.filter(({ level }) => level !== "good");
  showSome(attention, unwell, (shown) =>
    shown.length ? el("ul", {}, shown.map((site) => unwellSite(site, nowMs))) : none("No site."));
  showSome(flows, sites, (shown) =>
    table(["Site", "Nodes ok", "Today", "Usual", "Difference", "Status age"], shown.map((site) => flowRow(site, nowMs))));
  const queueing = sites.filter((site) => site.queue_since_s).sort((a, b) => a.queue_since_s - b.queue_since_s);
  showSome(queues, queueing, (shown) => shown.length
    ? shown.map((site) => el("p", {}, state.siteLink(site.site), " ", state.since(site.queue_since_s, nowMs)))
    : none("None now."));
  show(alerts, state.alertList(fleet.alerts.filter(isFound), nowMs, true));
  const alerted = new Set(fleet.alerts.filter((alert) => state.isFresh(alert, nowMs)).map(({ site }) => site));
  show(map, siteMap(sites, alerted));
}

function take(answer) {
  fleet = answer;
  const all = fleet.sites.length;
  const unwell = fleet.sites.filter(({ level }) => level !== "good");
  if (!all) state.showVerdict("idle", "No site yet");
  else if (unwell.length) state.showVerdict(unwell[0].level, `${whole(unwell.length)} of ${whole(all)} ${unwell.length > 1 ? "need" : "needs"} attention`);
  else if (!fleet.collectors) state.showVerdict("idle", "Health not known");
  else state.showVerdict("good", all > 1 ? `All ${whole(all)} sites healthy` : "The site is healthy");
  state.showReachable(fleet);
  draw();
}

poll("/api/fleet", EVERY_MS, take, (error) => state.showUnreachable(error instanceof Refusal && error.message));
