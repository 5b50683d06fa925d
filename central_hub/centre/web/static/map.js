// The sites by their coordinates, north up, on a grid of degrees. It needs no map server.
import { el, svg } from "../dom.js";
import { whole } from "../words.js";
import { siteUrl } from "./state.js";

const [WIDTH, HEIGHT, MARGIN] = [440, 300, 36];
const KM_PER_DEGREE = 111.2;
const LEAST_DEGREES = 0.01; // about a kilometre, for a single site
const MOST_NAMED = 25;

/** The largest of 1, 2, 5, 10... that is no more than the value. */
function round(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * [5, 2, 1].find((step) => step * power <= value * (1 + 1e-9));
}

function multiples(step, from, to) {
  const first = Math.ceil(from / step);
  return Array.from({ length: Math.floor(to / step) - first + 1 }, (_, at) => (first + at) * step);
}

/** Equirectangular, true at the middle latitude. `scale` is in pixels for a degree of latitude. */
function project(sites) {
  const range = (name) => sites.reduce(([low, high], site) => [Math.min(low, site[name]), Math.max(high, site[name])], [180, -180]);
  const [[south, north], [west, east]] = [range("latitude"), range("longitude")];
  const [latitude, longitude] = [(south + north) / 2, (west + east) / 2];
  const shrink = Math.max(Math.cos((latitude * Math.PI) / 180), 0.05);
  const scale = Math.min(
    (HEIGHT - 2 * MARGIN) / Math.max(north - south, LEAST_DEGREES),
    (WIDTH - 2 * MARGIN) / Math.max((east - west) * shrink, LEAST_DEGREES));
  const [high, wide] = [HEIGHT / 2 / scale, WIDTH / 2 / scale / shrink];
  return {
    scale,
    x: (degrees) => Math.round(WIDTH / 2 + (degrees - longitude) * shrink * scale),
    y: (degrees) => Math.round(HEIGHT / 2 - (degrees - latitude) * scale),
    parallels: multiples(round(high), latitude - high, latitude + high),
    meridians: multiples(round(wide), longitude - wide, longitude + wide),
  };
}

function grid({ x, y, scale, parallels, meridians }) {
  const name = (degrees, sides) => `${Number(Math.abs(degrees).toFixed(4))}°${sides[+(degrees < 0)]}`;
  const km = round((WIDTH / 4 / scale) * KM_PER_DEGREE);
  return svg("g", { class: "grid" },
    parallels.map((at) => [svg("path", { d: `M0 ${y(at)}H${WIDTH}` }), svg("text", { x: 3, y: y(at) - 3 }, name(at, "NS"))]),
    meridians.map((at) => [svg("path", { d: `M${x(at)} 0V${HEIGHT}` }), svg("text", { x: x(at) + 3, y: 11 }, name(at, "EW"))]),
    svg("path", { class: "scale", d: `M${WIDTH - 8} ${HEIGHT - 6}h${-(km / KM_PER_DEGREE) * scale}` }),
    svg("text", { x: WIDTH - 8, y: HEIGHT - 11, "text-anchor": "end" }, km < 1 ? `${whole(1000 * km)} m` : `${whole(km)} km`));
}

/** `sites` come with the most urgent first, and are drawn with it on top. */
export function siteMap(sites, alerted) {
  const placed = sites.filter(({ latitude, longitude }) => latitude != null && longitude != null);
  const unplaced = sites.length - placed.length;
  const note = unplaced > 0 && el("p", { class: "muted" }, `Not shown: ${whole(unplaced)} with no coordinates in the site file.`);
  if (!placed.length) return note;
  const view = project(placed);
  const isNamed = placed.length <= MOST_NAMED;
  const dots = placed.toReversed().map(({ site, level, latitude, longitude, queue_since_s }) => {
    const [cx, cy] = [view.x(longitude), view.y(latitude)];
    const r = (isNamed ? 6 : 2.5) + (level === "good" ? 0 : 1.5);
    const ring = alerted.has(site) ? "bad" : queue_since_s && "warn";
    return svg("a", { href: siteUrl(site), class: level }, svg("title", {}, site),
      ring ? svg("circle", { cx, cy, r: r + 4, class: `ring ${ring}` }) : null,
      svg("circle", { cx, cy, r }),
      isNamed && svg("text", { x: cx, y: cy + r + 15, "text-anchor": "middle" }, site));
  });
  return [
    svg("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "group", "aria-label": "Map of the sites" }, grid(view), dots),
    el("p", { class: "muted" }, "A ring is a queue (amber) or fresh wrong-way driving (red)."), note,
  ];
}
