// Cases that were pinned: side by side, and as something to send.

import { addressOf, cellOf } from "./address.js";
import { byId, download, element } from "./dom.js";
import { readings } from "./result.js";
import { inputText } from "./scales.js";
import { answerAt, change, inputs, onChange, outputs, setValues, state } from "./state.js";
import { trustIn } from "./trust.js";

const BELIEF = { none: "no result", bad: "no", doubtful: "with care", good: "yes" };

/** `blankPage` is a copy of the document from before anything was drawn on it. */
export function setUpCases(blankPage) {
  byId("pin").addEventListener("click", () => {
    const { cases, values } = state;
    let number = cases.length + 1;
    while (cases.some(({ name }) => name === `Case ${number}`)) number++;
    change({ cases: [...cases, { name: `Case ${number}`, values }] });
  });
  byId("save-csv").addEventListener("click", () => download("cases.csv", csvOf(state.cases)));
  byId("save-page").addEventListener("click", () => {
    blankPage.dataset.address = addressOf(state);
    download("what-if.html", `<!DOCTYPE html>\n${blankPage.outerHTML}`);
  });
  let shown = [];
  onChange(() => {
    const { cases } = state;
    const isSame = ({ values }, k) => values === shown[k].values;
    if (cases.length !== shown.length || !cases.every(isSame)) showCases(cases);
    shown = cases;
    document.querySelectorAll("#cases th input").forEach((field, k) => {
      if (field.value !== cases[k].name) field.value = cases[k].name;
    });
  });
}

function button(verb, place, act) {
  const label = `${verb} case ${place + 1}`;
  const made = element("button", { type: "button", "aria-label": label }, verb);
  made.addEventListener("click", act);
  return made;
}

function nameField(place) {
  const label = `Name of case ${place + 1}`;
  const field = element("input", { type: "text", autocomplete: "off", "aria-label": label });
  const renamed = (pinned, k) => (k === place ? { ...pinned, name: field.value } : pinned);
  field.addEventListener("input", () => change({ cases: state.cases.map(renamed) }));
  return element("th", { scope: "col" }, field);
}

function remove(place) {
  const compared = state.compared === place ? -1 : state.compared - (state.compared > place);
  change({ cases: state.cases.filter((_, k) => k !== place), compared });
  byId("pin").focus({ preventScroll: true });
}

function showCases(cases) {
  byId("cases").hidden = !cases.length;
  byId("pin").textContent = cases.length ? `Pin (${cases.length} below)` : "Pin this case";
  const table = document.querySelector("#cases table");
  if (!cases.length) return table.replaceChildren();
  const row = (name, cell) =>
    element(
      "tr",
      {},
      element("th", { scope: "row" }, name),
      ...cases.map(({ values }, k) => element("td", {}, ...cell(values, k))),
    );
  const answers = cases.map(({ values }) => answerAt(values));
  const results = answers.map(readings);
  table.replaceChildren(
    element("tr", {}, element("td"), ...cases.map((_, k) => nameField(k))),
    ...results[0].map(({ name }, target) =>
      row(name, (_, k) => [
        element("strong", {}, ...results[k][target].value),
        element("div", { class: "detail" }, ...results[k][target].detail),
      ]),
    ),
    row("believe it?", (values, k) => {
      const { kind, words } = trustIn(values, answers[k]);
      return [element(kind === "good" ? "span" : "mark", { title: words }, BELIEF[kind])];
    }),
    ...inputs.map((input, slot) =>
      row(input.name, (values) => {
        const tag = values[slot] === cases[0].values[slot] ? "span" : "b";
        return [element(tag, {}, inputText(input, values[slot]))];
      }),
    ),
    row("", (values, k) => [
      button("Load", k, () => setValues(values)),
      button("Remove", k, () => remove(k)),
    ]),
  );
}

/** The columns are named as `glassnet predict` names them. */
function csvOf(cases) {
  const parts = globalThis.model.interval ? ["predicted", "low", "high"] : ["predicted"];
  const header = [
    "case",
    ...inputs.map(({ name }) => name),
    ...outputs.flatMap(({ columns }) => columns.slice(0, parts.length)),
    "trust",
  ];
  const rows = cases.map(({ name, values }) => {
    const answer = answerAt(values);
    return [
      name,
      ...inputs.map((input, slot) => cellOf(input, values[slot])),
      ...outputs.flatMap((_, k) => parts.map((part) => answer[part][k])),
      trustIn(values, answer).words,
    ];
  });
  // Excel reads UTF-8 only after a byte order mark.
  return `\ufeff${[header, ...rows].map((cells) => `${cells.map(csvCell)}\r\n`).join("")}`;
}

/** An apostrophe keeps a spreadsheet from running text such as =1+1. */
function csvCell(cell) {
  if (typeof cell === "number") return Number.isFinite(cell) ? cell : "";
  const text = /^\s*[-+=@]/.test(cell) && Number.isNaN(Number(cell)) ? `'${cell}` : cell;
  return `"${text.replaceAll('"', '""')}"`;
}
