// Play, pause, step, reset, undo and redo; and how many epochs each frame asks for.

import { $, say } from "./dom.js";

const nextPaint = () => new Promise(requestAnimationFrame);

/** The epoch of the racer that is furthest behind, of those that can still train. */
export const slowestEpoch = (frames) =>
  Math.min(...frames.filter((frame) => !frame.ending).map((frame) => frame.epoch));

export function setUpPlayer(store) {
  const { epochs: lastEpoch } = store.state.offered.limits;
  const pauseAndSend = (action, options) => () => {
    store.update({ playing: false });
    store.send(action, options);
  };
  $("play").onclick = () => (store.state.playing ? store.update({ playing: false }) : play(store));
  $("step").onclick = pauseAndSend({ type: "train", epochs: 1, until: lastEpoch });
  $("reset").onclick = pauseAndSend({ type: "reset" });
  for (const type of ["undo", "redo"]) {
    // An action that is still waiting may give it something to do, or take that away.
    $(type).onclick = pauseAndSend((state) => ({ type: state[type] ? type : "inspect" }));
    store.subscribe([type, "settings"], (state) => {
      $(type).ariaDisabled = !state[type];
      $(type).title = state[type] ? `${$(type).textContent} ${state[type]}` : `Nothing to ${type}`;
    });
  }
  store.subscribe(["playing"], ({ playing }) => say($("play"), playing ? "Pause" : "Play"));
}

async function play(store) {
  const gesture = store.newGesture();
  const { epochs: lastEpoch } = store.state.offered.limits;
  store.update({ playing: gesture, notice: null });
  await store.select({ walking: false }); // this also waits for any action before it
  // Pressed at or after the epoch to pause at, Play runs on until another is chosen.
  let passed = store.state.settings.epochs;
  let [owed, then] = [1, performance.now()];
  while (store.state.playing === gesture) {
    const { epochs, speed } = store.state.settings;
    const behind = slowestEpoch(store.state.frames);
    if (epochs !== passed || behind < epochs) passed = null;
    const until = passed === null ? epochs : lastEpoch;
    if (behind >= until) break;
    // Quickening, the epochs double about twice a second: an even pace along the loss's axis.
    const rate = Number(speed) || Math.max(15, 1.3 * behind);
    const now = performance.now();
    [owed, then] = [owed + rate * Math.min(0.1, (now - then) / 1000), now];
    const action = { type: "train", epochs: Math.min(Math.floor(owed), lastEpoch), until };
    owed %= 1;
    const training = !action.epochs || store.send(action, { gesture, keepNotice: true });
    const [accepted] = await Promise.all([training, nextPaint()]);
    if (!accepted) break;
  }
  if (store.state.playing === gesture) store.update({ playing: false });
}
