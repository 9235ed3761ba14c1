// What the page knows: the model, the inputs as they stand, and who must hear when they change.

import { byId } from "./dom.js";

export const description = JSON.parse(byId("description").textContent);
export const { inputs, outputs } = description;
export const classifies = outputs[0].label !== null;

/** A value is a number, a category's index, or null for a blank. `output` is the one drawn. */
export const state = { values: description.start, output: 0, keepsTotals: true };

const listeners = [];

export function onChange(listener) {
  listeners.push(listener);
}

export function change(parts) {
  Object.assign(state, parts);
  for (const listener of listeners) listener();
}

/** The values after some [slot, value] moves. The rest of a mixture makes room, in proportion. */
export function moved(values, moves) {
  const result = [...values];
  for (const [slot, value] of moves) result[slot] = value;
  const sum = (slots) => slots.reduce((total, slot) => total + result[slot], 0);
  for (const { inputs: members, total } of state.keepsTotals ? description.mixtures : []) {
    const rest = members.filter((member) => moves.every(([slot]) => slot !== member));
    if (rest.length === members.length) continue;
    const had = sum(rest);
    const room = Math.max(total - (sum(members) - had), 0);
    for (const slot of rest) {
      const share = had > 0 ? result[slot] / had : 1 / rest.length;
      result[slot] = Number((room * share).toPrecision(4));
    }
  }
  return result;
}

/** The bounds are the prediction itself if the model has no error bars. */
export function answerAt(values) {
  const predicted = globalThis.model.predict(values);
  const [low, high] = globalThis.model.interval?.(values) ?? [predicted, predicted];
  return { predicted, low, high, unfamiliar: globalThis.model.unfamiliar(values) };
}

export function outputName({ target, label }) {
  return label === null ? target : `probability that ${target} is ${label}`;
}
