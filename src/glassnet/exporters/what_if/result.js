// The prediction at the top of the page, and the sentence that says whether to trust it.

import { byId, element } from "./dom.js";
import { numberText, percentText } from "./scales.js";
import { classifies, description, outputs } from "./state.js";
import { trustIn, typingFault } from "./trust.js";

const MOST_TARGETS = 6;
const MOST_CLASSES = 3;

/** A shown number, with all of its digits in its attributes. */
function exactly(value, text, kind) {
  return element("data", { value, title: value, class: kind }, text);
}

/** For each target, its `name`, its predicted `value` and the `detail` beside that, as nodes. */
export function readings(answer) {
  const targets = [...new Set(outputs.map(({ target }) => target))];
  if (!answer?.predicted.every(Number.isFinite))
    return targets.map((name) => ({ name, value: ["–"], detail: [] }));
  const { predicted, low, high } = answer;
  if (!classifies) {
    return outputs.map(({ target }, k) => {
      const shown = (numbers, kind) =>
        exactly(numbers[k], numberText(numbers[k], high[k] - low[k]), kind);
      const bounds = [
        shown(low, "low"),
        " to ",
        shown(high, "high"),
        ` (${description.level} range)`,
      ];
      return {
        name: target,
        value: [shown(predicted, "predicted")],
        detail: globalThis.model.interval ? bounds : [],
      };
    });
  }
  return targets.map((name) => {
    const [likeliest, ...others] = [...outputs.keys()]
      .filter((k) => outputs[k].target === name)
      .sort((a, b) => predicted[b] - predicted[a])
      .slice(0, MOST_CLASSES)
      .map((k) => [
        `${outputs[k].label} `,
        exactly(predicted[k], percentText(predicted[k]), "predicted"),
      ]);
    return { name, value: likeliest, detail: others.flatMap((nodes) => [", ", ...nodes]).slice(1) };
  });
}

export function showResult(answer, { values, typed, output }) {
  const { kind, words } = typingFault(typed) ?? trustIn(values, answer);
  const every = readings(kind === "none" ? null : answer);
  const shown =
    every.length > MOST_TARGETS
      ? every.filter(({ name }) => name === outputs[output].target)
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
  document.body.dataset.trust = kind;
  byId("pin").disabled = kind === "none";
  if (byId("trust").textContent !== words) byId("trust").textContent = words;
}
