// The backpropagation walk. Every number and equation comes from the server, as text.

import { $, element, offer, say } from "./dom.js";
import { weightName, within } from "./format.js";

const OVERFLOWS = "The numbers are too large to work with. Press Undo or Reset.";

export function setUpWalk(store) {
  $("open-walk").onclick = async () => {
    store.update({ playing: false });
    if (!store.state.data.training)
      return store.refuse("there are no points yet: click in the picture to add some");
    await store.select(({ walk }) => ({ walking: !walk, stage: 0 }));
    if (store.state.walk) $("network").scrollIntoView({ block: "start" });
  };
  // After the stage at which the step is taken, the next step's walk begins.
  const move = (by) => () =>
    store.select(({ selection: { stage }, walk }) => {
      if (!walk) return {};
      if (stage === walk.stages) return { stage: by > 0 ? 0 : stage };
      return { stage: Math.min(Math.max(stage + by, 0), walk.stages - 1) };
    });
  [$("back").onclick, $("next").onclick] = [move(-1), move(1)];
  $("row").onchange = () => store.select({ row: $("row").selectedIndex });
  // The second half of a double click would take a step that has not been shown.
  $("apply").onclick = ({ detail: clicks }) => clicks > 1 || store.send({ type: "step" });
  store.subscribe(["data"], listRows);
  store.subscribe(["walk"], show);
}

function listRows({ data: { points, training, axes, classes, range } }) {
  const input = (value, side) => axes[side].categories[value] ?? within(value, axes[side].span);
  const words = (row) =>
    `${row.slice(0, -1).map(input).join(", ")} → ${classes[row.at(-1)] ?? within(row.at(-1), range)}`;
  offer(
    $("row"),
    points.slice(0, training).map((row, index) => [index, words(row)]),
  );
}

function show({ walk, selection: { stage, row, weight }, settings }) {
  $("walk").hidden = !walk;
  $("open-walk").ariaExpanded = Boolean(walk);
  if (!walk) return;
  const { kind, title, words, warning, equations = [], chain = [], stages, overflows } = walk;
  const taken = kind === "taken";
  $("row").selectedIndex = row;
  const before = $("stage").textContent;
  say($("stage"), overflows ? "" : taken ? title : `${stage + 1} of ${stages}: ${title}`);
  say($("next"), taken ? "Next step ›" : "Next ›");
  $("back").ariaDisabled = stage === 0 || taken;
  $("next").ariaDisabled = kind === "update";
  $("apply").classList.toggle("primary", kind === "update");
  const scaled =
    kind === "inputs" && settings.data === "table" ? " A table's numbers are scaled first." : "";
  const alert = overflows ? OVERFLOWS : warning;
  $("working").replaceChildren(
    ...(alert ? [element("p", { className: "warning" }, alert)] : []),
    element("p", {}, overflows ? "" : words + scaled),
    ...equations.map(equation),
  );
  if ($("stage").textContent !== before) $("working").scrollTop = 0;
  const heading = `The chain rule for ${weightName(weight)}. Click a line or a neuron to follow another.`;
  $("chain").replaceChildren(element("p", {}, heading), ...chain.map(equation));
}

/** Browsers may break a line after a slash, which would cut a derivative in two. */
const unbroken = (text) =>
  text
    .split(/(∂\S+)/)
    .map((part, index) => (index % 2 ? element("span", { className: "derivative" }, part) : part));

function equation({ name, sides, remark }) {
  const lines = sides.map((side, index) =>
    element(index === sides.length - 1 ? "b" : "span", {}, ...unbroken(`= ${side}`)),
  );
  const check = remark ? [element("small", {}, remark)] : [];
  return element("div", { className: "equation" }, element("span", {}, name), ...lines, ...check);
}
