// The key under the picture: the classes, or the colour scale of a number.

import { $, element } from "./dom.js";
import { within } from "./format.js";
import { clearedCanvas, colourOf, drawMark, INK, LINE, signedShade } from "./paint.js";

/** A numeric target's shade: orange at its least, white midway, and blue at its greatest. */
export const targetShade = (value, [low, high]) =>
  signedShade((2 * value - low - high) / (high - low || 1), 0.9);

const hasColourScale = ({ classes, inputs }) => !classes.length && inputs.length === 2;

/** A test point is hollow or, where its colour is its value, has a dark ring. */
export const testMark = (data) => (hasColourScale(data) ? { ringed: true } : { hollow: true });

export function setUpLegend(store) {
  store.subscribe(["data", "settings"], ({ data, settings }) => {
    const named = data.classes.every((label) => label.length < 4);
    const entries = data.classes.map((label, kind) => [
      named ? `${data.target} = ${label}` : label,
      { kind },
    ]);
    if (data.points.length > data.training && settings.show_test) {
      const colour = hasColourScale(data) ? LINE : INK;
      entries.push(["training", { colour }], ["test", { colour, ...testMark(data) }]);
    }
    $("legend").replaceChildren(...(hasColourScale(data) ? [colourScale(data)] : []));
    for (const [words, mark] of entries) {
      const swatch = element("canvas");
      $("legend").append(element("span", {}, swatch, words));
      const { context, width } = clearedCanvas(swatch);
      drawMark(context, width / 2, width / 2, width / 3, mark);
    }
  });
}

function colourScale({ target, range }) {
  const [low, high] = range;
  const values = [low, (low + high) / 2, high];
  const bar = element("i");
  const colours = values.map((value) => colourOf(targetShade(value, range)));
  bar.style.background = `linear-gradient(to right, ${colours})`;
  const ticks = values.map((value) => element("span", {}, within(value, range)));
  return element(
    "div",
    { id: "colour-scale" },
    element("span", {}, target),
    element("div", {}, bar, ...ticks),
  );
}
