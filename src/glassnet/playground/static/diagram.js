// The network: a picture in each neuron, lines as thick as their weights, and a walk's numbers.

import { $, onResize, say } from "./dom.js";
import { short, solverName } from "./format.js";
import { between, layOut, placeAt, samePlace } from "./layout.js";
import {
  BLUE,
  clearedCanvas,
  drawField,
  drawLine,
  drawLines,
  drawText,
  INK,
  LINE,
  ORANGE,
  planeOf,
  SOFT,
  signedShade,
} from "./paint.js";

const MOST_LABELS = 10; // a layer with more lines has numbers only on those into one neuron
const ALONG = [0.32, 0.68, 0.25, 0.75, 0.38, 0.62, 0.2, 0.8]; // where on their lines labels may sit
const TAG_HEIGHT = 1.3; // in ems

export function setUpDiagram(store) {
  const canvas = $("diagram");
  let [layout, laidOutFor, hovered] = [null, [], undefined];
  const draw = (state) => {
    const sizes = state.frames[0].neurons.map((layer) => layer.length);
    const cleared = clearedCanvas(canvas);
    const walking = Boolean(state.walk);
    const facts = [state.data, String(sizes), cleared.width, cleared.height, walking];
    if (facts.some((fact, index) => fact !== laidOutFor[index])) {
      [layout, laidOutFor] = [layOut(cleared, sizes, state.data, walking), facts];
      $("layers").style.padding = `0 ${layout.margins[1]}px 0 ${layout.margins[0]}px`;
    }
    drawNetwork(cleared, layout, state, hovered);
  };
  store.subscribe(["settings", "data"], ({ frames: [{ neurons }] }) => {
    $("network").style.setProperty("--columns", neurons.length);
    $("network").style.setProperty("--rows", Math.max(...neurons.map((layer) => layer.length)));
  });
  store.subscribe(["frames"], (state) => {
    const { frames, selection } = state;
    say(
      $("network-title"),
      frames.length > 1 ? `Network of ${solverName(frames[selection.racer].solver)}` : "Network",
    );
    draw(state);
  });
  // The diagram widens for long numbers and, if it then has to scroll, follows the walk.
  store.subscribe(["walk"], ({ walk }) => {
    if (!walk?.lines) return;
    const longest = (labels) => Math.max(0, ...labels.flat(2).map((label) => label?.length ?? 0));
    $("network").style.setProperty("--letters", longest(walk.lines) + longest(walk.neurons));
    draw(store.state);
    const lit = layout.edges.find(({ place }) => walk.lines[place.layer]);
    const middle = lit ? between(lit, 0.5)[0] : walk.kind === "loss" ? canvas.clientWidth : 0;
    const scroller = $("diagram-scroller");
    if (!walk.lines.every(Boolean)) scroller.scrollLeft = middle - scroller.clientWidth / 2;
  });
  onResize(canvas, store, draw);
  canvas.onpointermove = canvas.onpointerleave = (event) => {
    if (!layout) return;
    hovered = event.type === "pointermove" ? placeAt(layout, event) : undefined;
    canvas.style.cursor = hovered?.layer >= 0 ? "pointer" : "";
    draw(store.state);
  };
  canvas.onclick = (event) => {
    const weight = layout && placeAt(layout, event);
    if (weight?.layer >= 0) store.select({ weight });
  };
}

function drawNetwork({ context, width, height, em }, layout, state, hovered) {
  const { data, settings, selection, frames } = state;
  const [frame, chosen] = [frames[selection.racer], selection.weight];
  const walk = state.walk?.lines ? state.walk : null;
  const weightAt = ({ layer, source, neuron }) => frame.weights[layer][source][neuron];

  for (const { place, from, to } of layout.edges) {
    const weight = weightAt(place);
    const thickness = 0.6 + 0.42 * em * Math.tanh(Math.abs(weight) / 4);
    context.globalAlpha = 1;
    if (samePlace(place, chosen) || samePlace(place, hovered)) {
      drawLine(context, [from, to], INK, thickness + 5);
      drawLine(context, [from, to], "white", thickness + 3);
    } else {
      const dimmed = walk && !walk.lines[place.layer];
      context.globalAlpha = dimmed ? 0.15 : 0.4 + 0.5 * Math.tanh(Math.abs(weight));
    }
    // A weight of exactly 0, as the L1 penalty leaves them, is a gap in the network.
    if (weight === 0) drawLine(context, [from, to], SOFT, 0.6, [2, 6]);
    else drawLine(context, [from, to], weight < 0 ? ORANGE : BLUE, thickness);
  }
  context.globalAlpha = 1;

  const drawNeuron = (tile) => {
    const { layer, neuron } = tile.place;
    const output = layer === frame.weights.length - 1;
    const bounded = output
      ? data.classes.length > 0
      : layer >= 0 && settings.activation === "logistic";
    const look = { flat: data.inputs.length === 1, bounded, marked: samePlace(tile.place, chosen) };
    drawTile(context, tile, planeOf(frame.neurons[layer + 1][neuron]), look);
  };
  const tiles = layout.tiles.flat();
  tiles.forEach(drawNeuron);
  const lift = walk ? 0.7 * em : 0; // clear of the numbers
  for (const { lines, x, y, align } of layout.captions)
    drawLines(context, em, lines, x, y - lift, align, INK);
  if (walk) return drawWalk({ context, width, em }, layout, walk, [hovered, chosen]);

  const [edge, tile] = [layout.edges, tiles].map((all) =>
    all.find(({ place }) => samePlace(place, hovered)),
  );
  if (edge) drawTag(context, em, short(weightAt(edge.place), 4), ...between(edge, 0.5), INK);
  if (tile) {
    const half = Math.floor(Math.min(5 * em, height / 2));
    const inside = (centre, room) => Math.min(Math.max(centre, half), room - half);
    drawNeuron({ ...tile, x: inside(tile.x, width), y: inside(tile.y, height), half: half - 1 });
  }
}

