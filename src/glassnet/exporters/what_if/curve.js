// The curve and band of one input, with the others held as they stand.

import { element, onDrag, shape } from "./dom.js";
import { clamp, numberText, roundAxis, shareOf, tidy, valueAt, valuesToDraw } from "./scales.js";
import {
  answerAt,
  classifies,
  inputs,
  isUnfamiliar,
  mixtures,
  moved,
  outputs,
  setValues,
  state,
} from "./state.js";

export const PROBABILITY_AXIS = { low: 0, high: 1, log: false, ticks: [0, 0.5, 1] };

export class Curve {
  constructor(slot) {
    this.slot = slot;
    this.input = inputs[slot];
    this.points = [];
    this.drawing = shape("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" });
    this.ticks = element("div", { class: "ticks" });
    this.mark = element("span", { class: "mark" });
    this.names = element("div", { class: "names", "aria-hidden": true });
    this.box = element(
      "div",
      { class: "curve", "aria-hidden": true },
      this.ticks,
      this.drawing,
      this.mark,
    );
    onDrag(this.box, (share) => setValues(moved(state.values, [[slot, this.valueUnder(share)]])));
  }

  /** All that the points depend on. A curve stays as it is while its own slider moves. */
  key() {
    const inMixture = mixtures.some((mixture) => mixture.inputs.includes(this.slot));
    const depends = (slot) => slot !== this.slot || inMixture || this.input.labels;
    return String([state.keepsTotals, ...state.values.filter((_, slot) => depends(slot))]);
  }

  /** Yields after each point, so that the page can pause the work. */
  *compute(isDraft) {
    const { values } = state;
    const points = [];
    for (const value of valuesToDraw(this.input, isDraft ? 9 : 49, values[this.slot])) {
      const row = moved(values, [[this.slot, value]]);
      const canDraft = isDraft && this.points.length && !this.input.labels;
      points.push({ value, ...(canDraft ? this.draftAt(row, value) : answerAt(row)) });
      yield;
    }
    this.points = points.filter(({ predicted }) => predicted.every(Number.isFinite));
  }

  /** Error bars are most of the work, so a moving curve carries its band along until it rests. */
  draftAt(row, value) {
    const distance = (point) => Math.abs(point.value - value);
    const last = this.points.reduce((best, point) =>
      distance(point) < distance(best) ? point : best,
    );
    const predicted = globalThis.model.predict(row);
    const [low, high] = [last.low, last.high].map((ends) =>
      ends.map((end, k) => end + predicted[k] - last.predicted[k]),
    );
    return { predicted, low, high, unfamiliar: isUnfamiliar(row) };
  }

  valueUnder(share) {
    if (!this.input.labels) return tidy(this.input, valueAt(this.input, share));
    const place = clamp(Math.floor(share * this.points.length), 0, this.points.length - 1);
    return this.points[place]?.value ?? state.values[this.slot];
  }

  across(value) {
    if (!this.input.labels) return 100 * shareOf(this.input, value);
    const place = this.points.findIndex((point) => point.value === value);
    return place < 0 ? Number.NaN : (100 * (place + 0.5)) / this.points.length;
  }

  draw(axis, answer) {
    const down = (value) => clamp(100 - 100 * shareOf(axis, value), -1000, 1000) || 0;
    if (this.drawn?.points !== this.points || this.drawn.axis !== axis) {
      this.drawn = { points: this.points, axis };
      this.drawPoints(axis, down);
    }
    const value = state.values[this.slot];
    const [left, top] = [this.across(value), down(answer.predicted[state.output])];
    this.mark.hidden = value === null || !(left >= 0 && left <= 100);
    this.mark.style.left = `${left}%`;
    this.mark.style.top = `${clamp(top, 0, 100)}%`;
  }

  drawPoints(axis, down) {
    const { points } = this;
    const at = (point, part) => `${this.across(point.value)},${down(point[part][state.output])}`;
    const path = (kind, pieces) => shape("path", { class: kind, d: pieces.join("") });
    const parts = [
      path(
        "grid",
        axis.ticks.map((tick) => `M0,${down(tick)}H100`),
      ),
    ];
    if (this.input.labels) {
      parts.push(
        path(
          "whisker",
          points.map((point) => `M${at(point, "low")}L${at(point, "high")}`),
        ),
      );
      for (const point of points) {
        parts.push(
          path(point.unfamiliar ? "dot strange" : "dot", [`M${at(point, "predicted")}h0`]),
        );
      }
      const labels = points.map((point) => this.input.labels[point.value]);
      this.names.replaceChildren(...labels.map((title) => element("span", { title }, title)));
    } else if (points.length) {
      const outline = [
        ...points.map((point) => at(point, "low")),
        ...points.map((point) => at(point, "high")).reverse(),
      ];
      const step = (point, k) => (k && !point.unfamiliar && !points[k - 1].unfamiliar ? "L" : "M");
      parts.push(
        path("band", ["M", outline.join("L"), "Z"]),
        path("line strange", ["M", points.map((point) => at(point, "predicted")).join("L")]),
        path(
          "line",
          points.map((point, k) => step(point, k) + at(point, "predicted")),
        ),
      );
    }
    this.drawing.replaceChildren(...parts);
    this.ticks.replaceChildren(
      ...axis.ticks.map((tick) =>
        element("span", { style: `top: ${down(tick)}%` }, tickText(axis, tick)),
      ),
    );
  }
}

export function tickText({ low, high }, value) {
  return classifies ? `${Math.round(100 * value)}%` : numberText(value, high - low);
}

/** One axis for every curve, so that their slopes compare. It changes only when it has to. */
export function sharedAxis(curves, answer, axis, mayShrink) {
  const { output } = state;
  if (classifies) return axis?.output === output ? axis : { ...PROBABILITY_AXIS, output };
  const numbers = [answer.low[output], answer.high[output]];
  for (const { points } of curves) numbers.push(...points.map((point) => point.predicted[output]));
  const finite = numbers.filter(Number.isFinite);
  const [low, high] = finite.length ? [Math.min(...finite), Math.max(...finite)] : [0, 1];
  if (axis?.output === output && axis.low <= low && high <= axis.high) {
    if (!mayShrink || shareOf(axis, high) - shareOf(axis, low) > 0.45) return axis;
  }
  return { ...roundAxis(low, high, outputs[output].log), output };
}
