// Stacked bars by class. Time that was not observed is hatched, so it cannot look like a quiet road.
import { site } from "../hub.js";
import { ALL_CLASSES, ALL_OBSERVED, classColour, day, minute } from "../words.js";

const DAY_S = 86400;

export class CountsChart {
  #parent; #onPoint; #plot; #counts; #labels; #look;

  constructor(parent, onPoint) {
    [this.#parent, this.#onPoint] = [parent, onPoint];
    const redraw = () => this.#counts && this.draw(this.#counts);
    new ResizeObserver(redraw).observe(parent);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
  }

  /** Gives the classes drawn, the commonest first. */
  draw(counts) {
    const { steps } = (this.#counts = counts);
    const byLabel = steps.map((step) => new Map(
      counts.step_s === DAY_S ? [[ALL_CLASSES, step.count]] : Object.entries(step.labels ?? {})));
    const totals = new Map();
    for (const [label, count] of byLabel.flatMap((map) => [...map])) totals.set(label, (totals.get(label) ?? 0) + count);
    this.#labels = [...totals.keys()].sort((a, b) => totals.get(b) - totals.get(a));

    // The tallest stack is drawn first, and each lower one over it.
    let below = steps.map(() => 0);
    const stacks = this.#labels.map((label) => (below = below.map((sum, at) => sum + (byLabel[at].get(label) ?? 0))));
    const column = (name) => [...steps, steps.at(-1)].map((step) => step[name] ?? null);
    const data = [
      [...steps.map((step) => step.start_s), steps.at(-1).start_s + counts.step_s],
      ...stacks.reverse().map((stack) => [...stack.map((sum) => sum || null), null]),
      column("high"), column("low"), column("forecast"),
    ];

    const style = getComputedStyle(this.#parent);
    const look = JSON.stringify([this.#labels, style.width, style.height, style.color, style.fontSize]);
    if (look === this.#look) this.#plot.setData(data);
    else {
      this.#plot?.destroy();
      this.#plot = new uPlot(this.#options(style), data, this.#parent);
    }
    this.#look = look;
    return this.#labels;
  }

  #options(style) {
    const [muted, line, ink, warn] = ["--muted", "--line", "--ink", "--warn"].map((name) => style.getPropertyValue(name));
    const em = parseFloat(style.fontSize);
    const axis = { stroke: muted, font: `${0.8 * em}px ${style.fontFamily}`, ticks: { show: false } };
    const bars = uPlot.paths.bars({ size: [0.86, Infinity], align: 1 });
    const stepped = { paths: uPlot.paths.stepped({ align: 1 }), points: { show: false } };
    const high = this.#labels.length + 1;
    const tick = (seconds, everyS) =>
      everyS >= DAY_S || minute(1000 * seconds) === "00:00" ? day(1000 * seconds) : minute(1000 * seconds);
    return {
      width: this.#parent.clientWidth,
      height: this.#parent.clientHeight,
      padding: [0.6 * em, 1.5 * em, 0, 0],
      tzDate: (seconds) => uPlot.tzDate(new Date(1000 * seconds), site.time_zone),
      legend: { show: false },
      cursor: { y: false, drag: { x: false }, points: { show: false } },
      scales: { y: { range: (_plot, _low, top) => [0, Math.max(1.08 * Math.max(top, this.#highestEstimate()), 4)] } },
      axes: [
        { ...axis, size: 1.8 * em, space: 4.5 * em, grid: { show: false },
          values: (_plot, splits, _axis, _space, everyS) => splits.map((seconds) => tick(seconds, everyS)) },
        { ...axis, size: 3.8 * em, space: 2.2 * em, grid: { stroke: line, width: 1 },
          incrs: [1, 10, 100, 1000, 10000].flatMap((ten) => [ten, 2 * ten, 5 * ten]) },
      ],
      series: [
        {},
        ...this.#labels.toReversed().map((label) => ({ paths: bars, fill: classColour(label), width: 0, points: { show: false } })),
        { ...stepped, stroke: "transparent" },
        { ...stepped, stroke: "transparent" },
        { ...stepped, stroke: ink, width: 2, dash: [6, 4] },
      ],
      bands: [{ series: [high, high + 1], fill: `${muted}38` }],
      hooks: {
        drawAxes: [(plot) => this.#markGaps(plot, axis, ink), (plot) => this.#markQueues(plot, warn)],
        draw: [(plot) => this.#markEstimates(plot, ink)],
        setCursor: [(plot) => this.#onPoint(plot.cursor.left < 0 ? null : this.#stepAt(plot))],
      },
    };
  }

  #stepAt(plot) {
    const seconds = plot.posToVal(plot.cursor.left, "x");
    return this.#counts.steps.findLast((step) => step.start_s <= seconds);
  }

  #highestEstimate() {
    return Math.max(...this.#counts.steps.map((step) => step.estimate?.high ?? 0));
  }

  /** Each step, with its left edge and its width on the canvas. */
  #placed(plot) {
    const edges = plot.data[0].map((seconds) => Math.round(plot.valToPos(seconds, "x", true)));
    return this.#counts.steps.map((step, at) => [step, edges[at], edges[at + 1] - edges[at]]);
  }

  /** An upright line over the range, crossed at the estimate. */
  #markEstimates(plot, ink) {
    const [ctx, pixel] = [plot.ctx, uPlot.pxRatio];
    ctx.save();
    ctx.fillStyle = `${ink}b0`;
    for (const [{ estimate }, left, width] of this.#placed(plot)) {
      if (!estimate?.high) continue;
      const [low, middle, high] = [estimate.low, estimate.count, estimate.high].map((count) => plot.valToPos(count, "y", true));
      ctx.fillRect(left + 0.43 * width - pixel / 2, high, pixel, low - high);
      ctx.fillRect(left + 0.2 * width, middle - pixel / 2, 0.46 * width, pixel);
    }
    ctx.restore();
  }

  #markQueues(plot, colour) {
    const { ctx, bbox } = plot;
    ctx.save();
    ctx.fillStyle = `${colour}55`;
    for (const [{ queue_share }, left, width] of this.#placed(plot)) {
      if (queue_share) ctx.fillRect(left, bbox.top, width, bbox.height * queue_share);
    }
    ctx.restore();
  }

  /** A gap is hatched to the top, and a step partly observed for the share that is missing. */
  #markGaps(plot, axis, ink) {
    const { ctx, bbox } = plot;
    const { steps } = this.#counts;
    const pixel = uPlot.pxRatio;
    ctx.save();
    ctx.font = axis.font.replace(/[\d.]+/, (size) => size * pixel);
    [ctx.textAlign, ctx.textBaseline] = ["center", "middle"];
    const hatching = ctx.createPattern(hatchTile(axis.stroke, Math.round(9 * pixel)), "repeat");
    let gapFrom = null;
    this.#placed(plot).forEach(([step, left, width], at) => {
      if (step.coverage < ALL_OBSERVED) {
        ctx.fillStyle = hatching;
        ctx.fillRect(left, bbox.top, width, bbox.height * (1 - step.coverage));
      }
      ctx.fillStyle = ink;
      if (step.count === 0) ctx.fillRect(left, bbox.top + bbox.height - 2 * pixel, 0.86 * width, 2 * pixel);
      gapFrom = step.count === null ? (gapFrom ?? left) : null;
      if (gapFrom !== null && steps[at + 1]?.count !== null) {
        const fits = ctx.measureText("not observed").width < left + width - gapFrom - 8 * pixel;
        if (fits) ctx.fillText("not observed", (gapFrom + left + width) / 2, bbox.top + bbox.height / 2);
      }
    });
    ctx.restore();
  }
}

function hatchTile(colour, size) {
  const tile = new OffscreenCanvas(size, size);
  const pen = tile.getContext("2d");
  pen.fillStyle = `${colour}1a`;
  pen.fillRect(0, 0, size, size);
  pen.strokeStyle = `${colour}80`;
  pen.stroke(new Path2D(`M0 ${size}L${size} 0`));
  return tile;
}
