// Between a value, its share of an axis, and its text.

const MOST_CATEGORIES = 12;

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export function shareOf({ low, high, log }, value) {
  if (high === low) return 0.5;
  return log ? Math.log(value / low) / Math.log(high / low) : (value - low) / (high - low);
}

export function valueAt({ low, high, log }, share) {
  return log ? low * (high / low) ** share : low + share * (high - low);
}

/** A value within the input's range, with no more digits than a slider can tell apart. */
export function tidy(input, value) {
  if (value <= input.low || value >= input.high) return clamp(value, input.low, input.high);
  const step = 10 ** -input.decimals;
  const stepped = Number((Math.round(value / step) * step).toPrecision(15));
  const rounded = input.log ? Number(value.toPrecision(3)) : stepped;
  return clamp(input.whole ? Math.round(rounded) : rounded, input.low, input.high);
}

/** The values at which to draw an input. Of many categories, the `current` one is always there. */
export function valuesToDraw(input, count, current) {
  if (input.labels) {
    const shown = [...input.labels.keys()].slice(0, MOST_CATEGORIES);
    if (current >= MOST_CATEGORIES) shown[MOST_CATEGORIES - 1] = current;
    return shown;
  }
  const values = Array.from({ length: count }, (_, k) => valueAt(input, k / (count - 1)));
  return input.whole ? [...new Set(values.map(Math.round))] : values;
}

/** Whether a comma could as well mark thousands as decimals, as in 1,200. */
export const isAmbiguous = (text) => /^[-+−]?[1-9]\d{0,2},\d{3}$/.test(text.trim());

/** What was typed, with a point or a comma: null if it is blank, and NaN if it is no number. */
export function numberFrom(text) {
  const plain = text.trim().replaceAll("−", "-").replace(",", ".");
  if (!plain) return null;
  const isNumber = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(plain) && !isAmbiguous(text);
  return isNumber && Number.isFinite(Number(plain)) ? Number(plain) : Number.NaN;
}

/** At least four digits, and enough to show a difference as small as `resolution`. */
export function numberText(value, resolution = 0) {
  const needed = resolution > 0 ? Math.ceil(Math.log10(Math.abs(value) / resolution)) + 2 : 0;
  const rounded = Number(value.toPrecision(clamp(needed || 0, 4, 12)));
  return rounded !== 0 && (Math.abs(rounded) < 1e-4 || Math.abs(rounded) >= 1e9)
    ? rounded.toExponential()
    : String(rounded);
}

/** Never 0% or 100%, which no model can know. */
export function percentText(share) {
  if (share < 0.0005) return "<0.1%";
  return share > 0.9995 ? ">99.9%" : `${(100 * share).toFixed(1)}%`;
}

export function inputText(input, value) {
  if (value === null) return "(blank)";
  return input.labels ? input.labels[value] : String(value);
}

/** An axis that holds these numbers and ends on round ones, with its ticks. */
export function roundAxis(low, high, log) {
  if (log && low > 0 && high > 30 * low) {
    const [first, last] = [Math.floor(Math.log10(low)), Math.ceil(Math.log10(high))];
    const ticks = [first, Math.round((first + last) / 2), last].map((power) => 10 ** power);
    return { low: ticks[0], high: ticks[2], log, ticks };
  }
  const span = Math.max(high - low, 1e-9 * Math.abs(high)) || 1;
  const unit = 10 ** Math.floor(Math.log10(span / 4));
  const step = unit * [1, 2, 5, 10].find((factor) => factor * unit >= span / 4);
  const [first, last] = [Math.floor(low / step), Math.ceil(high / step)];
  const ticks = Array.from({ length: Math.max(2, last - first + 1) }, (_, k) => (first + k) * step);
  return { low: ticks[0], high: ticks.at(-1), log: false, ticks };
}
