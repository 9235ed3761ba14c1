// What the page knows: the model, the one state from which all is drawn, and who must hear of it.

import { byId } from "./dom.js";

export const description = JSON.parse(byId("description").textContent);
export const { inputs, outputs, mixtures } = description;
export const classifies = outputs[0].label !== null;
export const numericSlots = [...inputs.keys()].filter((k) => inputs[k].high > inputs[k].low);

const MOST_LIMITED_TARGETS = 12;
/** The fields for tolerances and limits. Each `key` is its name in the address. */
export const specifications = classifies
  ? []
  : [
      ...numericSlots.map((slot) => ({
        key: `sd.${inputs[slot].name}`,
        label: `SD of ${inputs[slot].name}`,
        slot,
        isLimit: false,
      })),
      ...outputs.slice(0, MOST_LIMITED_TARGETS).flatMap(({ target }, output) =>
        Object.entries({ min: "at least", max: "at most" }).map(([side, words]) => ({
          key: `${side}.${target}`,
          label: `${target} ${words}`,
          output,
          side,
          isLimit: true,
        })),
      ),
    ];

export const nearestTurn = (angle, reference, period) =>
  period ? angle + period * Math.round((reference - angle) / period) : angle;

function likeliestOutput() {
  const predicted = globalThis.model.predict(description.start);
  return [...outputs.keys()]
    .filter((k) => outputs[k].target === outputs[0].target)
    .reduce((best, k) => (predicted[k] > predicted[best] ? k : best));
}

export const INITIAL = Object.freeze({
  values: description.start, // each a number, a category's index, or null for a blank
  typed: {}, // by slot, the text in a field that is being edited, or that is no number
  output: likeliestOutput(), // the one that is drawn
  pair: numericSlots.slice(0, 2), // across and up the map
  keepsTotals: true,
  cases: [], // each a name and values
  compared: -1, // the case that this one is compared with, or else the typical one
  specified: {}, // by key, the text of each tolerance and limit
  notice: "", // what was wrong with the address
});
export const state = { ...INITIAL };

const listeners = [];

export function onChange(listener) {
  listeners.push(listener);
}

export function change(parts) {
  Object.assign(state, parts);
  for (const listener of listeners) listener();
}

/** Set every input, in place of whatever was typed. */
export function setValues(values) {
  change({ values, typed: {} });
}

export const sumOf = (values, slots) => slots.reduce((total, slot) => total + values[slot], 0);

/** The values after some [slot, value] moves. The rest of a mixture makes room, in proportion. */
export function moved(values, moves) {
  const result = [...values];
  for (const [slot, value] of moves) result[slot] = value;
  for (const { inputs: members, total } of state.keepsTotals ? mixtures : []) {
    const rest = members.filter((member) => moves.every(([slot]) => slot !== member));
    if (rest.length === members.length || !rest.length) continue;
    const had = sumOf(result, rest);
    const room = Math.max(total - (sumOf(result, members) - had), 0);
    for (const slot of rest) {
      const share = had > 0 ? result[slot] / had : 1 / rest.length;
      result[slot] = Number((room * share).toPrecision(4));
    }
    const largest = rest.reduce((best, slot) => (result[slot] > result[best] ? slot : best));
    result[largest] = Number((result[largest] + room - sumOf(result, rest)).toPrecision(10));
  }
  return result;
}

/** A mixture whose parts do not add up as they do in the data, if there is one. */
export const unbalanced = (values) =>
  mixtures.find(({ inputs, total, slack }) => Math.abs(sumOf(values, inputs) - total) > slack);

export const isUnfamiliar = (values) =>
  Boolean(unbalanced(values)) || globalThis.model.unfamiliar(values);

/** The bounds are the prediction itself if the model has no error bars. */
export function answerAt(values) {
  const predicted = globalThis.model.predict(values);
  const [low, high] = globalThis.model.interval?.(values) ?? [predicted, predicted];
  return { predicted, low, high, unfamiliar: isUnfamiliar(values) };
}

export function outputName({ target, label }) {
  return label === null ? target : `probability that ${target} is ${label}`;
}
