// The guided lessons. Each is an address, so that a teacher can link to it.

import { $, offer, say } from "./dom.js";

export function setUpLessons(store) {
  const { lessons } = store.state.offered;
  const names = Object.keys(lessons);
  const next = ({ settings }) => names[names.indexOf(settings.lesson) + 1];
  const titles = names.map((name, index) => [name, `${index + 1}. ${lessons[name].title}`]);
  offer($("lessons"), [["", "Lessons"], ...titles]);

  const open = (name) => {
    history.pushState(null, "", `#lesson=${name}`); // so that Back returns to the work before it
    store.openAddress();
  };
  $("lessons").onchange = () => {
    if ($("lessons").value) open($("lessons").value);
    $("lessons").value = "";
  };
  $("next-lesson").onclick = () => open(next(store.state));
  $("close-lesson").onclick = () => store.change({ lesson: "closed" });
  $("experiment").onclick = () => {
    store.update({ playing: false });
    store.change(lessons[store.state.settings.lesson].changes, { restart: true });
  };

  store.subscribe(["settings"], (state) => {
    const lesson = lessons[state.settings.lesson];
    $("lesson").hidden = !lesson;
    if (!lesson) return;
    const tried = Object.entries(lesson.changes).every(
      ([name, value]) => String(state.settings[name]) === String(value),
    );
    say($("lesson-title"), lesson.title);
    say($("lesson-text"), tried ? lesson.outcome : lesson.text);
    say($("experiment"), `Then try: ${lesson.experiment}`);
    $("experiment").hidden = tried;
    $("next-lesson").hidden = !next(state);
  });
}
