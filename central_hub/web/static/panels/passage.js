// The time-distance plot: when each node heard a vehicle, over the level that it heard.
import { el, svg } from "../dom.js";
import { classColour, whole } from "../words.js";

const ENVELOPE_STEP_S = 922 / 4960;
const MARGIN_S = 3;
const LETTER_EM = 0.48; // of a wide font, at the size of the names

export function passagePlot({ vehicle, votes, other_votes, positions_m }, parent) {
  const em = parseFloat(getComputedStyle(parent).fontSize);
  const [width, height] = [parent.clientWidth, 17 * em];
  const nodes = Object.entries(positions_m).sort(([, a], [, b]) => a - b);
  const name = (id, metres) => `${id} · ${whole(metres)} m`;
  const namesWidth = (1 + LETTER_EM * Math.max(...nodes.map((node) => name(...node).length))) * em;
  const isBeside = namesWidth < width / 3; // or else each name stands under its line
  const [left, top, bottom] = [isBeside ? namesWidth : em, 2 * em, height - 3 * em];
  const [lowM, highM] = [nodes[0][1], nodes.at(-1)[1]];
  const [fromS, toS] = [Math.min(0, ...vehicle.passed_s) - MARGIN_S, Math.max(0, ...vehicle.passed_s) + MARGIN_S];
  const x = (seconds) => left + ((seconds - fromS) / (toS - fromS)) * (width - left - em);
  const y = (metres) => bottom - (highM > lowM ? (metres - lowM) / (highM - lowM) : 0) * (bottom - top);
  const after = ({ time }) => (Date.parse(time) - Date.parse(vehicle.time)) / 1000;
  const placed = ({ node }) => Object.hasOwn(positions_m, node);
  const ridgeHeight = highM > lowM ? Math.min(top, (bottom - top) / (nodes.length - 1)) : bottom - top;

  let labelledY = Infinity;
  const rules = nodes.flatMap(([id, metres]) => {
    if (labelledY - y(metres) < em) return [];
    labelledY = y(metres);
    const beside = { x: left - 0.4 * em, y: labelledY + 0.3 * em, "text-anchor": "end" };
    return [
      svg("line", { x1: left, x2: x(toS), y1: labelledY, y2: labelledY }),
      svg("text", isBeside ? beside : { x: left, y: labelledY + 0.9 * em }, name(id, metres)),
    ];
  });

  const tickS = [1, 2, 5, 10, 20, 60].find((s) => x(s) - x(0) > 3 * em) ?? 300;
  const ticks = [];
  for (let s = Math.ceil(fromS / tickS) * tickS; s <= toS; s += tickS) {
    ticks.push(svg("text", { x: x(s), y: bottom + 2.3 * em, "text-anchor": "middle" }, `${s} s`));
  }

  const ridges = votes.filter((vote) => placed(vote) && vote.envelope_db.length).map((vote) => {
    const [low, high, base] = [Math.min(...vote.envelope_db), Math.max(...vote.envelope_db), y(positions_m[vote.node])];
    const points = vote.envelope_db.map((level, at) => [
      x(Math.min(toS, Math.max(fromS, after(vote) + vote.envelope_start_s + at * ENVELOPE_STEP_S))),
      base - (ridgeHeight * (level - low)) / (high - low || 1),
    ]);
    const outline = [[points[0][0], base], ...points, [points.at(-1)[0], base]];
    return svg("polygon", { points: outline.join(" "), fill: classColour(vote.label) });
  });

  const others = other_votes.filter((vote) => placed(vote) && after(vote) > fromS && after(vote) < toS);
  const labels = new Map(votes.map((vote) => [vote.node, vote.label]));
  const track = vehicle.nodes.map((node, at) => ({ node, seconds: vehicle.passed_s[at] ?? 0 })).filter(placed);
  const radius = Math.max(2, Math.min(0.3 * em, ridgeHeight / 2));
  const dot = (node, seconds, look) => svg("circle", { cx: x(seconds), cy: y(positions_m[node]), r: radius, ...look });

  return el("figure", { class: "passage" },
    svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": "Time-distance plot" },
      rules, ticks, ridges,
      others.map((vote) => dot(vote.node, after(vote), { class: "other" })),
      svg("polyline", { points: track.map(({ node, seconds }) => [x(seconds), y(positions_m[node])]).join(" ") }),
      track.map(({ node, seconds }) =>
        dot(node, seconds, { class: "own", fill: classColour(labels.get(node) ?? vehicle.label) }))),
    el("figcaption", { class: "muted" }, "Dots are its votes, over the level each node heard. Rings are other votes."));
}
