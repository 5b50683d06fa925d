// Reports and tables for any run of days.
import { card, el } from "../dom.js";
import { nowMs, onStatus } from "../status.js";
import { isoDay } from "../words.js";

const FILES = {
  "report.html": "Report", "report.xlsx": "Workbook", "counts.csv": "Counts CSV", "vehicles.csv": "Vehicles CSV",
};
const DAY_MS = 86_400_000;

const [first, last] = ["first", "last"].map((name) => el("input", { type: "date", name, required: true }));
const form = el("form", { target: "_blank" }, el("label", {}, "From", first), el("label", {}, "to", last));
let isChosen = false;

/** The last seven days, until a person chooses others. */
function followToday() {
  const today = isoDay(nowMs());
  if (isChosen || last.value === today) return;
  last.value = today;
  first.valueAsNumber = last.valueAsNumber - 6 * DAY_MS;
}

export const offerDownload = (file, name) => form.append(el("button", { formaction: `download/${file}` }, name));

form.oninput = () => ([isChosen, last.min] = [true, first.value]);
for (const [file, name] of Object.entries(FILES)) offerDownload(file, name);
card("wide", "downloads", "Download", form);
followToday();
onStatus(followToday);
