// Elements are only ever filled with text, so that no name from a table is read as HTML.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Each choice is a value, or [value, words], or [value, words, disabled]. */
export function offer(select, choices) {
  const options = choices.map((choice) => {
    const [value, words, disabled = false] = Array.isArray(choice) ? choice : [choice, choice];
    return Object.assign(new Option(words, value), { disabled });
  });
  select.replaceChildren(...options);
}

/** Columns as choices. One that cannot be chosen says why. */
export const columnChoices = (columns) =>
  columns.map(([name, obstacle]) => (obstacle ? [name, `${name} (${obstacle})`, true] : name));

/** A live region announces every write, so it is written only when it changes. */
export function say(target, words) {
  if (target.textContent !== words) target.textContent = words;
}

/** Replace an element's children, and keep the focus on the one that has the same id. */
export function refill(parent, children) {
  const focused = parent.contains(document.activeElement) && document.activeElement.id;
  parent.replaceChildren(...children);
  if (focused) $(focused)?.focus({ preventScroll: true });
}

const typing = new WeakSet();
document.addEventListener("input", ({ target }) => {
  if (["number", "text"].includes(target.type)) typing.add(target);
});
for (const end of ["change", "focusout"]) {
  document.addEventListener(end, ({ target }) => typing.delete(target), true);
}

/** Put a value in a control, unless the user is in the middle of typing or dragging another. */
export function showValue(control, value) {
  const dragged = control.type === "range" && control.matches(":active");
  if (typing.has(control) || dragged) return;
  if (control.type === "checkbox") control.checked = value;
  else if (control.value !== String(value)) {
    const unlisted =
      control.options && ![...control.options].some((option) => option.value === String(value));
    if (unlisted) control.add(new Option(value));
    control.value = value;
  }
}

/** Draw again when an element changes its size. */
export function onResize(target, store, draw) {
  new ResizeObserver(() => store.state.data && draw(store.state)).observe(target);
}
