// The two canvases: the whole recording, and the seconds around the cursor.
import { site } from "../hub.js";
import { NO_VEHICLE, between, colourOf, indexAt, labelOf, marks, nameOf, stamp } from "./marks.js";

const GUTTER = 52, LABELS = 46, AXIS = 18; // pixels: for the scales, the marks' names, and the times
const LEVEL_DB = [site.loud_db - 45, site.loud_db + 6];
const SHADES = [[8, 6, 28], [70, 16, 110], [170, 50, 110], [245, 125, 60], [252, 245, 190]];

const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);
const share = (value, [low, high]) => Math.min(Math.max((value - low) / (high - low), 0), 1);

function prepare(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(pen, { font: "12px system-ui, sans-serif", textBaseline: "middle" });
  const box = (fill, ...sides) => Object.assign(pen, { fillStyle: fill }).fillRect(...sides);
  const text = (words, x, y, textAlign = "center", fillStyle = colour("muted")) =>
    Object.assign(pen, { textAlign, fillStyle }).fillText(words, x, y);
  return { pen, box, text, width, height };
}

/** The time that an answer vouches for, as in tally.py. */
function reviewedBy(at) {
  const time = marks[at].time;
  const reach = (other) => Math.min(Math.abs((other?.time ?? Infinity) - time) / 2, site.shown_s);
  return [time - reach(marks[at - 1]), time + reach(marks[at + 1])];
}

export const timeInOverview = (event) => (event.offsetX / event.target.clientWidth) * site.duration_s;

export const timeInView = (event, middle) =>
  middle + site.shown_s * ((2 * (event.offsetX - GUTTER)) / (event.target.clientWidth - GUTTER) - 1);

/** It is an element over the canvas, so that playing draws nothing again. */
export function placePlayhead(line, middle, time) {
  line.hidden = time === null;
  const left = GUTTER + share(time - middle, [-site.shown_s, site.shown_s]) * (line.parentNode.clientWidth - GUTTER);
  Object.assign(line.style, { top: `${LABELS}px`, bottom: `${AXIS}px`, translate: `${left}px` });
}

export function drawOverview(canvas, cursor) {
  const { box, text, width, height } = prepare(canvas);
  const [x, bottom] = [(time) => (time / site.duration_s) * width, height - AXIS - 6];
  const known = site.overview_db.filter((level) => level !== null).sort((a, b) => a - b);
  const range = [known[known.length >> 5] - 3, known.at(-1)];
  const [pale, good] = [`${colour("accent")}88`, colour("good")];
  site.overview_db.forEach((level, at) => {
    const [left, right] = [at, at + 1].map((edge) => Math.round(x(edge * site.overview_step_s)));
    if (level !== null) box(pale, left, bottom, right - left, -bottom * share(level, range));
  });
  box(colour("line"), 0, bottom + 1, width, 5);
  marks.forEach((mark, at) => {
    if (!mark.answer) return;
    const [from, to] = reviewedBy(at);
    box(good, x(from), bottom + 1, Math.max(x(to - from), 2), 5);
  });
  const steps = [5, 10, 30, 60, 300, 600, 1800, 3600, 10800, 21600, 86400];
  const step = steps.find((step) => x(step) > 80) ?? 7 * 86400;
  for (let time = 0; x(time) < width - 30; time += step) text(stamp(time, false), x(time), height - 7, time ? "center" : "left");
  box(colour("ink"), x(cursor) - 1, 0, 2, bottom + 6);
}

function imageOf({ spectrogram, level_db }) {
  const shades = atob(spectrogram);
  const image = new ImageData(level_db.length, shades.length / level_db.length);
  for (let at = 0; at < shades.length; at++) {
    const place = (shades.charCodeAt(at) / 256) * (SHADES.length - 1);
    const [low, high] = [SHADES[Math.floor(place)], SHADES[Math.floor(place) + 1]];
    for (const part of [0, 1, 2]) image.data[4 * at + part] = low[part] + (place % 1) * (high[part] - low[part]);
    image.data[4 * at + 3] = 255;
  }
  const canvas = new OffscreenCanvas(image.width, image.height);
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

/** `view` is null while it is on its way. */
export function drawView(canvas, middle, view, cursor) {
  const { pen, box, text, width, height } = prepare(canvas);
  const [start, end, bottom] = [middle - site.shown_s, middle + site.shown_s, height - AXIS];
  const x = (time) => GUTTER + share(time, [start, end]) * (width - GUTTER);
  const split = LABELS + 0.36 * (bottom - LABELS);
  const y = (level) => split - share(level, LEVEL_DB) * (split - LABELS);

  box(colour("page"), GUTTER, LABELS, width, bottom - LABELS);
  for (let at = Math.max(indexAt(start) - 1, 0); at <= indexAt(end) && at < marks.length; at++) {
    const [from, to] = reviewedBy(at).map((time) => Math.round(x(time)));
    if (marks[at].answer) box(`${colour("good")}30`, from, LABELS, to - from, split - LABELS);
  }
  for (let level = 10 * Math.ceil(LEVEL_DB[0] / 10 + 0.3); level < LEVEL_DB[1]; level += 10) {
    box(colour("line"), GUTTER, y(level), width, 1);
    text(`${level} dB`, GUTTER - 5, y(level), "right");
  }
  const octaves = site.band_hz.map(Math.log2);
  for (const hz of [125, 250, 500, 1000, 2000, 4000]) {
    const words = hz < 1000 ? `${hz} Hz` : `${hz / 1000} kHz`;
    text(words, GUTTER - 5, bottom - share(Math.log2(hz), octaves) * (bottom - split), "right");
  }
  const step = width > 700 ? 2 : 5;
  for (let time = step * Math.ceil(Math.max(start, 0) / step); time < end - 0.5; time += step) text(stamp(time, false), x(time), height - 7);
  if (view) {
    pen.drawImage((view.image ??= imageOf(view)), GUTTER, split, width - GUTTER, bottom - split);
    pen.beginPath();
    view.level_db.forEach((level, at, all) => pen.lineTo(GUTTER + (at / all.length) * (width - GUTTER), y(level)));
    Object.assign(pen, { strokeStyle: colour("ink"), lineWidth: 1.5 }).stroke();
  }

  // Names take turns in two rows, so that those of close passes stay readable.
  between(start, end).forEach((mark, at) => {
    const [label, left, top] = [labelOf(mark), x(mark.time), 1 + 22 * ((indexAt(start) + at) % 2)];
    const words = mark.answer ? `✓ ${nameOf(label)}` : mark.heard ? `${nameOf(label)}?` : "missed?";
    const half = pen.measureText(words).width / 2 + 6;
    const centre = Math.min(left, width - half - 1);
    box(colourOf(label), left - 1, top + 19, 2, split - top - 19);
    if (label !== NO_VEHICLE) box("#ffffff80", left - 0.5, split, 1, bottom - split);
    pen.beginPath();
    pen.roundRect(centre - half, top, 2 * half, 19, 5);
    Object.assign(pen, { fillStyle: mark.answer ? colourOf(label) : colour("card") }).fill();
    const isChosen = mark.time === cursor;
    Object.assign(pen, { strokeStyle: isChosen ? colour("ink") : colourOf(label), lineWidth: isChosen ? 2.5 : 1.5 }).stroke();
    text(words, centre, top + 10, "center", mark.answer ? "#000" : colour("ink"));
  });
  box(colour("ink"), x(cursor) - 1.5, LABELS, 3, split - LABELS);
  box("#fff", x(cursor) - 1.5, split, 3, bottom - split);
}
