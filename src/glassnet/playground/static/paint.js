// What every canvas shares: colours, lines, marks, text, and the planes that the server sends.

import { bytesOf } from "./connection.js";

// Okabe and Ito's palette, whose colours stay apart in the common kinds of colour blindness.
export const [ORANGE, BLUE, RED] = ["#e69f00", "#0072b2", "#d55e00"];
export const CLASSES = [ORANGE, BLUE, "#009e73", "#cc79a7", RED, "#56b4e9", "#333333", "#c9bd1c"];
export const [INK, SOFT, LINE] = ["#1f2933", "#56626e", "#d5dbe1"];
const RGB = CLASSES.map((colour) => [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16)));

/** Clear a canvas, and return a context that counts in the page's pixels. Opaque is faster. */
export function clearedCanvas(canvas, { opaque = true } = {}) {
  const { clientWidth: width, clientHeight: height } = canvas;
  const [across, down] = [width, height].map((size) => Math.round(size * devicePixelRatio));
  if (canvas.width !== across || canvas.height !== down)
    Object.assign(canvas, { width: across, height: down });
  const context = canvas.getContext("2d", { alpha: !opaque });
  const em = 0.88 * Number.parseFloat(getComputedStyle(document.documentElement).fontSize);
  context.reset();
  context.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(context, {
    font: `${em}px system-ui, sans-serif`,
    textBaseline: "middle",
    lineJoin: "bevel",
    fillStyle: "white",
  });
  if (opaque) context.fillRect(0, 0, width + 1, height + 1);
  return { context, width, height, em };
}

export const planeOf = (base64) => new Float32Array(bytesOf(base64).buffer);

// Every strength of each class's colour as one pixel's four bytes, since a frame has 20,000 or more.
const STRENGTHS = 256;
const PALETTE = new Uint32Array(
  Uint8Array.from(
    Array.from({ length: CLASSES.length * STRENGTHS }, (_, step) => [
      ...rgbOf(step / STRENGTHS),
      255,
    ]).flat(),
  ).buffer,
);
const scratch = new Map();

/** `shade(pixel)` gives a class's number plus a strength below 1. Row 0 is at the bottom. */
export function drawField(context, { left, top, width, height }, pixels, shade) {
  const side = Math.sqrt(pixels);
  if (!scratch.has(side)) {
    const tile = new OffscreenCanvas(side, side).getContext("2d", { willReadFrequently: true });
    scratch.set(side, [tile, tile.createImageData(side, side)]);
  }
  const [tile, image] = scratch.get(side);
  const colours = new Uint32Array(image.data.buffer);
  for (let row = 0; row < side; row++) {
    const start = (side - 1 - row) * side;
    for (let column = 0; column < side; column++)
      colours[start + column] = PALETTE[Math.floor(STRENGTHS * shade(row * side + column)) || 0];
  }
  tile.putImageData(image, 0, 0);
  context.drawImage(tile.canvas, left, top, width, height);
}

/** Blue above 0 and orange below, at full `strength` from ±1 on. */
export const signedShade = (value, strength) =>
  (value > 0) + strength * Math.min(1, Math.abs(value));

function rgbOf(shade) {
  return RGB[Math.floor(shade)].map((part) => Math.round(255 + (shade % 1) * (part - 255)));
}

/** A shade as a CSS colour. */
export const colourOf = (shade) => `rgb(${rgbOf(shade)})`;

export function drawLine(context, points, colour, width, dashes = []) {
  context.beginPath();
  for (const [x, y] of points) context.lineTo(x, y);
  Object.assign(context, { strokeStyle: colour, lineWidth: width });
  context.setLineDash(dashes);
  context.stroke();
  context.setLineDash([]);
}

// Corners, and the angle of the first: each class has its own shape as well as its own colour.
const SHAPES = [
  [4, 0.25],
  [12, 0],
  [3, -0.5],
  [4, 0],
  [3, 0.5],
  [5, -0.5],
  [3, 0],
  [3, 1],
];

export function drawMark(
  context,
  x,
  y,
  radius,
  { kind = 1, colour = CLASSES[kind], hollow = false, ringed = false },
) {
  const [corners, turn] = SHAPES[kind];
  const reach = radius * (1 + 3.5 / corners ** 2);
  context.beginPath();
  for (let corner = 0; corner < corners; corner++) {
    const angle = Math.PI * (turn + (2 * corner) / corners);
    context.lineTo(x + reach * Math.cos(angle), y + reach * Math.sin(angle));
  }
  context.closePath();
  context.fillStyle = hollow ? "white" : colour;
  context.strokeStyle = ringed ? INK : hollow ? colour : "#1f2933a0";
  context.lineWidth = ringed ? 1.8 : hollow ? 1.2 : 0.6;
  context.fill();
  if (hollow || radius > 2) context.stroke();
}

export function drawText(context, words, x, y, align = "center", colour = SOFT) {
  Object.assign(context, { textAlign: align, fillStyle: colour });
  context.fillText(words, x, y);
}

export const widthOf = (context, texts) =>
  Math.max(0, ...texts.map((text) => context.measureText(text).width));

/** Text cut to a width. The middle goes, since names often differ only at one end. */
export function shortened(context, text, room) {
  if (widthOf(context, [text]) <= room) return text;
  const letters = [...text];
  const cut = (kept) =>
    `${letters.slice(0, Math.ceil(kept / 2)).join("")}…${letters.slice(letters.length - Math.floor(kept / 2)).join("")}`;
  let kept = Math.min(letters.length - 1, Math.ceil(room / 3));
  while (kept > 1 && widthOf(context, [cut(kept)]) > room) kept--;
  return cut(kept);
}

/** Text broken between words into at most `most` lines of this width. */
export function wrapped(context, text, room, most) {
  const lines = [];
  for (const word of text.split(" ")) {
    const joined = `${lines.at(-1)} ${word}`;
    const stays = lines.length >= most || (lines.length && widthOf(context, [joined]) <= room);
    if (stays) lines[lines.length - 1] = joined;
    else lines.push(word);
  }
  return lines.map((line) => shortened(context, line, room));
}

/** Lines of text, centred on y. */
export function drawLines(context, em, lines, x, y, align, colour) {
  lines.forEach((line, index) => {
    drawText(context, line, x, y + 1.15 * em * (index - (lines.length - 1) / 2), align, colour);
  });
}
