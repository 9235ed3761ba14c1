// Fitting a model to the whole table: the choices, the progress, and the pages and downloads.

import { $, columnChoices, element, offer, refill, say } from "./dom.js";
import { downloadButtons } from "./export.js";

const WATCH_MILLISECONDS = 250;

/** The user's choices if they suit this table, or else the last fit's, or else the picture's. */
function choicesIn({ fitChoices, fit, table, settings }) {
  const suits = (choices) =>
    table.fit_targets.some(([name, obstacle]) => name === choices?.target && !obstacle);
  const { target, task, drop = [] } = [fitChoices, fit.request].find(suits) ?? settings;
  return { target, task, drop };
}

export function setUpFit(store) {
  const choose = (changes) =>
    store.update({ fitChoices: { ...choicesIn(store.state), ...changes } });
  $("fit-target").onchange = ({ target }) => choose({ target: target.value, task: "" });
  $("fit-task").onchange = ({ target }) => choose({ task: target.value });
  $("fit-inputs").onchange = () =>
    choose({
      drop: [...$("fit-inputs").querySelectorAll("input:not(:checked)")].map((box) => box.value),
    });
  // The second half of a double click would cancel what the first has started.
  $("start-fit").onclick = ({ detail: clicks }) =>
    clicks > 1 ||
    store.send((state) =>
      state.fit.progress ? { type: "cancel_fit" } : { type: "fit", ...choicesIn(state) },
    );
  $("fit-downloads").append(...downloadButtons(store, true, $("fit-status")));

  let timer = null;
  const watch = async () => {
    const reply = await store.fetch({ type: "watch_fit" }).catch(() => ({})); // a loss is reported
    timer = null;
    store.update(reply);
  };
  store.subscribe(["fit"], ({ fit }) => {
    if (fit.progress && !timer) timer = setTimeout(watch, WATCH_MILLISECONDS);
  });
  store.subscribe(["table", "settings", "notice", "fitChoices"], showChoices);
  store.subscribe(["fit"], showFit);
}

function showChoices(state) {
  const { table, notice } = state;
  $("fit").hidden = !table || Boolean(notice?.file);
  if (!table) return;
  const { target, task, drop } = choicesIn(state);
  offer($("fit-target"), columnChoices(table.fit_targets));
  $("fit-target").value = target;
  $("fit-task").value = task;
  $("fit-task").parentElement.hidden = !table.either_task.includes(target);
  const boxes = table.fit_targets.flatMap(([name], place) => {
    const box = { type: "checkbox", id: `fit-input-${place}`, value: name };
    const label = element(
      "label",
      {},
      element("input", { ...box, checked: !drop.includes(name) }),
      name,
    );
    return name === target ? [] : [label];
  });
  refill($("fit-inputs"), ["from", ...boxes]);
}

function showFit({ fit: { progress, problem, model } }) {
  const [fraction, stage] = progress ?? [0, ""];
  $("fit-choices").disabled = Boolean(progress);
  say($("start-fit"), progress ? "Cancel" : model ? "Fit again" : "Fit");
  $("start-fit").classList.toggle("primary", !progress && !model);
  Object.assign($("fit-progress"), { hidden: !progress, value: fraction });
  say($("fit-stage"), stage);
  say($("fit-problem"), problem);
  say(
    $("open-fit"),
    progress ? "Fitting…" : model ? "The fitted model…" : "Fit all of its columns…",
  );

  const pages = model && !progress ? JSON.stringify(model.pages) : "";
  if ($("fitted").dataset.pages === pages) return;
  $("fitted").dataset.pages = pages;
  $("fitted").hidden = !pages;
  if (!pages) return;
  for (const link of $("fitted").querySelectorAll("a")) {
    const href = model.pages[link.dataset.page];
    Object.assign(link, { hidden: !href, href });
  }
  say($("fit-status"), "The server forgets the model when it stops, so download what you need.");
  say($("fit-summary"), model.summary);
  $("fit-notes").replaceChildren(...model.notes.map((note) => element("li", {}, note)));
  $("fitted").scrollIntoView({ block: "nearest" });
}
