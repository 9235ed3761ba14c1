// The control for one input: a list for a category, or a field and a slider for a number.

import { element, option } from "./dom.js";
import { inputText, numberText, shareOf, tidy, valueAt } from "./scales.js";
import { change, inputs, moved, onChange, state } from "./state.js";

/** Return the `field` that goes beside the name, and the parts that go `below` the curve. */
export function control(slot) {
  return inputs[slot].labels ? categoryControl(slot) : numberControl(slot);
}

function setExactly(slot, value) {
  change({ values: state.values.map((old, k) => (k === slot ? value : old)) });
}

function categoryControl(slot) {
  const { labels, mayBeBlank } = inputs[slot];
  const field = element(
    "select",
    { id: `input-${slot}` },
    ...labels.map((text, k) => option(k, text)),
  );
  if (mayBeBlank) field.append(option("", "(blank)"));
  field.addEventListener("input", () => setExactly(slot, field.value ? Number(field.value) : null));
  onChange(() => {
    field.value = state.values[slot] ?? "";
  });
  return { field, below: [] };
}

function numberControl(slot) {
  const input = inputs[slot];
  const field = element("input", { id: `input-${slot}`, type: "number", step: "any" });
  const slider = element("input", {
    type: "range",
    min: input.log ? 0 : input.low,
    max: input.log ? 1 : input.high,
    step: input.whole && !input.log && input.decimals === 0 ? 1 : "any",
    "aria-label": input.name,
  });
  let inUse = null; // which is not to be rewritten under the user's hands
  const use = (part, act) =>
    part.addEventListener("input", () => {
      inUse = part;
      act();
      inUse = null;
    });
  use(field, () =>
    setExactly(slot, Number.isFinite(field.valueAsNumber) ? field.valueAsNumber : null),
  );
  use(slider, () => {
    const value = input.log ? valueAt(input, slider.valueAsNumber) : slider.valueAsNumber;
    change({ values: moved(state.values, [[slot, tidy(input, value)]]) });
  });
  onChange(() => {
    const value = state.values[slot];
    if (inUse !== field) field.value = value ?? "";
    if (inUse !== slider && value !== null)
      slider.value = input.log ? shareOf(input, value) || 0 : value;
    slider.setAttribute("aria-valuetext", inputText(input, value));
  });
  return { field, below: [slider, rangeEnds(input)] };
}

export function rangeEnds({ low, high }) {
  const ends = [low, high].map((end) => element("span", {}, numberText(end, high - low)));
  return element("div", { class: "ends", "aria-hidden": true }, ...ends);
}
