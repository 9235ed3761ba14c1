// What the page says about training: the readouts, the status line, and any problem.

import { $, say } from "./dom.js";
import { short, solverName, whole } from "./format.js";
import { slowestEpoch } from "./player.js";

const INTRODUCTIONS = {
  sine: "A network learns sin x from 20 points. Press Play.",
  xor: "A network learns exclusive or from its four rows. Press Play.",
  drawn_classes: "Draw some points of each class, then press Play.",
  drawn_curve: "Draw some points along a curve, then press Play.",
};
const ENDINGS = {
  converged: "converged, so more epochs would not help.",
  stalled: "stalled. If the loss is too high, try another seed or more neurons.",
  diverged: "diverged.",
  epochs: "run for as many epochs as the page allows.",
};
const RATE_SETTINGS = ["learning_rate", "rival_rate"];

export function setUpStatus(store) {
  store.subscribe(["frames"], ({ frames, selection }) =>
    say($("epoch"), whole(frames[selection.racer].epoch)),
  );
  store.subscribeSlowly(["frames", "slow"], showReadouts);
  store.subscribe(["notice", "lost", "frames"], showProblem);
  store.subscribe(["pending", "playing"], ({ pending, playing }) => {
    const busy = String(Boolean(pending || playing));
    if ($("result").ariaBusy !== busy) $("result").ariaBusy = busy;
  });
  $("dismiss").onclick = () => store.update({ notice: null });
  $("advice").onclick = () =>
    store.change(({ frames }) =>
      Object.fromEntries(
        frames.flatMap(({ safe_rate }, racer) =>
          safe_rate ? [[RATE_SETTINGS[racer], safe_rate]] : [],
        ),
      ),
    );
}

function showReadouts(state) {
  const frame = state.frames[state.selection.racer];
  say($("training-loss"), short(frame.training_loss));
  say($("test-loss"), short(frame.test_loss));
  say($("status"), status(state));
}

function status({ settings: { data, epochs }, frames, walk, slow, playing }) {
  if (slow) return "Compiling this solver for your processor. That is needed only once.";
  if (walk)
    return "Click a training point in the picture, then walk through the network with Next and Back.";
  const restored = frames.find((frame) => frame.rolled_back);
  if (restored)
    return `Back to the weights of epoch ${whole(restored.epoch)}, from before it diverged. Press Play.`;
  const sentences = frames
    .filter(({ ending }) => ending)
    .map(({ solver, ending }) => `${solverName(solver)} has ${ENDINGS[ending]}`);
  const epoch = slowestEpoch(frames);
  if (epoch === Infinity) return sentences.join(" ");
  if (epoch > epochs) {
    const outcome = playing ? "so training will not pause" : "so Play will run on with no pause";
    sentences.push(
      `Epoch ${whole(epochs)} has already passed, ${outcome}. Choose a later one, or Reset.`,
    );
  } else if (epoch === epochs)
    sentences.push(`Paused at ${whole(epochs)} epochs. Press Play to go on.`);
  if (sentences.length) return sentences.join(" ");
  if (epoch) return "Click a line to change its weight, or point at a neuron to see it larger.";
  return INTRODUCTIONS[data] ?? "Press Play, or the space bar.";
}

/** A refusal stays until it is dismissed or the user does something else. */
function showProblem({ lost, notice, frames, settings }) {
  const diverged = frames.flatMap((frame, racer) =>
    frame.ending === "diverged" ? [divergence(frame, settings[RATE_SETTINGS[racer]])] : [],
  );
  const words = lost || notice?.words || diverged.join(" ");
  if (!words && $("notice").hidden) return;
  const rates = new Set(frames.map((frame) => frame.safe_rate).filter(Boolean));
  $("notice").hidden = !words;
  say($("problem"), words);
  $("dismiss").hidden = Boolean(lost) || !notice;
  $("fix-reading").hidden = Boolean(lost) || !notice?.file;
  $("advice").hidden = Boolean(lost || notice) || !rates.size;
  say($("advice"), `Use ${[...rates].join(" and ")}`);
  if (!lost) return;
  document.body.classList.add("stopped");
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  for (const part of document.querySelectorAll("header, main, #lesson")) part.inert = true;
}

function divergence({ solver, safe_rate }, rate) {
  const advice = safe_rate
    ? `the learning rate ${rate} is too large here. Try ${safe_rate}, which goes back to the last sound weights.`
    : "the weights are too large. Press Undo or Reset.";
  return `${solverName(solver)} has diverged: ${advice}`;
}
