// The share of parts that keep the typed limits, when the inputs scatter by the typed tolerances.
//
// As in `propagate`, scatter and noise make the yield, and the model's doubt makes its interval.

import { byId, element } from "./dom.js";
import { numberFrom, numberText, percentText } from "./scales.js";
import {
  change,
  description,
  nearestTurn,
  onChange,
  outputs,
  specifications,
  state,
} from "./state.js";

const [DRAFT_PARTS, PARTS, DOUBTS] = [64, 1024, 200];
const STRAYING = 0.02;

export class Yield {
  box = byId("yield");

  constructor() {
    for (const { key, label, isLimit } of specifications) {
      const field = element("input", { type: "text", autocomplete: "off", name: key });
      field.addEventListener("input", () =>
        change({ specified: { ...state.specified, [key]: field.value } }),
      );
      onChange(() => {
        const text = state.specified[key] ?? "";
        if (field.value !== text) field.value = text;
        field.setAttribute("aria-invalid", !isUsable(numberFrom(text), isLimit));
      });
      byId(isLimit ? "limits" : "tolerances").append(
        element("label", {}, element("span", {}, label), field),
      );
    }
  }

  key() {
    return JSON.stringify([state.values, state.specified]);
  }

  /** Yields after each part, so that the page can pause the work. */
  *compute(isDraft) {
    const [{ values }, { fault, deviations, limits }] = [state, typedSpecification()];
    const show = (...lines) =>
      byId("parts").replaceChildren(...lines.map((line) => element("p", {}, ...line)));
    const center = globalThis.model.predict(values);
    if (fault) return show([element("mark", {}, fault)]);
    if (!center.every(Number.isFinite)) return show();
    if (!deviations.length && !limits.length) return show();
    const count = deviations.length ? (isDraft ? DRAFT_PARTS : PARTS) : 1;
    const [scores, parts] = [normalScores(count, deviations.length), []];
    for (let part = 0; part < count; part++) {
      const row = [...values];
      for (const [k, { slot, size }] of deviations.entries())
        if (row[slot] !== null) row[slot] += size * scores[k][part];
      parts.push(partAt(row, center));
      yield;
    }
    const straying = mean(parts.map(({ unfamiliar }) => Number(unfamiliar)));
    const warning = `Take care: ${percentText(straying)} of the parts are unlike the data.`;
    show(
      ...(limits.length ? [yieldLine(parts, limits)] : []),
      ...(limits.length ? limits.map(({ output }) => output) : [state.output]).map((k) => [
        spreadText(parts, k),
      ]),
      ...(straying > STRAYING && count > 1 ? [[element("mark", {}, warning)]] : []),
    );
  }

  draw() {}
}

const isUsable = (number, isLimit) => !Number.isNaN(number) && (isLimit || number >= 0);
const mean = (numbers) => numbers.reduce((sum, number) => sum + number, 0) / numbers.length;

function typedSpecification() {
  const [deviations, ends] = [
    [],
    outputs.map((_, output) => ({ output, min: -Infinity, max: Infinity })),
  ];
  for (const { key, label, isLimit, slot, output, side } of specifications) {
    const number = numberFrom(state.specified[key] ?? "");
    if (!isUsable(number, isLimit))
      return { fault: `“${label}” needs a number${isLimit ? "" : " that is not negative"}.` };
    if (isLimit && number !== null) ends[output][side] = number;
    if (!isLimit && number > 0) deviations.push({ slot, size: number });
  }
  const crossed = ends.find(({ min, max }) => min >= max);
  if (crossed) return { fault: `The limits of ${outputs[crossed.output].target} leave no room.` };
  return { deviations, limits: ends.filter(({ min, max }) => min > -Infinity || max < Infinity) };
}

function partAt(row, center) {
  const means = globalThis.model
    .predict(row)
    .map((y, k) => nearestTurn(y, center[k], outputs[k].period));
  const none = means.map(() => 0);
  const [totals, doubts] = globalThis.model.deviations?.(row) ?? [none, none];
  const noises = totals.map((total, k) => Math.sqrt(Math.max(total ** 2 - doubts[k] ** 2, 0)));
  return { means, noises, doubts, unfamiliar: globalThis.model.unfamiliar(row) };
}

/** For each dimension, evenly spread normal numbers: a Kronecker sequence, through Box and Muller. */
function normalScores(count, dimensions) {
  const primes = [];
  for (let n = 2; primes.length < 2 * dimensions; n++)
    if (primes.every((prime) => n % prime)) primes.push(n);
  return Array.from({ length: dimensions }, (_, k) => {
    const scores = Array.from({ length: count }, (_, point) => {
      const [u, v] = [0, 1].map((j) => ((point + 0.5) * Math.sqrt(primes[2 * k + j])) % 1);
      return Math.sqrt(-2 * Math.log(u)) * Math.cos(2 * Math.PI * v);
    });
    const middle = mean(scores);
    const deviation = Math.sqrt(mean(scores.map((score) => (score - middle) ** 2)));
    return scores.map((score) => (score - middle) / deviation);
  });
}

/** Within 0.0002 of the normal distribution. */
const normalShare = (z) => (1 + Math.tanh(0.7988 * z * (1 + 0.04417 * z * z))) / 2;

/** That this part keeps these limits, if the model's curve is off by `shift` of its deviations. */
function chance({ means, noises, doubts }, { output, min, max }, shift) {
  const [predicted, noise, { log, period, floor, ceiling }] = [
    means[output],
    noises[output],
    outputs[output],
  ];
  const middle = nearestTurn(predicted, (min + max) / 2, Number.isFinite(max - min) && period);
  const below = (limit) => {
    if (limit <= (floor ?? (log ? 0 : -Infinity))) return 0;
    if (limit >= (ceiling ?? Infinity)) return 1;
    const gap = log
      ? middle * Math.log(limit / middle) + noise ** 2 / (2 * middle)
      : limit - middle;
    return normalShare((gap - shift * doubts[output]) / (noise || Number.MIN_VALUE));
  };
  return below(max) - below(min);
}

function yieldLine(parts, limits) {
  const shareAt = (shifts) =>
    mean(
      parts.map((part) =>
        limits.reduce((share, ends, k) => share * chance(part, ends, shifts[k]), 1),
      ),
    );
  const [within, draws] = [shareAt(limits.map(() => 0)), normalScores(DOUBTS, limits.length)];
  const shown = (value, kind) => element("data", { value, class: kind }, percentText(value));
  const line = [element("strong", {}, shown(within, "within")), " of parts keep the limits"];
  if (!description.knowsItsDoubt) return line;
  const shares = draws[0].map((_, draw) => shareAt(draws.map((scores) => scores[draw])));
  shares.sort((a, b) => a - b);
  const [low, high] = [
    Math.min(shares[0.025 * DOUBTS], within),
    Math.max(shares.at(-0.025 * DOUBTS), within),
  ];
  return [
    ...line,
    " (",
    shown(low, "low"),
    " to ",
    shown(high, "high"),
    ", given the model's doubt)",
  ];
}

function spreadText(parts, k) {
  const average = mean(parts.map(({ means }) => means[k]));
  const variance = mean(
    parts.map(({ means, noises }) => (means[k] - average) ** 2 + noises[k] ** 2),
  );
  const deviation = Number(Math.sqrt(variance).toPrecision(3));
  return `${outputs[k].target} averages ${numberText(average, deviation)}, with a standard deviation of ${numberText(deviation)}.`;
}
