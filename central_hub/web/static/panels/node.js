// One node in full, kept up to date while it is open.
import { el, openDialog, show, table } from "../dom.js";
import { nodeHealth } from "../health.js";
import { onStatus } from "../status.js";
import { clock, day, duration, percent, whole } from "../words.js";

let open = null;
let latest = [null, false];

export function openNode(node) {
  const place = `${whole(node.position_m)} m${node.side ? `, ${node.side}` : ""}`;
  open = { id: node.id, body: openDialog(`Node ${node.id}, at ${place}`) };
  draw();
}

function sensors(report) {
  const decibels = (level) => (level == null ? null : `${whole(level)} dB`);
  return table(["Sensor", "State", "Level", "Floor", "Clipped", "Lost", "Gaps"],
    Object.entries(report.sensors).map(([name, sensor]) => [
      name, sensor.state, decibels(sensor.level_db), decibels(sensor.floor_db),
      percent(sensor.clipped_share), percent(sensor.lost_share), sensor.gaps,
    ]));
}

function facts(report) {
  const all = {
    Reported: report.time && `${day(report.time)}, ${clock(report.time)}`,
    Running: report.uptime_s == null ? null : duration(report.uptime_s),
    Votes: whole(report.votes),
    "Waiting to be stored": whole(report.backlog),
    Clock: report.clock && (report.clock.synchronised ? "synchronised" : "not synchronised"),
    Model: report.model,
    Version: report.software,
  };
  return el("dl", {}, Object.entries(all).map(([name, value]) =>
    el("div", {}, el("dt", {}, name), el("dd", {}, value ?? "–"))));
}

function draw() {
  if (!open?.body.isConnected) return;
  const { level, faults } = nodeHealth(open.id, ...latest);
  const report = latest[0]?.nodes[open.id];
  show(open.body,
    level === "idle" && el("p", { class: "notice idle" }, "Its health is not known just now."),
    faults.map(({ name, detail }) => el("p", { class: `notice ${level}` }, el("strong", {}, name), " – ", detail)),
    report?.online && [el("div", { class: "scrolls" }, sensors(report)), facts(report)]);
}

onStatus((...update) => {
  latest = update;
  draw();
});
