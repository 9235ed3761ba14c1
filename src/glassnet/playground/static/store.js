// The page's state, and the one place that changes it.
//
// The server decides what an action does. Its reply replaces the state in one go, and a refusal
// changes nothing but the notice.

import { connect, Lost, Refusal } from "./connection.js";

const SLOW_MILLISECONDS = 1000;
const READOUT_MILLISECONDS = 120; // figures that change faster cannot be read, and slow the page

export class Store {
  state = Object.freeze({
    // From the server. See replies.py.
    offered: null,
    settings: null,
    address: null,
    table: null,
    data: null,
    frames: [], // one for each racer
    curves: [],
    selection: {},
    walk: null,
    fit: null, // the progress of the table's fit, and its model
    undo: "",
    redo: "",
    // The page's own.
    playing: false, // or the gesture of this spell of training
    pending: 0, // requests that have no reply yet
    slow: false, // whether a request to train is taking long
    notice: null, // a refusal: its words, and any file that may be read in another way
    lost: "", // why the connection has closed
    fitChoices: null, // the target, task and inputs, once the user has changed them
    cursor: null, // where the keyboard would draw
  });
  #listeners = [];
  #queue = Promise.resolve();
  #gestures = 0;
  #ask;

  async connect() {
    const { ask, greeting } = connect(({ message }) =>
      this.update({ lost: message, playing: false }),
    );
    this.#ask = ask;
    // With no greeting the page never starts, and the reason is on it.
    this.update({ offered: await greeting.catch(() => new Promise(() => {})) });
  }

  /** Call `render(state)` whenever one of these parts of the state is set. */
  subscribe(parts, render) {
    this.#listeners.push({ parts, render });
  }

  /** The same, but only a few times a second while training plays. */
  subscribeSlowly(parts, render) {
    let timer = null;
    const renderNow = () => {
      clearTimeout(timer);
      timer = null;
      render(this.state);
    };
    this.subscribe([...parts, "playing"], ({ playing }) => {
      if (playing) timer ??= setTimeout(renderNow, READOUT_MILLISECONDS);
      else renderNow();
    });
  }

  update(changes) {
    const before = this.state;
    this.state = Object.freeze({ ...before, ...changes });
    const changed = (part) => this.state[part] !== before[part];
    for (const { parts, render } of this.#listeners) {
      if ((this.state.data || parts.includes("lost")) && parts.some(changed)) render(this.state);
    }
  }

  /** A number to give every action of one drag or spell of training, which undo takes as one. */
  newGesture() {
    return ++this.#gestures;
  }

  /**
   * Actions wait their turn. `action`, and `select` for a change of the selection, may be functions
   * of the state at that time. Resolves to whether the action was carried out.
   */
  send(action, { select = {}, gesture = this.newGesture(), file, keepNotice = false } = {}) {
    return this.#enqueue(async () => {
      const now = (given) => (typeof given === "function" ? given(this.state) : given);
      const selection = { ...this.state.selection, ...now(select) };
      const request = { action: now(action), selection, gesture };
      const training = request.action.type === "train";
      const timer = training && setTimeout(() => this.update({ slow: true }), SLOW_MILLISECONDS);
      try {
        const { complaint, ...reply } = await this.#ask(request, await file);
        const notice = complaint ? { words: complaint } : keepNotice ? this.state.notice : null;
        this.update({ ...reply, curves: this.#extendedCurves(reply.frames), notice, slow: false });
        return true;
      } catch (error) {
        if (error instanceof Refusal) this.refuse(error.message, error.file);
        else if (!(error instanceof Lost)) reportError(error);
        return false;
      } finally {
        clearTimeout(timer);
      }
    });
  }

  /** `changes` are settings, or a function from the state to some. */
  change(changes, { restart = false, ...options } = {}) {
    const given = typeof changes === "function" ? changes : () => changes;
    return this.send((state) => ({ type: "change", changes: given(state), restart }), options);
  }

  select(select) {
    return this.send({ type: "inspect" }, { select, keepNotice: true });
  }

  /** Open the page's address, and then write it out in full. */
  async openAddress() {
    this.update({ playing: false });
    const action = { type: "open", address: location.hash.slice(1) };
    await this.send(action, { select: { walking: false, racer: 0 } });
    this.writeAddress();
  }

  writeAddress() {
    if (this.state.address) history.replaceState(null, "", `#${this.state.address}`);
  }

  /** Ask for something that is not part of the state, such as a download. */
  fetch(action) {
    return this.#enqueue(() => this.#ask({ action, selection: this.state.selection }));
  }

  refuse(words, file) {
    this.update({ notice: { words: words[0].toUpperCase() + words.slice(1), file }, slow: false });
  }

  #enqueue(work) {
    this.update({ pending: this.state.pending + 1 });
    const result = this.#queue
      .then(work)
      .finally(() => this.update({ pending: this.state.pending - 1 }));
    this.#queue = result.catch(() => {});
    return result;
  }

  #extendedCurves(frames) {
    return frames.map(({ curve_kept, curve }, racer) => [
      ...(this.state.curves[racer] ?? []).slice(0, curve_kept),
      ...curve,
    ]);
  }
}
