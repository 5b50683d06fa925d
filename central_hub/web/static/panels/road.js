// The road from above, forward to the right. A vehicle drives along it once it has been counted.
import { onVehicles } from "../arrivals.js";
import { card, el } from "../dom.js";
import { MARKS, nodeHealth } from "../health.js";
import { site } from "../hub.js";
import { onStatus } from "../status.js";
import { classColour, whole } from "../words.js";
import { openNode } from "./node.js";

const LENGTHS_EM = { motorcycle: 1.1, bus: 3.4, truck: 3, heavy: 3, container_truck: 4.2 };
const DRIVE_MS_KMH = 400_000; // eight seconds across at 50 km/h, whatever the site's length
const MOST_AT_ONCE = 3; // more is a backlog, not traffic
const CUT_LETTERS = 12; // of a name, if whole names do not fit
const UNMOVED_EM = 3.2; // live.css moves a wider name inwards
const ROOM_EM = 2.6; // for a mark with its name

const firstM = site.nodes[0].position_m;
const lengthM = site.nodes.at(-1).position_m - firstM;
const verges = { left: el("div", { class: "verge left" }), right: el("div", { class: "verge right" }) };
const asphalt = el("div", { class: site.one_way ? "asphalt one-way" : "asphalt" });
const road = el("div", { class: "road" }, verges.left, asphalt, verges.right);
const extent = lengthM ? `${whole(lengthM)} m, forward →` : "forward →";
card("top", "road", "Road", el("span", { class: "muted" }, extent)).append(road);

const marks = site.nodes.map((node) => {
  const along = lengthM ? (node.position_m - firstM) / lengthM : 0.5;
  const button = el("button",
    { class: "node idle", "data-node": node.id, style: { "--along": along }, onclick: () => openNode(node) },
    el("b", {}, MARKS.idle), el("span", {}, node.id));
  const side = node.side ?? "left";
  verges[side].append(button);
  return { id: node.id, side, along, button };
});

/** Nodes too close for one row go into further rows; with many rows, the names are left out. */
function layOut() {
  const widthEm = verges.left.clientWidth / parseFloat(getComputedStyle(road).fontSize);
  const arrange = (room) => {
    const ends = { left: [], right: [] };
    for (const { side, along, button } of marks) {
      const free = ends[side].findIndex((end) => (along - end) * (widthEm - Math.max(0, room - UNMOVED_EM)) >= room);
      const row = free < 0 ? ends[side].length : free;
      ends[side][row] = along;
      button.style.setProperty("--row", row);
    }
    for (const side in ends) verges[side].style.setProperty("--rows", ends[side].length);
    return Math.max(ends.left.length, ends.right.length);
  };
  const longest = Math.max(...marks.map(({ id }) => id.length));
  const roomFor = (letters) => Math.max(ROOM_EM, 0.55 * letters + 0.5);
  const room = roomFor(arrange(roomFor(longest)) > 2 ? Math.min(longest, CUT_LETTERS) : longest);
  road.style.setProperty("--room", `${room}em`);
  if (road.classList.toggle("dense", arrange(room) > 2)) arrange(1.35);
}

function drive({ label, direction, speed_kmh }) {
  const length = Object.hasOwn(LENGTHS_EM, label) ? LENGTHS_EM[label] : 1.9;
  const body = el("i", { class: direction, style: { background: classColour(label), width: `${length}em` } });
  const way = direction
    ? { left: ["-4.2em", "100%"] }
    : { left: ["50%", "50%"], opacity: [1, 0] }; // one node cannot tell which way it went
  const timing = {
    duration: DRIVE_MS_KMH / Math.max(speed_kmh ?? 100, 15),
    direction: direction === "backward" ? "reverse" : "normal",
  };
  asphalt.appendChild(body).animate(way, timing).onfinish = () => body.remove();
}

layOut();
addEventListener("resize", layOut);

onStatus((status, reachable) => {
  for (const { id, button } of marks) {
    const { level, faults } = nodeHealth(id, status, reachable);
    const words = faults.map(({ name }) => name).join(", ") || (level === "good" ? "well" : "not known");
    button.className = `node ${level}`;
    button.title = button.ariaLabel = `${id}: ${words}`;
    if (button.firstChild.textContent !== MARKS[level]) button.firstChild.textContent = MARKS[level];
  }
});

onVehicles((_, fresh) => {
  if (!matchMedia("(prefers-reduced-motion)").matches) fresh.slice(0, MOST_AT_ONCE).forEach(drive);
});
