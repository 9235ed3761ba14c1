// Keyboard shortcuts. They work after a click on any control. A control that was reached with Tab
// keeps the keys that it needs, so that the page can be used with no mouse.

import { $ } from "./dom.js";

const BUTTONS = { " ": "play", s: "step", r: "reset" };

export function setUpShortcuts() {
  let tabbed = false;
  document.addEventListener(
    "pointerdown",
    () => {
      tabbed = false;
    },
    true,
  );

  const buttonFor = (event) => {
    const [key, { target }] = [event.key.toLowerCase(), event];
    if (document.querySelector("dialog[open]") || event.altKey) return null;
    if (event.ctrlKey || event.metaKey)
      return { z: event.shiftKey ? "redo" : "undo", y: "redo" }[key];
    const needed = target.matches(key === " " ? "button, select, [type=checkbox]" : "select");
    return tabbed && needed ? null : BUTTONS[key];
  };
  document.addEventListener("keydown", (event) => {
    tabbed ||= event.key === "Tab";
    const button = buttonFor(event);
    if (!button) return;
    event.preventDefault();
    if (event.target.type === "number") event.target.blur(); // what was typed counts first
    if (!(event.repeat && button === "play")) $(button).click();
  });
  // Firefox presses a focused button or box when Space comes up.
  document.addEventListener("keyup", (event) => buttonFor(event) && event.preventDefault());
}
