// The tiles that choose the data.

import { $, element } from "./dom.js";
import { clearedCanvas, colourOf, drawMark, INK, signedShade } from "./paint.js";

const TILES = {
  sine: ["Sine"],
  xor: ["XOR"],
  quadrants: ["Quadrants"],
  circle: ["Circle"],
  blobs: ["Blobs"],
  spirals: ["Spirals"],
  plane: ["Plane"],
  hills: ["Hills"],
  drawn_classes: ["Draw classes", "⁘"],
  drawn_curve: ["Draw a curve", "∿"],
  table: ["Your table", "▦"],
};

export function setUpDataTiles(store) {
  for (const [data, [words, sign]] of Object.entries(TILES)) {
    const icon = sign ? element("span", { ariaHidden: true }, sign) : element("canvas");
    const onclick = () => {
      if (data === "table" && !store.state.table) $("file").click();
      else store.change({ data });
    };
    $("tiles").append(element("button", { id: `data-${data}`, onclick }, icon, words));
    if (!sign)
      new ResizeObserver(() => drawPreview(icon, store.state.offered.previews[data])).observe(icon);
  }
  store.subscribe(["settings", "data"], ({ settings, data }) => {
    for (const name of Object.keys(TILES)) $(`data-${name}`).ariaPressed = name === settings.data;
    $("notes").replaceChildren(...data.notes.map((note) => element("li", {}, note)));
  });
}

function drawPreview(canvas, rows) {
  const { context, width } = clearedCanvas(canvas, { opaque: false });
  const classes = rows.every((row) => Number.isInteger(row[2]));
  const radius = width * Math.max(classes ? 0.035 : 0.05, 0.24 / Math.sqrt(rows.length));
  const [across, up] = [0, 1].map((side) => {
    const values = rows.map((row) => row[side]);
    const [low, high] = [Math.min(...values), Math.max(...values)];
    return values.map(
      (value) => 1.6 * radius + ((width - 3.2 * radius) * (value - low)) / (high - low),
    );
  });
  rows.forEach(([, , target], index) => {
    const colour = target === undefined ? INK : colourOf(signedShade(1.5 * target, 0.99));
    drawMark(
      context,
      across[index],
      width - up[index],
      radius,
      classes ? { kind: target } : { colour },
    );
  });
}
