// Cases that were pinned, side by side.

import { byId, element } from "./dom.js";
import { readings } from "./result.js";
import { inputText } from "./scales.js";
import { answerAt, change, inputs, state } from "./state.js";

const cases = [];
let pinned = 0;

export function pinCase() {
  cases.push({ name: `Case ${++pinned}`, values: state.values, answer: answerAt(state.values) });
  showCases();
}

function removeCase(one) {
  cases.splice(cases.indexOf(one), 1);
  showCases();
  byId("pin").focus({ preventScroll: true });
}

function button(verb, one, act) {
  const made = element("button", { type: "button", "aria-label": `${verb} ${one.name}` }, verb);
  made.addEventListener("click", act);
  return made;
}

function showCases() {
  byId("cases").hidden = !cases.length;
  byId("pin").textContent = cases.length ? `Pin (${cases.length} below)` : "Pin this case";
  if (!cases.length) return;
  const row = (name, cell) =>
    element(
      "tr",
      {},
      element("th", { scope: "row" }, name),
      ...cases.map((one, k) => element("td", {}, ...cell(one, k))),
    );
  const results = cases.map((one) => readings(one.answer));
  const rows = [
    element(
      "tr",
      {},
      element("td"),
      ...cases.map((one) => element("th", { scope: "col" }, one.name)),
    ),
    ...results[0].map(({ name }, target) =>
      row(name, (_, k) => [
        element("strong", {}, ...results[k][target].value),
        element("div", { class: "detail" }, ...results[k][target].detail),
      ]),
    ),
    row("familiar", (one) => [one.answer.unfamiliar ? element("mark", {}, "⚠ no") : "yes"]),
    ...inputs.map((input, slot) =>
      row(input.name, ({ values }) => [
        element(
          values[slot] === cases[0].values[slot] ? "span" : "b",
          {},
          inputText(input, values[slot]),
        ),
      ]),
    ),
    row("", (one) => [
      button("Load", one, () => change({ values: one.values })),
      button("Remove", one, () => removeCase(one)),
    ]),
  ];
  document.querySelector("#cases table").replaceChildren(...rows);
}
