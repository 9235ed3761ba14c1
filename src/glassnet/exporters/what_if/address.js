// The state as the part of the page's address after the #, so that it outlives Reload and Back.
//
// Inputs and labels go by name, so a link still means the same on the page of a newer model.

import { numberFrom } from "./scales.js";
import { INITIAL, inputs, numericSlots, outputName, outputs, specifications } from "./state.js";

const INPUT = "in.";
const SIDES = ["across", "up"];

/** A value as a table would hold it. */
export const cellOf = (input, value) => (value === null ? "" : (input.labels?.[value] ?? value));

const fieldsOf = (values) =>
  inputs.map((input, slot) => [INPUT + input.name, cellOf(input, values[slot])]);

export function addressOf({ values, output, pair, keepsTotals, cases, compared, specified }) {
  const fields = fieldsOf(values);
  if (outputs.length > 1) fields.push(["draw", outputName(outputs[output])]);
  if (pair.length > 1) fields.push(...pair.map((slot, side) => [SIDES[side], inputs[slot].name]));
  if (!keepsTotals) fields.push(["totals", "free"]);
  fields.push(...Object.entries(specified).filter(([, text]) => text));
  if (cases[compared]) fields.push(["compare", compared + 1]);
  for (const { name, values } of cases)
    fields.push(["case", new URLSearchParams([["name", name], ...fieldsOf(values)])]);
  return String(new URLSearchParams(fields));
}

export function stateAt(address) {
  const [fields, faults] = [new URLSearchParams(address), new Set()];
  const cases = fields.getAll("case").map((text) => {
    const parts = new URLSearchParams(text);
    return { name: parts.get("name") ?? "", values: valuesIn(parts, faults) };
  });
  const values = address ? valuesIn(fields, faults) : INITIAL.values;
  const output = outputs.map(outputName).indexOf(fields.get("draw"));
  const pair = SIDES.map((side) => numericSlots.find((k) => inputs[k].name === fields.get(side)));
  return {
    values,
    typed: {},
    output: output < 0 ? INITIAL.output : output,
    pair: pair.includes(undefined) || pair[0] === pair[1] ? INITIAL.pair : pair,
    keepsTotals: fields.get("totals") !== "free",
    cases,
    compared: Number(fields.get("compare")) - 1,
    specified: Object.fromEntries(specifications.map(({ key }) => [key, fields.get(key) ?? ""])),
    notice: faults.size
      ? `The link has no usable value for ${[...faults].join(", ")}, so a typical one is shown.`
      : "",
  };
}

function valuesIn(fields, faults) {
  return inputs.map(({ name, labels }, slot) => {
    const text = fields.get(INPUT + name) ?? undefined;
    if (text === "") return null;
    const value = labels ? labels.indexOf(text) : numberFrom(text ?? "?");
    if (labels ? value >= 0 : !Number.isNaN(value)) return value;
    faults.add(name);
    return INITIAL.values[slot];
  });
}
