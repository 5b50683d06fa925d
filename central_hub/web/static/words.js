// How times, numbers and classes are shown. Times are the site's, wherever the viewer is.
import { site } from "./hub.js";

export function timeFormat(options, locale = "en-GB") {
  const format = new Intl.DateTimeFormat(locale, { timeZone: site.time_zone, ...options });
  return (time) => format.format(new Date(time));
}

export const clock = timeFormat({ timeStyle: "medium" });
export const minute = timeFormat({ timeStyle: "short" });
export const day = timeFormat({ day: "numeric", month: "short" });
export const isoDay = timeFormat({ dateStyle: "short" }, "sv-SE"); // Swedish dates are ISO 8601
export const dayAndMinute = (time) => `${day(time)} ${minute(time)}`;
export const datedClock = (time, nowMs) => (isoDay(time) === isoDay(nowMs) ? "" : `${day(time)} `) + clock(time);

export function duration(seconds) {
  const units = [[86400, "days"], [3600, "h"], [60, "min"]];
  const [size, unit] = units.find(([size]) => seconds >= 2 * size) ?? [1, "s"];
  return `${Math.floor(Math.max(seconds, 0) / size)} ${unit}`;
}

export const ALL_OBSERVED = 0.95; // as in reports
export const ALL_CLASSES = "all classes";

export const whole = (value) => (value == null ? "–" : Math.round(value).toLocaleString("en-GB"));
export const percent = (share) => (share == null ? "–" : `${Math.round(100 * share)}%`);
export const className = (label) => label.replaceAll("_", " ");
export const alertName = (kind) => className(kind).replace(/^./, (letter) => letter.toUpperCase());
export function alertStory({ kind, label, detail, between, until }, nowMs) {
  if (kind === "queue") return until ? `${detail}; until ${datedClock(until, nowMs)}` : detail;
  return `${className(label)} ${detail}, ${between.join(" to ")}`;
}
export const estimateWords = ({ count, low, high }) => `estimate ${whole(count)} (${whole(low)}\u00a0to\u00a0${whole(high)})`;
export const verifiedWords = (passed) =>
  passed == null ? "Not verified against a manual count" : `${passed ? "Passed" : "Failed"} its verification`;

// Okabe and Ito's colours, which most colour-blind people can tell apart. A group is a paler or
// darker shade of its commonest class, since a taught site shows both.
const COLOURS = new Map(Object.entries({
  car: "#3d8fd1", light: "#a5d2f0", motorcycle: "#cc79a7", bus: "#009e73",
  truck: "#e69f00", heavy: "#8f5f12", container_truck: "#d55e00", unknown: "#8b94a3", [ALL_CLASSES]: "#3d8fd1",
}));

export function classColour(label) {
  const hue = [...label].reduce((sum, letter) => (31 * sum + letter.codePointAt(0)) % 360, 0);
  return COLOURS.get(label) ?? `hsl(${hue} 55% 55%)`;
}
