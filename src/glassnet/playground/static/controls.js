// The plain settings. A control with a name is the setting of that name.

import { $, offer, showValue } from "./dom.js";
import { whole } from "./format.js";

const RATES = [0.00001, 0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.05, 0.1, 0.3, 0.5, 1, 3, 10];
const controls = [...document.querySelectorAll("header [name], main [name]")];
const control = (name) => controls.find((input) => input.name === name);

export function setUpControls(store) {
  const { activations, inits, solvers } = store.state.offered;
  offer(control("activation"), activations);
  offer(control("init"), inits);
  offer(control("solver"), solvers);
  offer(control("rival"), [["", "nobody"], ...solvers]);
  for (const select of document.querySelectorAll(".rate")) offer(select, RATES);
  for (const select of document.querySelectorAll("[data-values]")) {
    const values = select.dataset.values.split(" ").map(Number);
    offer(
      select,
      values.map((value) => [value, value < 1 ? value : whole(value)]),
    );
  }
  for (const input of controls) {
    input.onchange = () => {
      const numeric = typeof store.state.settings[input.name] === "number" && input.value !== "";
      const value = numeric ? Number(input.value) : input.value;
      store.change({ [input.name]: input.type === "checkbox" ? input.checked : value });
    };
  }
  $("resample").onclick = () =>
    store.change(({ settings }) => ({ data_seed: settings.data_seed + 1 }));
  // After a refusal too, so that a control goes back to the value that holds.
  store.subscribe(["settings", "data", "notice"], show);
  store.subscribe(["settings", "data", "walk"], disableUseless);
}

function show({ settings, data }) {
  for (const input of controls) showValue(input, settings[input.name]);
  document.querySelector("[for=noise]").value = settings.noise;
  document.querySelector("[for=test]").value = `${Math.round(100 * settings.test)}%`;
  $("sharp-choice").hidden = !data.classes.length || data.inputs.length === 1;
  if (!data.classes.length) control("loss").value = "squared_error";
  document.body.dataset.hide = settings.hide.join(" ");
}

function disableUseless({ offered, settings, data, walk }) {
  const { solver, rival } = settings;
  const unused = (name, ...solvers) =>
    solvers.every((racer) => !racer || offered.unused[racer].includes(name));
  const shared = ["batch_size", "shuffle", "alpha", "l1"];
  const useless = {
    ...Object.fromEntries(shared.map((name) => [name, unused(name, solver, rival)])),
    learning_rate: !walk && unused("learning_rate", solver), // a walked step always has a rate
    rival_rate: !(walk && rival) && unused("learning_rate", rival),
    loss: !data.classes.length,
    noise: settings.data === "xor" || !(settings.data in offered.previews),
    test: settings.data === "xor",
    show_test: data.training === data.points.length,
  };
  for (const [name, disabled] of Object.entries(useless)) control(name).disabled = disabled;
  const exact = settings.data === "xor" || (settings.data === "sine" && !settings.noise);
  $("resample").disabled = exact || (useless.noise && !settings.test);
}