/** `pointedAt` are the places whose neuron gets the labels in a crowded layer, best first. */
function drawWalk({ context, width, em }, { tiles, edges }, walk, pointedAt) {
  const tagAt = (words, [x, y]) => ({ words, x, y, width: tagWidth(context, em, words) });
  const neuronTags = tiles.flat().flatMap(({ place, x, y, half }) => {
    const words = walk.neurons[place.layer + 1][place.neuron];
    const reach = tagWidth(context, em, words) / 2;
    const inside = Math.min(Math.max(x, reach), width - reach);
    return words ? [tagAt(words, [inside, y + Math.max(0, half - 0.8 * em)])] : [];
  });
  const apart = (tag, other) =>
    Math.abs(tag.x - other.x) >= (tag.width + other.width) / 2 ||
    Math.abs(tag.y - other.y) >= TAG_HEIGHT * em;
  const fits = (tag, index, tags) =>
    [...neuronTags, ...tags.slice(0, index)].every((other) => apart(tag, other));

  walk.lines.forEach((labels, layer) => {
    if (!labels) return;
    const tagsOn = (lines, along) =>
      lines.map((edge) =>
        tagAt(labels[edge.place.source][edge.place.neuron], between(edge, along)),
      );
    const lines = edges.filter(({ place }) => place.layer === layer);
    const focus = pointedAt.find((place) => place?.layer === layer)?.neuron ?? 0;
    const intoOne = lines.filter(({ place }) => place.neuron === focus);
    const fan = labels.length === 1 || labels[0].length === 1;
    const places = fan ? [0.5, ...ALONG] : ALONG; // other lines cross in the middle
    const layouts = (fan || lines.length <= MOST_LABELS ? [lines, intoOne] : [intoOne]).flatMap(
      (labelled) => places.map((along) => tagsOn(labelled, along)),
    );
    const tags = layouts.find((tags) => tags.every(fits)) ?? layouts.at(-1).filter(fits);
    for (const { words, x, y } of tags) drawTag(context, em, words, x, y, INK);
  });
  for (const { words, x, y } of neuronTags) drawTag(context, em, words, x, y, "white", INK);
}

function drawTile(context, { x, y, half }, plane, { flat, bounded, marked }) {
  const box = { left: x - half, top: y - half, width: 2 * half, height: 2 * half };
  const largest = plane.reduce((most, value) => Math.max(most, Math.abs(value)), 1);
  const level = (pixel) => (bounded ? 2 * plane[pixel] - 1 : plane[pixel] / largest);
  const border = marked ? 3 : 1;
  context.fillStyle = marked ? INK : SOFT;
  context.fillRect(
    box.left - border,
    box.top - border,
    box.width + 2 * border,
    box.height + 2 * border,
  );
  if (flat) {
    context.fillStyle = "white";
    context.fillRect(box.left, box.top, box.width, box.height);
    const zero = bounded ? y + 0.8 * half : y;
    const across = (pixel) => box.left + (box.width * pixel) / (plane.length - 1);
    drawLine(
      context,
      [
        [x - half, zero],
        [x + half, zero],
      ],
      LINE,
      1,
    );
    drawLine(
      context,
      Array.from(plane, (_, pixel) => [across(pixel), y - 0.8 * half * level(pixel)]),
      BLUE,
      2,
    );
  } else {
    drawField(context, box, plane.length, (pixel) => signedShade(level(pixel), 0.85));
  }
}

const tagWidth = (context, em, words) => context.measureText(words).width + 0.6 * em;

function drawTag(context, em, words, x, y, ink, paper = "white") {
  const width = tagWidth(context, em, words);
  context.beginPath();
  context.roundRect(x - width / 2, y - (TAG_HEIGHT * em) / 2, width, TAG_HEIGHT * em, 4);
  Object.assign(context, { fillStyle: paper, strokeStyle: LINE, lineWidth: 1 });
  context.fill();
  context.stroke();
  drawText(context, words, x, y + 0.5, "center", ink);
}
