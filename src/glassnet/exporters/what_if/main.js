// Build the page, and keep its pictures up to date without ever holding up a slider.
//
// The prediction is shown at once. The curves and the map need thousands more, so those are worked
// out a few milliseconds a frame: first as drafts, and then finely if the inputs stay still.

import { addressOf, stateAt } from "./address.js";
import { setUpCases } from "./cases.js";
import { control } from "./controls.js";
import { Curve, sharedAxis } from "./curve.js";
import { byId, element, option } from "./dom.js";
import { PairMap } from "./map.js";
import { Reasons } from "./reasons.js";
import { showResult } from "./result.js";
import {
  answerAt,
  change,
  INITIAL,
  inputs,
  mixtures,
  numericSlots,
  onChange,
  outputName,
  outputs,
  setValues,
  specifications,
  state,
} from "./state.js";
import { Yield } from "./tolerances.js";

const WORK_PER_FRAME = 8; // milliseconds
const PASSES = 2;
// Browsers refuse a page that changes its address too often.
const [ADDRESS_BURST, ADDRESS_MILLISECONDS] = [30, 500];

const blankPage = document.documentElement.cloneNode(true);
const curves = inputs.map((_, slot) => new Curve(slot));
const map = numericSlots.length > 1 ? new PairMap() : null;
const views = [...curves, map, new Reasons(), specifications.length > 0 && new Yield()];
const jobs = views.filter(Boolean).map((view) => ({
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
  const [job] = jobs.filter((job) => job.passes < PASSES).sort((a, b) => urgency(a) - urgency(b));
  if (!job) return null;
  jobs.push(...jobs.splice(jobs.indexOf(job), 1));
  return { job, key: job.key, steps: job.view.compute(job.passes === 0) };
}

function work() {
  const deadline = performance.now() + WORK_PER_FRAME;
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

  byId("output").append(...outputs.map((output, k) => option(k, outputName(output))));
  byId("output").addEventListener("input", ({ target }) =>
    change({ output: Number(target.value) }),
  );
  byId("keep-total").addEventListener("input", ({ target }) =>
    change({ keepsTotals: target.checked }),
  );
  byId("reset").addEventListener("click", () => setValues(INITIAL.values));
  byId("output-choice").hidden = outputs.length < 2;
  byId("mixture-choice").hidden = !mixtures.length;
  byId("pair").hidden = !map;
  byId("yield").hidden = !specifications.length;
  setUpCases(blankPage);
}

function draw() {
  answer = answerAt(state.values);
  showResult(answer, state);
  byId("output").value = state.output;
  byId("keep-total").checked = state.keepsTotals;
  byId("notice").textContent = state.notice;
  byId("profile").setAttribute("aria-busy", true);
  if (!frame) frame = requestAnimationFrame(work);
}

/** The address follows the state at once or, in a long drag, twice a second. */
function followAddress() {
  let [written, due, timer] = ["", -Infinity, 0];
  const write = () => {
    const [address, now] = [addressOf(state), performance.now()];
    clearTimeout(timer);
    if (address === written) return;
    if (now < due) timer = setTimeout(write, due - now);
    else {
      due = Math.max(due, now - ADDRESS_BURST * ADDRESS_MILLISECONDS) + ADDRESS_MILLISECONDS;
      written = address;
      history.replaceState(null, "", new URL(`#${address}`, location.href));
    }
  };
  const read = () => {
    const opened = stateAt(location.hash.slice(1) || (blankPage.dataset.address ?? ""));
    written = addressOf(opened);
    change(opened);
  };
  onChange(write);
  addEventListener("hashchange", read);
  read();
}

build();
onChange(draw);
followAddress();
// After Back, a browser may put its own memory of the fields into them.
addEventListener("pageshow", () => change({}));
