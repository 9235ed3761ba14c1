// Axes: where their ticks go, and the way between a box's pixels and the data's units.

import { short } from "./format.js";
import { drawLines, drawText, INK, LINE, shortened, widthOf, wrapped } from "./paint.js";

const OFFSET_FROM = 1000; // values this many spans away from 0 are labelled by their difference

export class Axes {
  constructor(box, [across, up]) {
    Object.assign(this, box, { across, up });
  }

  place(x, y) {
    const [[left, right], [low, high]] = [this.across, this.up];
    return [
      this.left + (this.width * (x - left)) / (right - left),
      this.top + (this.height * (high - y)) / (high - low),
    ];
  }

  valueAt(x, y) {
    const [[left, right], [low, high]] = [this.across, this.up];
    return [
      left + ((x - this.left) / this.width) * (right - left),
      high - ((y - this.top) / this.height) * (high - low),
    ];
  }

  /** Each axis is a title, and ticks with a value and lines of text. */
  draw(context, em, across, up) {
    const { left, top, width, height } = this;
    Object.assign(context, { strokeStyle: LINE, lineWidth: 1 });
    context.strokeRect(left, top, width, height);
    for (const { value, lines } of up.ticks)
      drawLines(context, em, lines, left - 0.4 * em, this.place(0, value)[1], "right");
    for (const { value, lines } of across.ticks) {
      context.save();
      context.translate(this.place(value, 0)[0], top + height + 0.35 * em);
      if (across.upright) {
        context.rotate(-Math.PI / 2);
        drawLines(context, em, lines, 0, 0, "right");
      } else drawLines(context, em, lines, 0, 0.575 * em * lines.length, "center");
      context.restore();
    }
    const under = top + height + depthOf(context, em, across) + 0.9 * em;
    drawText(
      context,
      shortened(context, across.title, width),
      left + width / 2,
      under,
      "center",
      INK,
    );
    context.save();
    context.rotate(-Math.PI / 2);
    drawText(
      context,
      shortened(context, up.title, height),
      -top - height / 2,
      0.65 * em,
      "center",
      INK,
    );
    context.restore();
  }
}

/** Draw the axes that the server describes, as large as their labels allow. */
export function drawDataAxes({ context, width, height, em }, [acrossAxis, upAxis]) {
  const up = labelled(context, em, upAxis, height - 3.4 * em, 0.25 * width);
  const left = Math.round(2 * em + widthOf(context, linesOf(up)));
  const box = { left, top: Math.round(0.6 * em), width: Math.round(width - left - 0.9 * em) };
  const across = labelled(context, em, acrossAxis, box.width);
  const room = height - depthOf(context, em, across) - 2.2 * em;
  box.height = Math.round(Math.max(em, Math.min(room, 1.15 * box.width)));
  const axes = new Axes(box, [acrossAxis.span, upAxis.span]);
  axes.draw(context, em, across, up);
  return axes;
}

const linesOf = ({ ticks }) => ticks.flatMap(({ lines }) => lines);

/** The height of the labels under a horizontal axis. */
function depthOf(context, em, axis) {
  if (axis.upright) return 0.35 * em + widthOf(context, linesOf(axis));
  return 1.2 * em * Math.max(1, ...axis.ticks.map(({ lines }) => lines.length));
}

/** An axis's title and ticks. A vertical one has `sideRoom` for its labels. */
function labelled(context, em, axis, length, sideRoom) {
  if (axis.categories.length) return categoryTicks(context, em, axis, length, sideRoom);
  for (let most = Math.floor(length / ((sideRoom ? 2.8 : 3.4) * em)); ; most--) {
    const marks = numberTicks(axis, most);
    const needed = (widthOf(context, linesOf(marks)) + em) * marks.ticks.length;
    if (sideRoom || needed <= length || most <= 2) return marks;
  }
}

function categoryTicks(context, em, { title, categories }, length, sideRoom) {
  const band = length / categories.length;
  const words = categories.flatMap((name) => name.split(" "));
  const upright = !sideRoom && band < 5 * em && widthOf(context, words) > band - 0.4 * em;
  const room = sideRoom ?? (upright ? 6 * em : band - 0.4 * em);
  const most = sideRoom || upright ? Math.max(1, Math.min(3, Math.floor(band / (1.5 * em)))) : 2;
  const ticks = categories.map((name, value) => ({
    value,
    lines: wrapped(context, name, room, most),
  }));
  return { title, ticks, upright };
}

function numberTicks({ title, span: [low, high], whole, ticks: given }, most) {
  const rough = (high - low) / Math.max(3, most);
  const power = 10 ** Math.floor(Math.log10(rough));
  const round = power * [1, 2, 5, 10].find((times) => times * power >= rough);
  const step = whole ? Math.max(1, round) : round;
  const first = Math.ceil(low / step);
  const count = Math.min(50, Math.floor(high / step) - first + 1);
  const far = Math.abs(low) > OFFSET_FROM * (high - low) && Math.abs(low) >= 1e4;
  const offset = far ? first * step : 0;
  const values = given ?? Array.from({ length: count }, (_, k) => (first + k) * step);
  const text = (value, k) =>
    far ? short(k * step, 6) : short(value, Math.abs(value) < 1e7 ? 12 : 6);
  return {
    title: far ? `${title} ${offset > 0 ? "−" : "+"} ${short(Math.abs(offset), 15)}` : title,
    ticks: values.map((value, k) => ({ value, lines: [text(value, k)] })),
  };
}
