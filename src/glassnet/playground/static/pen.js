// Drawing points on the picture: with the mouse, or with the arrow keys and Enter.

import { $ } from "./dom.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowDown: [0, -1], ArrowUp: [0, 1] };
const SPACING = 0.25; // between the points of a drag, and the steps of the keyboard's ring
const REACH = 3.1;

const canDraw = ({ settings, walk }) => settings?.data.startsWith("drawn") && !walk;

export function setUpPen(store, picture) {
  const canvas = picture.over;
  let [last, stroke] = [[0, 0], null];
  const add = (position, gesture) => {
    if (!canDraw(store.state) || position.some((value) => Math.abs(value) > REACH)) return;
    last = position.map((value) => Number(value.toFixed(2)));
    store.send(
      { type: "point", x: last[0], y: last[1], label: Number($("pen").value) },
      { gesture },
    );
  };
  canvas.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    stroke = store.newGesture();
    store.update({ cursor: null });
    add(picture.valueAt(event), stroke);
  });
  document.addEventListener("pointerup", () => {
    stroke = null;
  });
  canvas.addEventListener("pointermove", (event) => {
    if (!stroke || event.buttons !== 1) return;
    const position = picture.valueAt(event);
    if (Math.hypot(...position.map((value, side) => value - last[side])) > SPACING)
      add(position, stroke);
  });
  canvas.onkeydown = (event) => {
    if (event.key === "Enter") add(last);
    if (!(event.key in ARROWS)) return;
    event.preventDefault();
    const moved = last.map((value, side) => value + SPACING * ARROWS[event.key][side]);
    last = moved.map((value) => Math.min(Math.max(value, -REACH), REACH));
    store.update({ cursor: last });
  };
  canvas.onfocus = () => canvas.matches(":focus-visible") && store.update({ cursor: last });
  canvas.onblur = () => store.update({ cursor: null });
  $("clear").onclick = () => {
    store.update({ playing: false });
    store.send({ type: "clear" });
  };

  store.subscribe(["settings", "walk"], (state) => {
    $("drawing").hidden = !canDraw(state);
    $("pen").hidden = state.settings.data !== "drawn_classes";
    if (canDraw(state)) canvas.tabIndex = 0;
    else canvas.removeAttribute("tabindex");
  });
}
