// Numbers and names as text.

const SOLVERS = {
  sgd: "Gradient descent",
  adam: "Adam",
  rprop: "Rprop",
  lbfgs: "L-BFGS",
  lm: "Levenberg-Marquardt",
  bayes: "Bayesian",
};

export const solverName = (solver) => SOLVERS[solver] ?? solver;

/** A weight's or a bias's name, as `explain` writes it. */
export const weightName = ({ layer, source, neuron }) =>
  source === null ? `b${layer}[${neuron}]` : `w${layer}[${source},${neuron}]`;

export const whole = new Intl.NumberFormat("en").format;

export function short(number, digits = 3) {
  if (!Number.isFinite(number)) return "–";
  const size = Math.abs(number);
  const rounded = Number(number.toPrecision(digits));
  const extreme = size && (size < 1e-4 || size >= 10 ** Math.max(7, digits));
  return (extreme ? rounded.toExponential() : String(rounded)).replace(/^-/, "−");
}

/** With enough digits to tell apart the values in a range, however far it is from 0. */
export function within(number, [low, high]) {
  const hidden = Math.log10(Math.max(Math.abs(low), Math.abs(high)) / (high - low || 1));
  const digits = Math.max(3, Math.ceil(hidden) + 3, Math.ceil(Math.log10(Math.abs(number) + 1)));
  return short(number, Math.min(15, digits));
}
