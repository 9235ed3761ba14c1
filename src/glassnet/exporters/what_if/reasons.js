// Why the case on screen differs from another: each input's Shapley value, as a waterfall.

import { byId, element, option } from "./dom.js";
import { inputText, numberText, percentText } from "./scales.js";
import {
  change,
  classifies,
  INITIAL,
  inputs,
  nearestTurn,
  outputName,
  outputs,
  state,
} from "./state.js";

// If every coalition of the inputs that differ would take more, orders of them are sampled.
const PREDICTIONS = 4096;
const DRAFT_PREDICTIONS = 16;
const MOST_STEPS = 10;

const comparedCase = () => state.cases[state.compared] ?? { name: "", values: INITIAL.values };

export class Reasons {
  box = byId("reasons");
  shownNames = null;

  constructor() {
    byId("compared").addEventListener("input", ({ target }) =>
      change({ compared: Number(target.value) }),
    );
  }

  key() {
    return JSON.stringify([state.output, state.values, comparedCase()]);
  }

  /** Yields after each prediction, so that the page can pause the work. */
  *compute(isDraft) {
    const [{ values, output }, other] = [state, comparedCase()];
    const slots = [...inputs.keys()].filter((slot) => values[slot] !== other.values[slot]);
    const end = globalThis.model.predict(values)[output];
    const predict = (changed) => {
      const row = other.values.map((old, slot) => (changed.includes(slot) ? values[slot] : old));
      return nearestTurn(globalThis.model.predict(row)[output], end, outputs[output].period);
    };
    const budget = isDraft ? DRAFT_PREDICTIONS : PREDICTIONS;
    const sizes = yield* 2 ** slots.length <= budget
      ? everyCoalition(slots, predict)
      : someOrders(slots, predict, Math.ceil(budget / (2 * slots.length)));
    const steps = slots.map((slot, k) => {
      const [from, to] = [other.values, values].map((row) => inputText(inputs[slot], row[slot]));
      return { name: `${inputs[slot].name}: ${from} → ${to}`, size: sizes[k] };
    });
    byId("reasons-title").textContent =
      `What changed ${classifies ? "the " : ""}${outputName(outputs[output])}`;
    byId("steps").replaceChildren(...waterfall(other.name || "Typical case", predict([]), steps));
  }

  draw() {
    const names = ["Typical case", ...state.cases.map(({ name }) => name)];
    if (JSON.stringify(names) !== this.shownNames)
      byId("compared").replaceChildren(...names.map((name, k) => option(k - 1, name)));
    this.shownNames = JSON.stringify(names);
    byId("compared").value = state.cases[state.compared] ? state.compared : -1;
    byId("compared").parentElement.hidden = !state.cases.length;
  }
}

function* everyCoalition(slots, predict) {
  const sizes = slots.map(() => 0);
  const factorial = (n) => (n > 1 ? n * factorial(n - 1) : 1);
  const share = (n) => (factorial(n) * factorial(slots.length - 1 - n)) / factorial(slots.length);
  for (let bits = 0; bits < 2 ** slots.length; bits++) {
    const changed = slots.filter((_, k) => (bits >> k) & 1);
    const value = predict(changed);
    for (const k of slots.keys())
      sizes[k] += value * ((bits >> k) & 1 ? share(changed.length - 1) : -share(changed.length));
    yield;
  }
  return sizes;
}

/** Each order is also taken in reverse. They are the same every time, so the bars hold still. */
function* someOrders(slots, predict, count) {
  const sizes = slots.map(() => 0);
  let seed = 1;
  const random = () => {
    seed = (seed * 48271) % 2147483647;
    return seed;
  };
  for (let round = 0; round < count; round++) {
    const ranks = slots.map(random);
    const order = [...slots.keys()].sort((a, b) => ranks[a] - ranks[b]);
    for (const places of [order, [...order].reverse()]) {
      let before = predict([]);
      for (const [step, k] of places.entries()) {
        const after = predict(places.slice(0, step + 1).map((place) => slots[place]));
        sizes[k] += (after - before) / (2 * count);
        before = after;
        yield;
      }
    }
  }
  return sizes;
}

/** The cells of a grid of three columns: a name, a bar and a number. */
function waterfall(firstName, start, steps) {
  const sorted = [...steps].sort((a, b) => Math.abs(b.size) - Math.abs(a.size));
  const total = (some) => some.reduce((sum, { size }) => sum + size, 0);
  if (!steps.length)
    return [element("p", { class: "aside" }, "Change an input to see what it adds.")];
  if (!Number.isFinite(start + total(steps))) return [];
  const rest = sorted.length > MOST_STEPS ? sorted.splice(MOST_STEPS - 1) : [];
  if (rest.length) sorted.push({ name: `${rest.length} other inputs`, size: total(rest) });
  const levels = [start, ...sorted.map((_, k) => start + total(sorted.slice(0, k + 1)))];
  const [low, span] = [Math.min(...levels), Math.max(...levels) - Math.min(...levels) || 1];
  const line = (name, from, to, kind, value, text) => {
    const [left, width] = [Math.min(from, to) - low, Math.abs(to - from)].map(
      (x) => (100 * x) / span,
    );
    const bar = element("i", { class: kind, style: `left: ${left}%; width: ${width}%` });
    return [
      element("span", {}, name),
      element("div", {}, bar),
      element("data", { value, class: kind }, text),
    ];
  };
  const level = (name, value) =>
    line(
      name,
      value,
      value,
      "level",
      value,
      classifies ? percentText(value) : numberText(value, span),
    );
  const stepText = (size) =>
    (size < 0 ? "−" : "+") +
    (classifies
      ? `${Math.abs(100 * size).toFixed(1)} points`
      : numberText(Number(Math.abs(size).toPrecision(3))));
  return [
    ...level(firstName, start),
    ...sorted.flatMap(({ name, size }, k) =>
      line(name, levels[k], levels[k + 1], size < 0 ? "fall" : "rise", size, stepText(size)),
    ),
    ...level("This case", levels.at(-1)),
  ];
}
