// The control for one input: a list for a category, or a field and a slider for a number.

import { element, onDrag, option } from "./dom.js";
import { inputText, numberFrom, numberText, shareOf, tidy, valueAt } from "./scales.js";
import { change, inputs, moved, onChange, setValues, state } from "./state.js";

/** Return the `field` that goes beside the name, and the parts that go `below` the curve. */
export function control(slot) {
  return inputs[slot].labels ? categoryControl(slot) : numberControl(slot);
}

const withValue = (slot, value) => state.values.map((old, k) => (k === slot ? value : old));

function categoryControl(slot) {
  const { labels, mayBeBlank } = inputs[slot];
  const blank = Object.assign(option("", "(blank)"), { hidden: !mayBeBlank });
  const field = element(
    "select",
    { id: `input-${slot}`, autocomplete: "off" },
    ...labels.map((text, k) => option(k, text)),
    blank,
  );
  field.addEventListener("input", () =>
    change({ values: withValue(slot, field.value ? Number(field.value) : null) }),
  );
  onChange(() => {
    field.value = state.values[slot] ?? "";
  });
  return { field, below: [] };
}

function numberControl(slot) {
  const input = inputs[slot];
  // Not type="number", which in some browsers drops a comma, and so reads 1,2 as 12.
  const field = element("input", {
    id: `input-${slot}`,
    type: "text",
    inputmode: input.low < 0 ? "text" : "decimal", // a phone's number pad has no minus
    autocomplete: "off",
  });
  field.addEventListener("input", () => {
    const [value, typed] = [numberFrom(field.value), { ...state.typed, [slot]: field.value }];
    change({ typed, values: Number.isNaN(value) ? state.values : withValue(slot, value) });
  });
  field.addEventListener("change", () => {
    const { [slot]: text = "", ...typed } = state.typed;
    if (!Number.isNaN(numberFrom(text))) change({ typed }); // which shows how it was read
  });
  onChange(() => {
    const text = state.typed[slot] ?? String(state.values[slot] ?? "");
    if (field.value !== text) field.value = text;
    field.setAttribute("aria-invalid", Number.isNaN(numberFrom(text)));
  });
  return { field, below: [slider(slot), rangeEnds(input)] };
}

function slider(slot) {
  const input = inputs[slot];
  const range = element("input", {
    type: "range",
    min: input.log ? 0 : input.low,
    max: input.log ? 1 : input.high,
    step: input.whole && !input.log && input.decimals === 0 ? 1 : "any",
    autocomplete: "off",
    "aria-label": input.name,
  });
  const moveTo = (value) => setValues(moved(state.values, [[slot, tidy(input, value)]]));
  const position = () => (input.log ? valueAt(input, range.valueAsNumber) : range.valueAsNumber);
  range.addEventListener("input", () => moveTo(position()));
  onChange(() => {
    const value = state.values[slot];
    // A key may move the thumb by less than `tidy` keeps, so a thumb that agrees is left alone.
    if (value !== null && tidy(input, position()) !== value)
      range.value = input.log ? shareOf(input, value) || 0 : value;
    range.setAttribute("aria-valuetext", inputText(input, value));
  });
  // A browser's slider jumps to a finger that only means to scroll. So where there is a touch
  // screen the style covers it, and the track around it takes the pointers.
  const track = element("div", { class: "track" }, range);
  onDrag(track, (share) => moveTo(valueAt(input, share)), { sideways: true });
  return track;
}

export function rangeEnds({ low, high }) {
  const ends = [low, high].map((end) => element("span", {}, numberText(end, high - low)));
  return element("div", { class: "ends", "aria-hidden": true }, ...ends);
}
