// Build the page, and keep its pictures up to date without ever holding up a slider.
//
// The prediction is shown at once. The curves and the map need thousands more, so those are worked
// out a few milliseconds a frame: first as drafts, and then finely if the inputs stay still.

import { pinCase } from "./cases.js";
import { control } from "./controls.js";
import { Curve, sharedAxis } from "./curve.js";
import { byId, element, option } from "./dom.js";
import { PairMap } from "./map.js";
import { showResult } from "./result.js";
import {
  answerAt,
  change,
  classifies,
  description,
  inputs,
  onChange,
  outputName,
  outputs,
  state,
} from "./state.js";

const WORK_A_FRAME = 8; // milliseconds
const PASSES = 2;

const curves = inputs.map((_, slot) => new Curve(slot));
const numeric = [...inputs.keys()].filter((slot) => inputs[slot].high > inputs[slot].low);
const map = numeric.length > 1 ? new PairMap(numeric) : null;
const jobs = [...curves, map].filter(Boolean).map((view) => ({
  view,
  key: null,
  passes: 0, // that are done for this key
  visible: true,
}));
let answer = null;
let axis = null;
let running = null;
let frame = 0;

/** Those that can be seen come first, then the drafts, then the one that has waited longest. */
function nextJob() {
  for (const job of jobs) {
    const key = job.view.key();
    if (key !== job.key) Object.assign(job, { key, passes: 0 });
  }
  const urgency = (job) => job.passes + (job.visible ? 0 : PASSES);
  const [job] = jobs.filter((one) => one.passes < PASSES).sort((a, b) => urgency(a) - urgency(b));
  if (!job) return null;
  jobs.push(...jobs.splice(jobs.indexOf(job), 1));
  return { job, key: job.key, steps: job.view.compute(job.passes === 0) };
}

function work() {
  const deadline = performance.now() + WORK_A_FRAME;
  if (running?.job.passes > 0 && running.key !== running.job.view.key()) running = null;
  running ??= nextJob();
  while (running && performance.now() < deadline) {
    if (running.steps.next().done) {
      running.job.passes++;
      running = nextJob();
    }
  }
  axis = sharedAxis(curves, answer, axis, !running);
  for (const { view } of jobs) view.draw(axis, answer);
  byId("profile").setAttribute("aria-busy", Boolean(running));
  frame = running ? requestAnimationFrame(work) : 0;
}

function build() {
  for (const [slot, curve] of curves.entries()) {
    const { field, below } = control(slot);
    const name = element("label", { for: field.id }, inputs[slot].name);
    const head = element("div", { class: "head" }, name, field);
    byId("inputs").append(
      element("div", { class: "input" }, head, curve.box, curve.names, ...below),
    );
  }
  const watcher = new IntersectionObserver((entries) => {
    for (const { target, isIntersecting } of entries) {
      jobs.find((job) => job.view.box === target).visible = isIntersecting;
    }
  });
  for (const { view } of jobs) watcher.observe(view.box);

  const { predicted } = answerAt(state.values);
  const first = [...outputs.keys()].filter((k) => outputs[k].target === outputs[0].target);
  if (classifies)
    state.output = first.reduce((best, k) => (predicted[k] > predicted[best] ? k : best));
  byId("output").append(...outputs.map((output, k) => option(k, outputName(output))));
  byId("output").value = state.output;
  byId("output").addEventListener("input", ({ target }) =>
    change({ output: Number(target.value) }),
  );
  byId("keep-total").addEventListener("input", ({ target }) =>
    change({ keepsTotals: target.checked }),
  );
  byId("reset").addEventListener("click", () => change({ values: description.start }));
  byId("pin").addEventListener("click", pinCase);
  byId("output-choice").hidden = outputs.length < 2;
  byId("mixture-choice").hidden = !description.mixtures.length;
  byId("pair").hidden = !map;
}

build();
onChange(() => {
  answer = answerAt(state.values);
  showResult(answer, state);
  byId("profile").setAttribute("aria-busy", true);
  if (!frame) frame = requestAnimationFrame(work);
});
change({});
