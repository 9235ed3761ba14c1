// The user's own table: opening a file, choosing its columns, and saying how to read it.

import { Refusal } from "./connection.js";
import { $, element, offer, refill, say, showValue } from "./dom.js";
import { whole } from "./format.js";

const ROLES = ["first-input", "second-input", "target"];

export function setUpTable(store) {
  setUpOpening(store);
  setUpReading(store);
  for (const role of ROLES) $(role).onchange = () => store.change(withRole(role, $(role).value));
  $("task").onchange = () => store.change({ task: $("task").value });
  $("sheet").onchange = () => store.send({ type: "reread", options: { sheet: $("sheet").value } });
  store.subscribe(["settings", "table", "notice"], show);
}

function setUpOpening(store) {
  const upload = (chosen) => {
    const { upload: most } = store.state.offered.limits;
    if (chosen.size > most) {
      const advice = "name a larger one after glassnet playground";
      return store.refuse(
        `cannot open ${chosen.name}: the page takes up to ${whole(most / 1e6)} MB, so ${advice}`,
      );
    }
    const file = chosen.arrayBuffer().catch(() => {
      throw new Refusal(`cannot open ${chosen.name}: it is not a file that can be read`);
    });
    store.send({ type: "upload", name: chosen.name }, { file });
  };
  $("another").onclick = () => $("file").click();
  $("file").onchange = () => {
    if ($("file").files.length) upload($("file").files[0]);
    $("file").value = "";
  };
  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (event) => {
      event.preventDefault();
      document.body.classList.toggle("dropping", type === "dragover");
      if (type === "drop" && event.dataTransfer.files.length) upload(event.dataTransfer.files[0]);
    });
  }
}

function show({ settings, table, data }) {
  $("table-choices").hidden = settings.data !== "table";
  if (settings.data !== "table") return;
  $("table-name").textContent = table.name;
  offer($("first-input"), table.inputs);
  offer($("second-input"), [["", "none"], ...table.inputs]);
  offer($("target"), table.targets);
  [$("first-input").value, $("second-input").value = ""] = settings.inputs;
  $("target").value = settings.target;
  $("task").parentElement.hidden = !table.either_task;
  $("task").value = data.classes.length ? "classification" : "regression";
  const sheet = table.form.find(({ name }) => name === "sheet");
  $("sheet").parentElement.hidden = !(sheet?.choices.length > 1);
  offer($("sheet"), sheet?.choices ?? []);
  $("sheet").value = sheet?.guess;
}

/** A column that already has a role trades it for the one that is being filled. */
function withRole(role, name) {
  return ({ settings }) => {
    const columns = [settings.inputs[0], settings.inputs[1] ?? "", settings.target];
    const [place, holder] = [ROLES.indexOf(role), name ? columns.indexOf(name) : -1];
    if (holder >= 0) columns[holder] = columns[place];
    columns[place] = name;
    const target = columns.pop();
    const inputs = columns.filter(Boolean);
    return target === settings.target ? { inputs } : { inputs, target, task: "" };
  };
}

/** The dialog serves the table in use or, while the notice is about one, a file that was refused. */
function setUpReading(store) {
  const fileOf = ({ notice, table }) => notice?.file ?? table;
  const reread = async (name, value) => {
    const refused = Boolean(store.state.notice?.file);
    await store.send({ type: "reread", options: { [name]: value }, refused });
  };
  const render = (state) => {
    if (!$("reading").open) return;
    const { name, form, preview = [] } = fileOf(state);
    say($("reading-title"), `How to read ${name}`);
    say($("reading-problem"), state.notice?.words ?? "");
    refill(
      $("reading-fields"),
      form.map((field) => fieldOf(field, reread)),
    );
    const row = (cells, index) =>
      element("tr", {}, ...cells.map((cell) => element(index ? "td" : "th", {}, cell)));
    $("preview").replaceChildren(...preview.map(row));
  };
  const open = () => {
    $("reading").showModal();
    render(store.state);
  };
  $("fix-reading").onclick = open;
  $("open-reading").onclick = () => {
    store.update({ notice: null });
    open();
  };
  store.subscribe(["table", "notice"], (state) =>
    fileOf(state) ? render(state) : $("reading").close(),
  );
}

function fieldOf({ name, label, value, guess, choices }, onChange) {
  const guessed = guess && !value ? `guess: ${guess}` : "guess";
  const control = choices.length
    ? element("select")
    : element("input", {
        type: "text",
        placeholder: name === "missing" ? "such as -200; -999" : guessed,
      });
  if (choices.length) offer(control, [["", guessed], ...choices]);
  Object.assign(control, {
    id: `read-${name}`,
    onchange: () => onChange(name, control.value.trim()),
  });
  showValue(control, value);
  return element("label", {}, label, control);
}
