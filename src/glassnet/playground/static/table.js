// The user's own table: opening a file, choosing its columns, and saying how to read it.

import { Refusal } from "./connection.js";
import { $, columnChoices, element, offer, say, showValue } from "./dom.js";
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
  offer($("first-input"), columnChoices(table.inputs));
  offer($("second-input"), [["", "none"], ...columnChoices(table.inputs)]);
  offer($("target"), columnChoices(table.targets));
  [$("first-input").value, $("second-input").value = ""] = settings.inputs;
  $("target").value = settings.target;
  $("task").parentElement.hidden = !table.either_task.includes(settings.target);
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
  let unanswered = 0;
  const reread = async (name, value) => {
    unanswered++;
    const options = { [name]: value };
    await store.send(({ notice }) => ({ type: "reread", options, refused: Boolean(notice?.file) }));
    unanswered--;
    render(store.state);
  };
  const render = (state) => {
    // An earlier reply would put back what the user has since replaced.
    if (!$("reading").open || unanswered) return;
    if (!fileOf(state)) return $("reading").close();
    const { name, size, form, preview = [] } = fileOf(state);
    say($("reading-title"), size ? `${name}: ${size}` : name);
    say($("reading-problem"), state.notice?.words ?? "");
    showForm(form, reread);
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
  $("open-fit").onclick = () => {
    store.update({ playing: false });
    $("open-reading").click();
    $("start-fit").focus();
  };
  store.subscribe(["table", "notice"], render);
}

/** A field outlives each reply, and so do the caret and the characters that are typed into it. */
function showForm(form, onChange) {
  const fields = $("reading-fields");
  const labels = form.map(({ name, label, value, guess, choices }) => {
    const [id, tag] = [`read-${name}`, choices.length ? "select" : "input"];
    const onchange = ({ target }) => onChange(name, target.value.trim());
    const control =
      fields.querySelector(`${tag}#${id}`) ??
      element("label", {}, label, element(tag, { id, onchange })).lastChild;
    const guessed = guess && !value ? `guess: ${guess}` : "guess";
    if (choices.length) offer(control, [["", guessed], ...choices]);
    else control.setAttribute("type", "text");
    control.placeholder = name === "missing" ? "such as -200; -999" : guessed;
    showValue(control, value);
    return control.parentElement;
  });
  for (const old of [...fields.children]) if (!labels.includes(old)) old.remove();
  labels.forEach((label, place) => {
    if (!label.isConnected) fields.insertBefore(label, fields.children[place]);
  });
}
