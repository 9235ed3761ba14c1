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

export function download(name, text) {
  const href = URL.createObjectURL(new Blob([text]));
  element("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}

const SIDEWAYS_PIXELS = 8;

/**
 * Call `move(across, up)`, with shares of the target's box, as a pointer clicks or drags on it.
 * A finger that drags is scrolling the page, unless it goes `sideways` and that is allowed.
 */
export function onDrag(target, move, { sideways = false } = {}) {
  let [start, dragging] = [null, false];
  const follow = (event) => {
    const box = target.getBoundingClientRect();
    move((event.clientX - box.left) / box.width, (box.bottom - event.clientY) / box.height);
  };
  const listen = (type, act) =>
    target.addEventListener(type, (event) => event.target.tagName === "INPUT" || act(event));
  listen("click", follow);
  listen("pointerdown", (event) => {
    [start, dragging] = [event, event.pointerType !== "touch"];
    target.setPointerCapture(event.pointerId);
  });
  listen("pointermove", (event) => {
    if (!target.hasPointerCapture(event.pointerId)) return;
    const [across, down] = [event.clientX - start.clientX, event.clientY - start.clientY];
    dragging ||= sideways && Math.abs(across) > Math.max(SIDEWAYS_PIXELS, 2 * Math.abs(down));
    if (dragging) follow(event);
  });
}
