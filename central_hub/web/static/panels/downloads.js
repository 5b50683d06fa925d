// Reports and tables for any run of days.
import { card, el } from "../dom.js";
import { nowMs } from "../status.js";
import { isoDay } from "../words.js";

const FILES = {
  "report.html": "Report", "report.xlsx": "Workbook", "counts.csv": "Counts CSV", "vehicles.csv": "Vehicles CSV",
};
const WEEK_MS = 6 * 86_400_000;

const date = (name, ms) => el("input", { type: "date", name, required: true, value: isoDay(ms) });
const [first, last] = [date("first", nowMs() - WEEK_MS), date("last", nowMs())];
const oninput = () => (last.min = first.value);

card("wide", "downloads", "Download",
  el("form", { oninput, target: "_blank" },
    el("label", {}, "From", first), el("label", {}, "to", last),
    Object.entries(FILES).map(([file, name]) => el("button", { formaction: `download/${file}` }, name))));
