// Counts over time: the choice of period, the legend, and the figures under the pointer.
import { card, el, show } from "../dom.js";
import { ask, poll } from "../hub.js";
import { markingStale } from "../staleness.js";
import { ALL_OBSERVED, className, day, estimateWords, minute, percent, whole } from "../words.js";
import { CountsChart } from "./counts-chart.js";
import { classTag } from "./vehicle.js";

const SPANS = ["hour", "day", "week", "month", "year"];
const DAY_S = 86400;
const TICK_MS = 5000;
const LONG_SPAN_TICKS = 12;

// The address holds the period, so that a wall screen comes back as it was set.
const chosen = () => SPANS.find((span) => location.hash === `#${span}`) ?? "hour";
const path = () => `/api/counts?span=${chosen()}`;

const tabs = el("nav", { class: "tabs" });
const plot = el("div", { class: "plot" });
const legend = el("p", { class: "legend" });
const readout = el("p", { class: "readout muted" });
const section = card("wide", "counts", "Counts", tabs);
section.append(plot, legend, readout);
const chart = new CountsChart(plot, describe);
let stepS;
let lineName; // the centre draws the usual flow where a hub draws its forecast

function describe(step) {
  if (!step) return show(readout, "Point at a bar for its figures.");
  const start = 1000 * step.start_s;
  const labels = Object.entries(step.labels ?? {}).map(([label, count]) => `${className(label)} ${whole(count)}`);
  const counted = step.count == null ? "not observed" : `${whole(step.count)} counted${step.open ? " so far" : ""}`;
  const parts = [
    "count" in step && counted + (labels.length ? ` (${labels.join(", ")})` : ""),
    step.estimate && estimateWords(step.estimate),
    step.queue_share > 0 && `a queue for ${percent(step.queue_share)} of the time`,
    step.count != null && step.coverage < ALL_OBSERVED && `${percent(step.coverage)} of the time observed`,
    step.forecast != null && `${whole(step.forecast)} ${lineName}`,
    step.low != null && `90% range ${whole(step.low)} to ${whole(step.high)}`,
  ];
  show(readout, `${day(start)}${stepS < DAY_S ? ` ${minute(start)}` : ""}: ${parts.filter(Boolean).join("; ")}`);
}

function draw(counts) {
  if (counts.span !== chosen()) return;
  [stepS, lineName] = [counts.step_s, counts.line ?? "forecast"];
  const unit = { 60: "minute", 3600: "hour", [DAY_S]: "day" }[stepS] ?? `${stepS / 60} minutes`;
  section.querySelector("h2").textContent = `Vehicles per ${unit}`;
  const labels = chart.draw(counts);
  const has = (name) => counts.steps.some((step) => step[name] != null);
  show(legend, labels.map(classTag),
    el("span", { class: "tag gap" }, "not observed"),
    counts.steps.some((step) => step.queue_share > 0) && el("span", { class: "tag queue" }, "queue"),
    has("estimate") && el("span", { class: "tag estimate" }, "estimate, 90% range"),
    has("forecast") && el("span", { class: "tag forecast" }, has("low") ? "forecast, 90% range" : lineName));
}

function showTabs() {
  show(tabs, SPANS.map((span) => el("a", { href: `#${span}`, "aria-current": span === chosen() }, span)));
}

let ticks = 0;
const [take, markStale] = markingStale(section, draw);

function fail(error) {
  ticks = 0;
  markStale(error);
}

addEventListener("hashchange", () => {
  showTabs();
  ask(path()).then(take, fail);
});

showTabs();
describe(null);
poll(() => (ticks++ % LONG_SPAN_TICKS === 0 || chosen() === "hour" ? path() : null), TICK_MS, take, fail);
