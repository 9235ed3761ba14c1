// Make elements. Text always goes in as text, so a name can never become markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

export function shape(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function filled(made, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

export function option(value, text) {
  return element("option", { value }, text);
}

/** Call `move(across, up)`, with shares of the target's box, as a pointer presses or drags on it. */
export function onDrag(target, move) {
  const follow = (event) => {
    const box = target.getBoundingClientRect();
    move((event.clientX - box.left) / box.width, (box.bottom - event.clientY) / box.height);
  };
  // A finger that drags is scrolling the page, so only its tap counts.
  target.addEventListener("click", follow);
  target.addEventListener("pointerdown", (event) => {
    if (event.pointerType !== "touch") target.setPointerCapture(event.pointerId);
  });
  target.addEventListener("pointermove", (event) => {
    if (event.pointerType !== "touch" && target.hasPointerCapture(event.pointerId)) follow(event);
  });
}
