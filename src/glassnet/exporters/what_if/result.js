// The prediction at the top of the page, and the sign that says whether to trust it.

import { byId, element } from "./dom.js";
import { numberText, percentText } from "./scales.js";
import { classifies, description, inputs, outputs } from "./state.js";

const MOST_TARGETS = 6;
const MOST_CLASSES = 3;

/** A shown number, with all of its digits in its attributes. */
function exactly(value, text, kind) {
  return element("data", { value, title: value, class: kind }, text);
}

/** For each target, its `name`, its predicted `value` and the `detail` beside that, as nodes. */
export function readings({ predicted, low, high }) {
  if (!classifies) {
    return outputs.map(({ target }, k) => {
      const shown = (numbers, kind) =>
        exactly(numbers[k], numberText(numbers[k], high[k] - low[k]), kind);
      const bounds = [`${description.level}: `, shown(low, "low"), " to ", shown(high, "high")];
      return {
        name: target,
        value: [shown(predicted, "predicted")],
        detail: globalThis.model.interval ? bounds : [],
      };
    });
  }
  return [...new Set(outputs.map(({ target }) => target))].map((name) => {
    const [likeliest, ...others] = [...outputs.keys()]
      .filter((k) => outputs[k].target === name)
      .sort((one, other) => predicted[other] - predicted[one])
      .slice(0, MOST_CLASSES)
      .map((k) => [
        `${outputs[k].label} `,
        exactly(predicted[k], percentText(predicted[k]), "predicted"),
      ]);
    return { name, value: likeliest, detail: others.flatMap((one) => [", ", ...one]).slice(1) };
  });
}

export function showResult(answer, { values, output }) {
  const every = readings(answer);
  const shown =
    every.length > MOST_TARGETS
      ? every.filter((one) => one.name === outputs[output].target)
      : every;
  byId("result").replaceChildren(
    ...shown.map(({ name, value, detail }) =>
      element(
        "p",
        {},
        element("span", { class: "name" }, name),
        element("strong", {}, ...value),
        element("span", { class: "detail" }, ...detail),
      ),
    ),
  );
  byId("answer").classList.toggle("unfamiliar", answer.unfamiliar);
  const sign = familiarityText(answer.unfamiliar, values);
  if (byId("familiarity").textContent !== sign) byId("familiarity").textContent = sign;
}

function familiarityText(unfamiliar, values) {
  if (!unfamiliar) {
    const knowsRanges = inputs.some((input) => input.labels || input.trained);
    return knowsRanges
      ? "✓ Like the data that the model learnt from."
      : "The range of this model's data is not known.";
  }
  const beyond = inputs.find(
    (input, slot) =>
      input.trained &&
      values[slot] !== null &&
      (values[slot] < input.low || values[slot] > input.high),
  );
  const blank = inputs.find((input, slot) => values[slot] === null && !input.mayBeBlank);
  let cause = "no data is like this combination";
  if (blank) cause = `${blank.name} is blank`;
  if (beyond) cause = `${beyond.name} is outside the data`;
  return `⚠ Unfamiliar: ${cause}.`;
}
