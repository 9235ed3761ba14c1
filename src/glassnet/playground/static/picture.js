// Each racer's curve or surface under the data, and its caption.

import { drawDataAxes } from "./axes.js";
import { $, onResize, say } from "./dom.js";
import { short, solverName, whole } from "./format.js";
import { targetShade, testMark } from "./legend.js";
import {
  BLUE,
  CLASSES,
  clearedCanvas,
  colourOf,
  drawField,
  drawLine,
  drawMark,
  INK,
  planeOf,
  signedShade,
} from "./paint.js";

const WASH = 0.5; // of a class's colour, so that its points stand out against it

export function setUpPictures(store) {
  const pictures = [...$("pictures").children].map((figure) => new Picture(figure));
  const draw = (state) => {
    const { frames, selection, walk, data, cursor } = state;
    document.querySelector("main").classList.toggle("racing", frames.length > 1);
    pictures[1].figure.toggleAttribute("hidden", frames.length < 2);
    frames.forEach((frame, racer) => {
      const walked = walk && racer === selection.racer && data.positions[selection.row];
      pictures[racer].draw(state, frame, walked || (racer ? null : cursor));
    });
  };
  store.subscribe(["frames", "cursor"], draw);
  store.subscribeSlowly(["frames"], (state) => {
    for (const racer of state.frames.keys()) pictures[racer].showCaption(state, racer);
  });
  pictures.forEach((picture, racer) => {
    onResize(picture.over, store, draw);
    picture.caption.onclick = () => store.select({ racer });
    picture.over.addEventListener("click", (event) => {
      if (store.state.walk)
        store.select({ racer, row: picture.nearestRow(store.state.data, event) });
    });
  });
  return pictures;
}

/** Two canvases, one over the other, so that the points and axes are not drawn for every frame. */
class Picture {
  constructor(figure) {
    this.figure = figure;
    this.caption = figure.querySelector("button");
    [this.under, this.over] = figure.querySelectorAll("canvas");
    this.drawnFor = [];
  }

  draw({ data, settings }, frame, ring) {
    const { context, width, height } = clearedCanvas(this.under);
    const facts = [data, settings.show_test, width, height, devicePixelRatio, String(ring)];
    if (facts.some((fact, index) => fact !== this.drawnFor[index]))
      this.axes = drawData(this.over, data, settings.show_test, ring);
    this.drawnFor = facts;

    const { axes } = this;
    const outputs = frame.outputs.map(planeOf);
    context.beginPath();
    context.rect(axes.left, axes.top, axes.width, axes.height);
    context.clip();
    context.imageSmoothingEnabled = !data.axes.some(({ categories }) => categories.length);
    if (data.inputs.length === 2)
      drawField(context, axes, outputs[0].length, shader(data, outputs, settings.sharp));
    else drawCurves(context, axes, data, outputs);
  }

  showCaption({ frames, selection, playing }, racer) {
    this.caption.parentElement.hidden = frames.length < 2;
    if (frames.length < 2) return;
    const { solver, epoch, ending, training_loss, test_loss } = frames[racer];
    const state = ending === "epochs" ? "finished" : ending || (playing ? "training" : "paused");
    const test = test_loss === null ? "" : `\ntest loss ${short(test_loss)}`;
    this.caption.ariaPressed = racer === selection.racer;
    say(this.caption.firstElementChild, solverName(solver));
    say(
      this.caption.lastElementChild,
      `${state} at ${whole(epoch)}\nloss ${short(training_loss)}${test}`,
    );
  }

  /** Where a pointer is, in the data's units. */
  valueAt({ offsetX, offsetY }) {
    return this.axes.valueAt(offsetX, offsetY);
  }

  /** The training point that is nearest to a pointer. */
  nearestRow({ positions, training }, { offsetX, offsetY }) {
    const gaps = positions.slice(0, training).map((position) => {
      const [x, y] = this.axes.place(...position);
      return Math.hypot(x - offsetX, y - offsetY);
    });
    return gaps.indexOf(Math.min(...gaps));
  }
}

function drawData(canvas, data, showTest, ring) {
  const cleared = clearedCanvas(canvas, { opaque: false });
  const { context, em } = cleared;
  const axes = drawDataAxes(cleared, data.axes);
  const crowding = Math.min(0.6, Math.max(0.22, data.points.length ** -0.2));
  const radius =
    0.9 * (axes.width / (30 * em)) ** 0.5 * em * (data.points.length > 4 ? crowding : 0.75);
  data.positions.slice(0, showTest ? undefined : data.training).forEach((position, row) => {
    const mark = {
      ...markFor(data, data.points[row].at(-1)),
      ...(row >= data.training && testMark(data)),
    };
    drawMark(context, ...axes.place(...position), radius, mark);
  });
  if (ring) {
    context.beginPath();
    context.arc(...axes.place(...ring), em, 0, 2 * Math.PI);
    Object.assign(context, { strokeStyle: INK, lineWidth: 2 }).stroke();
  }
  return axes;
}

function markFor({ classes, inputs, range }, target) {
  if (classes.length) return { kind: target };
  return { colour: inputs.length === 1 ? INK : colourOf(targetShade(target, range)) };
}

/** A function from a pixel to its shade. */
function shader({ classes, range, scaling: [center, scale] }, outputs, sharp) {
  const [first] = outputs;
  if (!classes.length) return (pixel) => targetShade(center + scale * first[pixel], range);
  const boost = sharp ? 1e6 : 1;
  if (outputs.length === 1) return (pixel) => signedShade(boost * (2 * first[pixel] - 1), WASH);
  return (pixel) => {
    let best = 0;
    for (let kind = 1; kind < outputs.length; kind++) {
      if (outputs[kind][pixel] > outputs[best][pixel]) best = kind;
    }
    const lead = (outputs[best][pixel] * outputs.length - 1) / (outputs.length - 1);
    return best + WASH * Math.min(1, boost * Math.max(0, lead));
  };
}

function drawCurves(context, axes, { scaling: [center, scale] }, outputs) {
  const [low, high] = axes.across;
  outputs.forEach((plane, kind) => {
    const x = (pixel) => low + ((pixel + 0.5) / plane.length) * (high - low);
    const points = Array.from(plane, (value, pixel) =>
      axes.place(x(pixel), center + scale * value),
    );
    drawLine(context, points, outputs.length > 1 ? CLASSES[kind] : BLUE, 3);
  });
}
