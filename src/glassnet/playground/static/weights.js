// Choosing one weight or bias, and changing it.

import { $, offer, showValue } from "./dom.js";
import { weightName } from "./format.js";

export function setUpWeightEditor(store) {
  let places = [];
  let drag;
  $("place").onchange = () => store.select({ weight: places[$("place").selectedIndex] });
  $("weight").onchange = ({ target: { valueAsNumber: value } }) => {
    if (Number.isFinite(value)) store.send({ type: "weight", value });
    else store.refuse("a weight must be a number");
  };
  $("nudge").onpointerdown = $("nudge").onkeydown = ({ repeat }) => {
    if (!repeat) drag = store.newGesture();
  };
  $("nudge").oninput = ({ target }) =>
    store.send({ type: "weight", value: target.valueAsNumber }, { gesture: drag });

  store.subscribe(["settings", "data"], ({ frames: [{ weights }] }) => {
    places = weights.flatMap((matrix, layer) =>
      [...matrix.keys(), null].flatMap((source) =>
        matrix[0].map((_, neuron) => ({ layer, source, neuron })),
      ),
    );
    offer($("place"), places.map(weightName));
    show(store.state);
  });
  store.subscribeSlowly(["frames", "notice"], show);
}

function show({ frames, selection: { racer, weight } }) {
  const { weights, biases } = frames[racer];
  const { layer, source, neuron } = weight;
  const value = (source === null ? biases[layer] : weights[layer][source])[neuron];
  showValue($("place"), weightName(weight));
  for (const input of [$("weight"), $("nudge")]) showValue(input, Number(value.toPrecision(7)));
}
