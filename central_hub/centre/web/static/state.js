// What the fleet page and a site's page both show of the centre's answer.
import { el, setNotices } from "../dom.js";
import { explain, MARKS } from "../health.js";
import { alertName, alertStory, dayAndMinute, duration, minute, timeFormat, whole } from "../words.js";

const FRESH_MS = 15 * 60000;
const LEAST_USUAL = 20; // a share of fewer vehicles is mostly chance
const zonedClock = timeFormat({ timeStyle: "long" });

export const siteUrl = (id) => `/sites/${encodeURIComponent(id)}/#day`;
export const siteLink = (id) => el("a", { href: siteUrl(id) }, id);
export const mark = (level) => el("b", { class: `mark ${level}` }, MARKS[level]);
export const isFresh = (alert, nowMs) => nowMs - Date.parse(alert.time) < FRESH_MS;

export const since = (seconds, nowMs) =>
  `since ${dayAndMinute(1000 * seconds)} (${duration(nowMs / 1000 - seconds)})`;

export function problemLine(problem, nowMs) {
  const { name, detail } = explain(problem);
  return el("p", {},
    el("strong", {}, `${problem.node ?? "Hub"}: ${name.toLowerCase()}`),
    problem.since_s != null && ` ${since(problem.since_s, nowMs)}`,
    el("span", { class: "muted" }, ` – ${detail}`));
}

export function againstUsual({ today_count, usual_count }) {
  if (today_count == null || !(usual_count >= LEAST_USUAL)) return null;
  const percent = Math.round(100 * (today_count / usual_count - 1));
  return el("span", { class: Math.abs(percent) >= 30 && "unusual" }, `${percent > 0 ? "+" : percent < 0 ? "−" : ""}${whole(Math.abs(percent))}%`);
}

export function alertList(alerts, nowMs, withSite) {
  const item = (alert) => el("li", { class: alert.kind === "wrong_way" ? "bad" : "warn" },
    el("p", {}, el("strong", {}, alertName(alert.kind)), " ", dayAndMinute(alert.time), withSite && [" at ", siteLink(alert.site)]),
    el("p", { class: "muted" }, alertStory(alert, nowMs)));
  return alerts.length ? el("ul", { class: "alerts" }, alerts.map(item)) : el("p", { class: "muted" }, "None.");
}

export function showVerdict(level, words) {
  const verdict = document.getElementById("verdict");
  verdict.className = level;
  if (verdict.textContent !== words) verdict.textContent = words;
  document.title = `${document.getElementById("site").textContent}: ${words} · passby`;
}

/** The clock, and banners for a stopped collector and for fresh wrong-way driving. */
export function showReachable({ time, collectors, alerts }) {
  const wrongWay = alerts.filter((alert) => alert.kind === "wrong_way" && isFresh(alert, Date.parse(time)));
  document.body.classList.remove("unreachable");
  document.getElementById("clock").textContent = zonedClock(time);
  setNotices("centre", [
    ...(collectors ? [] : [["bad", "No collector is running and connected.", "What is shown may be out of date."]]),
    ...wrongWay.slice(0, 3).map((alert) => ["bad", `Wrong way at ${alert.site}, ${minute(alert.time)}.`, alert.between.join(" to ")]),
  ]);
}

export function showUnreachable(refusal) {
  document.body.classList.add("unreachable");
  showVerdict("bad", "Centre unreachable");
  setNotices("centre", [["bad", refusal ? `The centre cannot answer: ${refusal}` : "The centre cannot be reached.", "Trying again."]]);
}
