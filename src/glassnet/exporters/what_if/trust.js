// One plain sentence on whether to believe the number, and why.

import { isAmbiguous, numberFrom, numberText } from "./scales.js";
import { description, inputs, sumOf, unbalanced } from "./state.js";

const verdict = (kind, words) => ({ kind, words });

/** Why a field's text is no number, if one's is not. */
export function typingFault(typed) {
  const slot = Object.keys(typed).find((slot) => Number.isNaN(numberFrom(typed[slot])));
  if (slot === undefined) return null;
  const [text, { name }] = [typed[slot].trim(), inputs[slot]];
  const cause = isAmbiguous(text)
    ? `could mean ${text.replace(",", "")} or ${text.replace(",", ".")}`
    : "is not a number";
  return verdict("none", `There is no result, because “${text}” in ${name} ${cause}.`);
}

/** Its `kind` is none, bad, doubtful or good. */
export function trustIn(values, { predicted, unfamiliar }) {
  const isBlank = (slot) => values[slot] === null || description.markers.includes(values[slot]);
  if (!predicted.every(Number.isFinite)) {
    const blank = inputs.find((input, slot) => isBlank(slot) && !input.mayBeBlank);
    const cause = blank ? `${blank.name} needs a value` : "these inputs are too extreme";
    return verdict("none", `There is no result, because ${cause}.`);
  }
  if (unfamiliar) return verdict("bad", `Do not rely on this: ${novelty(values, isBlank)}.`);
  return description.verdict;
}

function novelty(values, isBlank) {
  const mixture = unbalanced(values);
  if (mixture) {
    const [sum, total] = [sumOf(values, mixture.inputs), mixture.total];
    const [is, should] = [sum, total].map((amount) => numberText(amount, mixture.slack));
    return `the parts of the mixture add up to ${is}, and they should add up to ${should}`;
  }
  const beyond = inputs.find(
    ({ hasEnds, low, high }, slot) =>
      hasEnds && !isBlank(slot) && (values[slot] < low || values[slot] > high),
  );
  if (!beyond) return "the model has seen no data like this combination of inputs";
  const [low, high] = [beyond.low, beyond.high].map((end) =>
    numberText(end, beyond.high - beyond.low),
  );
  return `the model has only seen ${beyond.name} from ${low} to ${high}`;
}
