// Where the diagram's neurons, lines and names go, and what lies under a pointer.

import { widthOf, wrapped } from "./paint.js";

const NAME_GAP = 5;
const WALK_MARGIN = 3.2; // in ems, from the middle of an outer column to the edge

export const samePlace = (place, other) =>
  place.layer === other?.layer && place.source === other.source && place.neuron === other.neuron;

/** A point on a line, from 0 at its start to 1 at its end. */
export const between = ({ from, to }, along) =>
  from.map((start, side) => start + along * (to[side] - start));

/**
 * `sizes` counts each column's neurons, the inputs first. An input's layer is −1. In a walk the
 * outer columns move out to the edges, which leaves more room for the numbers on the lines.
 */
export function layOut({ context, width, height, em }, sizes, { labels, classes }, walking) {
  const row = Math.min(height / Math.max(...sizes), 10 * em);
  const halfIn = (column) => Math.floor(Math.min(0.4 * row, 0.22 * column, 3 * em));
  const most = Math.max(1, Math.min(4, Math.floor(row / (1.25 * em))));
  const names = [labels, classes.length > 2 ? classes : []].map((some) =>
    some.map((name) => wrapped(context, name, Math.min(10 * em, 0.22 * width), most)),
  );
  // The names take what is free beside the outer columns, and push them in if they need more.
  const margins = [0, 0];
  let column = width / sizes.length;
  for (let pass = 0; pass < 3; pass++) {
    names.forEach((some, side) => {
      const needed = halfIn(column) + widthOf(context, some.flat()) + NAME_GAP + 2;
      margins[side] = Math.max(needed, walking ? WALK_MARGIN * em : column / 2) - column / 2;
    });
    column = (width - margins[0] - margins[1]) / sizes.length;
  }
  const half = halfIn(column);
  const tiles = sizes.map((size, index) =>
    Array.from({ length: size }, (_, neuron) => ({
      place: { layer: index - 1, source: null, neuron },
      x: Math.round(margins[0] + column * (index + 0.5)),
      y: Math.round(height / 2 + row * (neuron - (size - 1) / 2)),
      half,
    })),
  );
  const edges = tiles.slice(1).flatMap((ends, layer) =>
    tiles[layer].flatMap((start, source) =>
      ends.map((end, neuron) => ({
        place: { layer, source, neuron },
        from: [start.x + half, start.y],
        to: [end.x - half, end.y],
      })),
    ),
  );
  const captions = [tiles[0], tiles.at(-1)].flatMap((ends, side) =>
    names[side].map((lines, index) => ({
      lines,
      x: ends[index].x + (side ? 1 : -1) * (half + NAME_GAP),
      y: ends[index].y,
      align: side ? "left" : "right",
    })),
  );
  return { tiles, edges, captions, margins };
}

/** The neuron or line under a pointer, if there is one. */
export function placeAt({ tiles, edges }, { offsetX: x, offsetY: y }) {
  const tile = tiles
    .flat()
    .find((tile) => Math.max(Math.abs(tile.x - x), Math.abs(tile.y - y)) <= tile.half);
  if (tile) return tile.place;
  const gap = ({ from, to }) => {
    const along = (x - from[0]) / (to[0] - from[0]);
    return along < 0 || along > 1 ? Infinity : Math.abs(from[1] + along * (to[1] - from[1]) - y);
  };
  return edges.filter((edge) => gap(edge) < 9).sort((a, b) => gap(a) - gap(b))[0]?.place;
}
