// The health of the whole site, and banners for what is wrong with the hub itself.
import { setNotices } from "../dom.js";
import { explain, isStale, lacksBroker, nodeHealth } from "../health.js";
import { site } from "../hub.js";
import { nowMs, onStatus } from "../status.js";
import { clock, duration, timeFormat } from "../words.js";

const zonedClock = timeFormat({ timeStyle: "long" });
const verdict = document.getElementById("verdict");
let started;

function outage(status, refusal) {
  const since = status && Date.parse(status.time);
  const detail = status
    ? `This page shows the state at ${clock(since)}, ${duration((nowMs() - since) / 1000)} ago.`
    : "";
  return [["bad", refusal ? `The hub cannot answer: ${refusal}` : "The hub cannot be reached.", `${detail} Trying again.`]];
}

function hubNotices(status) {
  const level = lacksBroker(status) ? "bad" : "warn";
  return [
    isStale(status) && ["bad", "The hub has stopped checking its nodes.", "Its log says why."],
    ...status.hub.faults.map(explain).map(({ name, detail }) => [level, `Hub: ${name.toLowerCase()}.`, detail]),
  ].filter(Boolean);
}

function siteHealth(status, reachable) {
  if (!reachable) return ["bad", "Hub unreachable"];
  if (lacksBroker(status)) return ["bad", "Broker unreachable"];
  if (isStale(status)) return ["bad", "Health not known"];
  const levels = site.nodes.map(({ id }) => nodeHealth(id, status, true).level);
  const [faulty, all] = [levels.filter((level) => level !== "good").length, levels.length];
  if (levels.includes("idle")) return ["idle", "Starting"];
  const level = levels.includes("bad") ? "bad" : "warn";
  if (faulty && all === 1) return [level, "The node needs attention"];
  if (faulty) return [level, `${faulty} of ${all} nodes ${faulty > 1 ? "need" : "needs"} attention`];
  if (hubNotices(status).length) return ["warn", "The hub needs attention"];
  return ["good", all === 1 ? "The node is healthy" : `All ${all} nodes healthy`];
}

document.getElementById("site").textContent = site.id;

onStatus((status, reachable, refusal) => {
  // A hub that has started again may have other nodes, or a newer page.
  if (status && (started ??= status.started) !== status.started) location.reload();
  const [level, words] = siteHealth(status, reachable);
  verdict.className = level;
  if (verdict.textContent !== words) verdict.textContent = words;
  const hasQueue = reachable && !isStale(status) && status.hub.traffic === "queue";
  document.title = `${site.id}: ${hasQueue ? "Queue. " : ""}${words} · passby`;
  document.body.classList.toggle("unreachable", !reachable);
  setNotices("hub", reachable ? hubNotices(status) : outage(status, refusal));
  const queue = ["warn traffic", "Queue.", "Traffic is standing or crawling, and cannot be counted."];
  setNotices("queue", hasQueue ? [queue] : []);
  if (reachable) {
    const doubt = status.hub.clock_synchronised === false ? " (not synchronised)" : "";
    document.getElementById("clock").textContent = zonedClock(status.time) + doubt;
  }
});
