// The loss curves, on logarithmic axes. Across is log(1 + epoch), so that epoch 0 has a place.

import { Axes } from "./axes.js";
import { $, onResize } from "./dom.js";
import { short } from "./format.js";
import { BLUE, clearedCanvas, drawLine, LINE, RED } from "./paint.js";

const SMALLEST = 1e-16;
const across = (epoch) => Math.log10(1 + epoch);

export function setUpChart(store) {
  store.subscribeSlowly(["frames"], draw);
  onResize($("chart"), store, draw);
}

function draw({ frames, curves }) {
  const { context, width, height, em } = clearedCanvas($("chart"));
  const lines = frames.flatMap(({ epoch, training_loss, test_loss }, racer) =>
    [1, 2].map((part) => ({
      colour: [BLUE, RED][racer],
      dashes: part === 2 ? [2, 3] : [],
      points: [...curves[racer], [epoch, training_loss, test_loss]]
        .filter((point) => point[part] !== null)
        .map((point) => [across(point[0]), Math.log10(Math.max(point[part], SMALLEST))]),
    })),
  );
  const points = lines.flatMap((line) => line.points);
  const heights = points.length ? points.map(([, y]) => y) : [0];
  const top = Math.ceil(Math.max(...heights));
  const spans = [
    [0, Math.max(across(100), ...points.map(([x]) => x))],
    [Math.min(top - 1, Math.floor(Math.min(...heights))), top],
  ];
  const box = { left: 4.3 * em, top: 0.6 * em, width: width - 6 * em, height: height - 3.4 * em };
  const axes = new Axes(box, spans);
  const epochTicks = decades(spans[0], box.width / (4 * em))
    .map((power) => power && 10 ** power)
    .map((epoch) => ({ value: across(epoch), lines: [short(epoch)] }));
  const lossTicks = decades(spans[1], box.height / (1.4 * em)).map((value) => ({
    value,
    lines: [value > 5 ? `1e+${value}` : short(10 ** value)],
  }));
  for (const { value } of lossTicks) {
    const ends = spans[0].map((x) => axes.place(x, value));
    drawLine(context, ends, LINE, 0.5);
  }
  axes.draw(context, em, { title: "epochs", ticks: epochTicks }, { title: "", ticks: lossTicks });
  for (const { points, colour, dashes } of lines) {
    const placed = points.map((point) => axes.place(...point));
    drawLine(context, placed, colour, 2, dashes);
  }
}

/** Whole powers of ten in a range of logarithms. */
function decades([low, high], most) {
  const step = Math.max(1, Math.ceil((high - low) / Math.max(1, most)));
  return Array.from({ length: Math.floor((high - low) / step) + 1 }, (_, k) => low + k * step);
}
