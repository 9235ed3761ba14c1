// The prediction over two numeric inputs, as colours.

import { rangeEnds } from "./controls.js";
import { PROBABILITY_AXIS, tickText } from "./curve.js";
import { byId, element, onDrag, option } from "./dom.js";
import { clamp, roundAxis, shareOf, tidy, valueAt } from "./scales.js";
import {
  change,
  classifies,
  inputs,
  isUnfamiliar,
  moved,
  numericSlots,
  onChange,
  outputName,
  outputs,
  setValues,
  state,
} from "./state.js";

// Viridis, which keeps its order in grey and for the colour blind.
const COLOURS = [
  [68, 1, 84],
  [59, 82, 139],
  [33, 145, 140],
  [94, 201, 98],
  [253, 231, 37],
];
const [GREY, HATCH] = [
  [226, 226, 226],
  [190, 190, 190],
];
const PIXELS = 180;
const BANDS = 24;
const PALETTE = Array.from({ length: BANDS }, (_, band) => colour(band / (BANDS - 1)));
const ARROWS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowDown: [1, -1], ArrowUp: [1, 1] };

/** It depends on the output alone, so that a colour means the same wherever the inputs go. */
function colourScale(output) {
  const { range, log } = outputs[output];
  return classifies ? PROBABILITY_AXIS : roundAxis(...range, log);
}

export class PairMap {
  constructor() {
    this.box = byId("map-area");
    this.grid = null;
    for (const [side, name] of ["across", "up"].entries()) {
      const list = byId(name);
      list.append(...numericSlots.map((slot) => option(slot, inputs[slot].name)));
      list.addEventListener("input", () => {
        const [slot, pair] = [Number(list.value), [...state.pair]];
        if (pair[1 - side] === slot) pair.reverse();
        pair[side] = slot;
        change({ pair });
      });
      onChange(() => {
        const input = inputs[state.pair[side]];
        const ends = rangeEnds(input);
        ends.firstChild.after(element("b", {}, input.name));
        byId(`map-${name}`).replaceChildren(ends);
        list.value = state.pair[side];
      });
    }
    onDrag(this.box, (...shares) =>
      this.moveTo(state.pair.map((slot, k) => [slot, valueAt(inputs[slot], shares[k])])),
    );
    this.box.addEventListener("keydown", (event) => this.nudge(event));
  }

  moveTo(moves) {
    const tidied = moves.map(([slot, value]) => [slot, tidy(inputs[slot], value)]);
    setValues(moved(state.values, tidied));
  }

  nudge(event) {
    if (!(event.key in ARROWS)) return;
    event.preventDefault();
    const [side, sign] = ARROWS[event.key];
    const input = inputs[state.pair[side]];
    const value = state.values[state.pair[side]] ?? input.low;
    const step = Math.abs(valueAt(input, shareOf(input, value) + sign / 40) - value) || 0;
    this.moveTo([[state.pair[side], value + sign * Math.max(step, Number(input.whole))]]);
  }

  key() {
    const others = state.values.filter((_, slot) => !state.pair.includes(slot));
    return String([state.keepsTotals, state.output, ...state.pair, ...others]);
  }

  /** Yields after each point, so that the page can pause the work. */
  *compute(isDraft) {
    const size = isDraft ? 7 : 36;
    const { values, output, pair } = state;
    const grid = { size, output, predicted: [], unfamiliar: [] };
    for (let place = 0; place < size * size; place++) {
      const steps = [place % size, size - 1 - Math.floor(place / size)];
      const point = moved(
        values,
        pair.map((slot, k) => [slot, valueAt(inputs[slot], steps[k] / (size - 1))]),
      );
      grid.predicted.push(globalThis.model.predict(point)[output]);
      grid.unfamiliar.push(Number(isUnfamiliar(point)));
      yield;
    }
    this.grid = grid;
  }

  draw() {
    const [across, up] = state.pair.map((slot) =>
      shareOf(inputs[slot], state.values[slot] ?? Number.NaN),
    );
    const mark = byId("map-mark");
    mark.hidden = !(across >= 0 && across <= 1 && up >= 0 && up <= 1);
    mark.style.left = `${100 * across}%`;
    mark.style.top = `${100 - 100 * up}%`;
    if (this.grid !== this.drawn && this.grid) paint(this.box.querySelector("canvas"), this.grid);
    this.drawn = this.grid;
  }
}

function paint(canvas, { size, output, predicted, unfamiliar }) {
  const scale = colourScale(output);
  const shares = predicted.map((value) => shareOf(scale, value));
  const image = new ImageData(PIXELS, PIXELS);
  const stride = (size - 1) / PIXELS;
  for (let y = 0; y < PIXELS; y++) {
    for (let x = 0; x < PIXELS; x++) {
      const share = interpolated(shares, size, x * stride, y * stride);
      const isGrey = interpolated(unfamiliar, size, x * stride, y * stride) > 0.5;
      const band = clamp(Math.floor(share * BANDS) || 0, 0, BANDS - 1);
      const start = 4 * (y * PIXELS + x);
      image.data.set(isGrey ? ((x + y) % 6 ? GREY : HATCH) : PALETTE[band], start);
      image.data[start + 3] = 255;
    }
  }
  canvas.width = canvas.height = PIXELS;
  canvas.getContext("2d").putImageData(image, 0, 0);
  const bands = PALETTE.map((parts) => element("i", { style: `background: rgb(${parts})` }));
  const ticks = scale.ticks.map((tick) => {
    const beyond = classifies ? "" : { [scale.low]: "≤", [scale.high]: "≥" }[tick];
    const style = `left: ${100 * shareOf(scale, tick)}%`;
    return element("span", { style }, beyond ?? "", tickText(scale, tick));
  });
  byId("map-key").replaceChildren(
    element("b", {}, outputName(outputs[output])),
    element("div", { class: "ramp" }, ...bands),
    element("div", { class: "scale" }, ...ticks),
  );
}

function interpolated(grid, size, x, y) {
  const [corner, right, below] = [Math.floor(y) * size + Math.floor(x), x % 1, y % 1];
  const upper = grid[corner] * (1 - right) + grid[corner + 1] * right;
  const lower = grid[corner + size] * (1 - right) + grid[corner + size + 1] * right;
  return upper * (1 - below) + lower * below;
}

function colour(share) {
  const place = share * (COLOURS.length - 1);
  const first = Math.min(Math.floor(place), COLOURS.length - 2);
  return COLOURS[first].map((part, k) => part + (COLOURS[first + 1][k] - part) * (place - first));
}
