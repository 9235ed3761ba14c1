// The network's shape: its input features, its layers and their widths.

import { $, element, refill } from "./dom.js";

export function setUpLayers(store) {
  const { layers: deepest, width: widest } = store.state.offered.limits;
  const reshape = (edit) => store.change(({ settings }) => ({ hidden: edit(settings.hidden) }));
  $("add-layer").onclick = () =>
    reshape((hidden) => [...hidden, hidden.at(-1) ?? 4].slice(0, deepest));
  $("remove-layer").onclick = () => reshape((hidden) => hidden.slice(0, -1));

  const toggle = (name) =>
    store.change(({ settings, offered }) => {
      const on = (other) => settings.features.includes(other) !== (other === name);
      return { features: offered.features.filter(on) };
    });
  store.subscribe(["data"], ({ data }) => {
    const buttons = Object.entries(data.choices).map(([name, label]) => {
      const state = { id: `feature-${name}`, ariaPressed: data.features.includes(name) };
      return element(
        "button",
        { ...state, className: "small", onclick: () => toggle(name) },
        label,
      );
    });
    refill($("features"), ["Inputs", ...buttons]);
  });

  const neuronButton = (layer, by, verb, atLimit) =>
    element("button", {
      id: `${verb.toLowerCase()}-neuron-${layer}`,
      ariaLabel: `${verb} a neuron, in layer ${layer}`,
      ariaDisabled: atLimit,
      textContent: by > 0 ? "+" : "−",
      onclick: () =>
        reshape((hidden) =>
          hidden.map((width, index) =>
            Math.min(Math.max(width + by * (index === layer), 1), widest),
          ),
        ),
    });
  store.subscribe(["settings"], ({ settings: { hidden } }) => {
    const columns = hidden.map((width, layer) =>
      element(
        "div",
        {},
        neuronButton(layer, -1, "Remove", width === 1),
        element("b", {}, width),
        neuronButton(layer, 1, "Add", width === widest),
      ),
    );
    refill($("layers"), [element("div", {}, "inputs"), ...columns, element("div", {}, "output")]);
    $("remove-layer").ariaDisabled = !hidden.length;
    $("add-layer").ariaDisabled = hidden.length === deepest;
  });
}
