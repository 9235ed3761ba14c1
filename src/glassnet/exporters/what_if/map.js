// The prediction over two numeric inputs, as colours.

import { rangeEnds } from "./controls.js";
import { tickText } from "./curve.js";
import { byId, element, onDrag, option } from "./dom.js";
import { clamp, shareOf, tidy, valueAt } from "./scales.js";
import { change, inputs, moved, outputName, outputs, state } from "./state.js";

// Viridis, which keeps its order in grey and for the colour blind.
const COLOURS = [
  [68, 1, 84],
  [59, 82, 139],
  [33, 145, 140],
  [94, 201, 98],
  [253, 231, 37],
];
const PIXELS = 180;
const BANDS = 16;
const ARROWS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowDown: [1, -1], ArrowUp: [1, 1] };

export class PairMap {
  /** `slots` are the inputs that may be chosen, the first two being shown at first. */
  constructor(slots) {
    this.box = byId("map-area");
    this.grid = null;
    this.lists = [byId("across"), byId("up")];
    this.pair = slots.slice(0, 2);
    for (const [side, list] of this.lists.entries()) {
      list.append(
        ...[...slots].sort((a, b) => a - b).map((slot) => option(slot, inputs[slot].name)),
      );
      list.addEventListener("input", () => this.choose(side, Number(list.value)));
    }
    onDrag(this.box, (...shares) =>
      this.moveTo(this.pair.map((slot, k) => [slot, valueAt(inputs[slot], shares[k])])),
    );
    this.box.addEventListener("keydown", (event) => this.nudge(event));
    this.label();
  }

  choose(side, slot) {
    if (this.pair.includes(slot) && this.pair[side] !== slot) this.pair.reverse();
    this.pair[side] = slot;
    this.label();
    change({});
  }

  label() {
    for (const [side, id] of ["map-across", "map-up"].entries()) {
      const ends = rangeEnds(inputs[this.pair[side]]);
      ends.firstChild.after(element("b", {}, inputs[this.pair[side]].name));
      byId(id).replaceChildren(ends);
      this.lists[side].value = this.pair[side];
    }
  }

  moveTo(moves) {
    change({
      values: moved(
        state.values,
        moves.map(([slot, value]) => [slot, tidy(inputs[slot], value)]),
      ),
    });
  }

  nudge(event) {
    if (!(event.key in ARROWS)) return;
    event.preventDefault();
    const [side, sign] = ARROWS[event.key];
    const input = inputs[this.pair[side]];
    const value = state.values[this.pair[side]] ?? input.low;
    const step = Math.abs(valueAt(input, shareOf(input, value) + sign / 40) - value) || 0;
    this.moveTo([[this.pair[side], value + sign * Math.max(step, Number(input.whole))]]);
  }

  key() {
    const others = state.values.filter((_, slot) => !this.pair.includes(slot));
    return String([state.keepsTotals, state.output, ...this.pair, ...others]);
  }

  /** Yields after each point, so that the page can pause the work. */
  *compute(isDraft) {
    const size = isDraft ? 7 : 36;
    const [{ values, output }, pair] = [state, [...this.pair]];
    const grid = { size, output, predicted: [], unfamiliar: [] };
    for (let place = 0; place < size * size; place++) {
      const steps = [place % size, size - 1 - Math.floor(place / size)];
      const point = moved(
        values,
        pair.map((slot, k) => [slot, valueAt(inputs[slot], steps[k] / (size - 1))]),
      );
      grid.predicted.push(globalThis.model.predict(point)[output]);
      grid.unfamiliar.push(Number(globalThis.model.unfamiliar(point)));
      yield;
    }
    this.grid = grid;
  }

  draw() {
    const [across, up] = this.pair.map((slot) =>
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

/** The colours span the familiar part, since the model may give anything at all elsewhere. */
function paint(canvas, { size, output, predicted, unfamiliar }) {
  const familiar = predicted.filter((_, k) => !unfamiliar[k]);
  const spanned = familiar.length > size ? familiar : predicted;
  const [low, high] = [Math.min(...spanned), Math.max(...spanned)];
  const axis = { low, high, log: outputs[output].log && low > 0 };
  const shares = predicted.map((value) => shareOf(axis, value));
  const palette = Array.from({ length: BANDS }, (_, band) => colour(band / (BANDS - 1)));
  const image = new ImageData(PIXELS, PIXELS);
  const stride = (size - 1) / PIXELS;
  for (let y = 0; y < PIXELS; y++) {
    for (let x = 0; x < PIXELS; x++) {
      const share = interpolated(shares, size, x * stride, y * stride);
      const parts = palette[clamp(Math.floor(share * BANDS) || 0, 0, BANDS - 1)];
      const strange = interpolated(unfamiliar, size, x * stride, y * stride) > 0.5;
      const start = 4 * (y * PIXELS + x);
      image.data.set(parts, start);
      image.data[start + 3] = strange ? ((x + y) % 5 ? 130 : 30) : 255;
    }
  }
  canvas.width = canvas.height = PIXELS;
  canvas.getContext("2d").putImageData(image, 0, 0);
  const ramp = `background: linear-gradient(to right, ${COLOURS.map((parts) => `rgb(${parts})`)})`;
  const [least, most] = [low, high].map((end) => element("span", {}, tickText(axis, end)));
  byId("map-key").replaceChildren(
    element("div", { class: "ramp", style: ramp }),
    element("div", { class: "ends" }, least, element("b", {}, outputName(outputs[output])), most),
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
