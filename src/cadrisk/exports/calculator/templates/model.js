// A finished model, one patient at a time. Each function mirrors the class of cadrisk.model with its tag.
// A row is an array of numbers, and NaN is missing. Risks have one entry for each question of the outcome.

const sum = (values) => values.reduce((total, value) => total + value, 0);
const dot = (weights, row) => weights.reduce((total, weight, at) => total + weight * row[at], 0);
const clip = (value, low, high) => Math.min(Math.max(value, low), high);
const expit = (margin) => 1 / (1 + Math.exp(-margin));
const single = Math.fround;

function logit(risk, edge) {
  const kept = clip(risk, edge, 1 - edge);
  return Math.log(kept / (1 - kept));
}

/** Each class's probability, as the risk of each class or worse. */
function toRisks(probabilities) {
  return probabilities.slice(1).map((_, at) => clip(sum(probabilities.slice(at + 1).reverse()), 0, 1));
}

function softmax(margins) {
  const odds = margins.map((margin) => Math.exp(margin - Math.max(...margins)));
  return odds.map((share) => share / sum(odds));
}

function toProbabilities(risks) {
  return [1, ...risks].map((risk, at) => Math.abs(risk - (risks[at] ?? 0)));
}

function neverRising(risks) {
  return risks.map((_, at) => Math.min(...risks.slice(0, at + 1)));
}

function interpolate(x, inputs, outputs) {
  const next = inputs.findIndex((input) => input > x);
  if (next === 0) return outputs[0];
  if (next === -1) return outputs[outputs.length - 1];
  const slope = (outputs[next] - outputs[next - 1]) / (inputs[next] - inputs[next - 1]);
  return slope * (x - inputs[next - 1]) + outputs[next - 1];
}

// Formulas

const OPERATIONS = {
  Add: (a, b) => a + b,
  Sub: (a, b) => a - b,
  Mult: (a, b) => a * b,
  Div: (a, b) => a / b,
  Pow: (a, b) => a ** b,
  USub: (a) => -a,
  Lt: (a, b) => a < b,
  LtE: (a, b) => a <= b,
  Gt: (a, b) => a > b,
  GtE: (a, b) => a >= b,
  Eq: (a, b) => a === b,
  NotEq: (a, b) => a !== b,
  And: (...parts) => parts.every(Boolean),
  Or: (...parts) => parts.some(Boolean),
  Not: (a) => !a,
  log: Math.log,
  exp: Math.exp,
  sqrt: Math.sqrt,
  abs: Math.abs,
  min: Math.min,
  max: Math.max,
};
const LARGEST_RESULT = 1e30;

function walk([operation, ...operands], row) {
  if (operation === "number") return operands[0];
  if (operation === "column") return row[operands[0]];
  const values = operands.map((operand) => walk(operand, row));
  return Number.isNaN(sum(values)) ? NaN : Number(OPERATIONS[operation](...values));
}

function evaluate(formula, row) {
  const value = walk(formula, row);
  return Math.abs(value) < LARGEST_RESULT ? value : NaN;
}

// Steps

function splineTerms(x, knots) {
  if (knots.length < 3) return [];
  const cube = (knot) => Math.max(x - knot, 0) ** 3;
  const [beforeLast, last] = knots.slice(-2);
  return knots.slice(0, -2).map((knot) => {
    const tail = (cube(last) * (beforeLast - knot) - cube(beforeLast) * (last - knot)) / (last - beforeLast);
    return (cube(knot) + tail) / (last - knots[0]) ** 2;
  });
}

/** The inverse of the normal distribution, by Newton's method on Marsaglia's series. */
function normalQuantile(share) {
  let x = 0;
  for (let step = Infinity; Math.abs(step) > 1e-8; x += step) {
    let series = 0;
    for (let term = x, odd = 3; series + term !== series; term *= (x * x) / odd, odd += 2) series += term;
    step = (share - 0.5) * Math.sqrt(2 * Math.PI) * Math.exp((x * x) / 2) - series;
  }
  return x;
}

const TAIL = 1e-7; // where the quantile transform ends

/** A value that fills several quantiles takes their middle. */
function toNormal(value, quantiles) {
  const last = quantiles.length - 1;
  const shares = quantiles.map((_, at) => at / last);
  const mirrored = (values) => values.map((one) => -one).reverse();
  const highest = interpolate(value, quantiles, shares);
  const lowest = -interpolate(-value, mirrored(quantiles), mirrored(shares));
  let share = (highest + lowest) / 2;
  if (value + TAIL > quantiles[last]) share = 1;
  if (value - TAIL < quantiles[0]) share = 0;
  return normalQuantile(clip(share, TAIL - Number.EPSILON, 1 - (TAIL - Number.EPSILON)));
}

const STEPS = {
  derived({ keep, formulas }, row) {
    return [...keep.map((column) => row[column]), ...formulas.map((formula) => evaluate(formula, row))];
  },

  filled({ categorical, seen, fill, indicated }, row) {
    const values = [...row];
    categorical.forEach((column, at) => {
      const code = seen[at].indexOf(row[column]);
      values[column] = code === -1 ? NaN : code;
    });
    const indicators = indicated.map((column) => Number(Number.isNaN(values[column])));
    return values.map((value, column) => (Number.isNaN(value) ? fill[column] : value)).concat(indicators);
  },

  scaled({ low, high, normalised, quantiles, centre, spread }, row) {
    const values = row.map((value, column) => clip(value, low[column], high[column]));
    normalised.forEach((column, at) => {
      const ofColumn = quantiles.map((quantile) => quantile[at]);
      values[column] = toNormal(values[column], ofColumn);
    });
    return values.map((value, column) => (value - centre[column]) / spread[column]);
  },

  expanded({ levels, knots }, row) {
    const terms = [];
    row.forEach((value, column) => {
      if (levels[column].length) terms.push(...levels[column].map((level) => Number(value === level)));
      else terms.push(value, ...splineTerms(value, knots[column]));
    });
    return terms;
  },

  scored({ cuts, points, if_missing }, row) {
    const band = (value, column) => cuts[column].filter((cut) => value >= cut).length;
    return row.map((value, column) =>
      Number.isNaN(value) ? if_missing[column] : points[column][band(value, column)],
    );
  },
};

// Multiple imputation

// Every patient meets the same few chances.
const deviates = new Map();

function deviateOf(chance) {
  if (!deviates.has(chance)) deviates.set(chance, normalQuantile(chance));
  return deviates.get(chance);
}

/** The quantile of a missing value's distribution that `chance` names. */
function draw({ columns, levels, coefficients, intercepts, spread }, row, chance) {
  const terms = columns.map((column, at) => (levels[at] === null ? row[column] : row[column] === levels[at]));
  const margins = coefficients.map((weights, margin) => dot(weights, terms) + intercepts[margin]);
  if (margins.length === 1) return margins[0] + spread * deviateOf(chance);
  const shares = softmax(margins);
  return shares.slice(1).filter((_, level) => sum(shares.slice(0, level + 1)) < chance).length;
}

/** A complete row once, and a row with gaps once for each imputation. */
function imputations({ filled, regressions, chances }, row) {
  const start = STEPS.filled(filled, row);
  const isGap = (column) => {
    const seen = filled.seen[filled.categorical.indexOf(column)];
    return seen ? !seen.includes(row[column]) : Number.isNaN(row[column]);
  };
  const gaps = [...row.keys()].filter(isGap);
  if (!gaps.length) return [start];
  return chances.map((rounds) => {
    const copy = [...start];
    for (const round of rounds) {
      for (const column of gaps) copy[column] = draw(regressions[column], copy, round[column]);
    }
    return copy;
  });
}

/** The rows that a predictor sees for one patient. */
function prepare(steps, row) {
  const apply = (step, copy) => (step.is === "imputed" ? imputations(step, copy) : [STEPS[step.is](step, copy)]);
  return steps.reduce((copies, step) => copies.flatMap((copy) => apply(step, copy)), [row]);
}

// Predictors

const LINKS = {
  logistic: (margins) => neverRising(margins.map(expit)),
  softmax: (margins) => toRisks(softmax(margins)),
  shares: toRisks,
  identity: (margins) => margins,
};

// XGBoost rounds every result to single precision.
const SINGLE_LINKS = {
  logistic: ([margin]) => [single(1 / single(1 + single(Math.exp(-margin))))],
  softmax(margins) {
    const odds = margins.map((margin) => single(Math.exp(single(margin - Math.max(...margins)))));
    return toRisks(odds.map((share) => single(share / single(sum(odds)))));
  },
  identity: (margins) => margins,
};

const LEAF = -1;
const LARGEST_LOG_RATIO = 50;

/** The values of the leaf that a row reaches in each tree. A value on a threshold goes left. */
function leavesOf({ left, right, column, threshold, values, sizes, precision }, row) {
  const rounded = precision === "float32" ? row.map(single) : row;
  let root = 0;
  return sizes.map((size) => {
    let node = root;
    while (left[node] !== LEAF) node = root + (rounded[column[node]] > threshold[node] ? right : left)[node];
    root += size;
    return values[node];
  });
}

function marginsOf(base, leaves) {
  return base.map((start, margin) => leaves.reduce((total, leaf) => total + leaf[margin], start));
}

const PREDICTORS = {
  linear({ coefficients, intercepts, link }, row) {
    return LINKS[link](coefficients.map((weights, margin) => dot(weights, row) + intercepts[margin]));
  },

  cox({ coefficients, baseline, questions }, row) {
    const ratios = coefficients.map((weights) => Math.exp(Math.min(dot(weights, row), LARGEST_LOG_RATIO)));
    let gathered = 0;
    let risk = 0;
    const byStep = baseline[0].map((ofEvent, step) => {
      const ofAnyCause = sum(ratios.map((ratio, cause) => ratio * baseline[cause][step]));
      const share = (ratios[0] * ofEvent) / Math.max(ofAnyCause, Number.MIN_VALUE);
      risk += Math.exp(-gathered) * -Math.expm1(-ofAnyCause) * share;
      gathered += ofAnyCause;
      return clip(risk, 0, 1);
    });
    return byStep.reverse().filter((_, at) => at % (byStep.length / questions) === 0);
  },

  trees(trees, row) {
    return LINKS[trees.link](marginsOf(trees.base, leavesOf(trees, row)));
  },

  single_trees(trees, row) {
    const leaves = leavesOf(trees, row);
    const margins = trees.base.map((start, margin) =>
      leaves.reduce((total, leaf) => single(total + leaf[margin]), start),
    );
    return SINGLE_LINKS[trees.link](margins);
  },

  symmetric_trees({ trees, base, link }, row) {
    const rounded = row.map(single);
    const leaves = trees.map(([columns, thresholds, values]) => {
      let leaf = 0;
      for (let depth = 0; depth < columns.length; depth++) {
        if (rounded[columns[depth]] > thresholds[depth]) leaf += 1 << depth;
      }
      return values[leaf];
    });
    return LINKS[link](marginsOf(base, leaves));
  },
};

// Layouts. `learned` gives the predictor's output for a row like those that it trained on.

function cumulativeRisk(byPeriod, passed) {
  let risk = 0;
  let eventFree = 1;
  byPeriod.forEach((hazards, period) => {
    const [stays, event] = toProbabilities(hazards);
    if (stays < 1) risk += eventFree * (event / (1 - stays)) * (1 - stays ** passed[period]);
    eventFree *= stays;
  });
  return clip(risk, 0, 1);
}

const LAYOUTS = {
  one_row_each: (layout, learned, row) => learned(row),

  /** `shares` says, by period and question, how much of the period has passed. */
  periods({ marks, shares, gives_score }, learned, row) {
    const byPeriod = marks.map((mark) => learned(row.concat(mark)));
    return shares[0].map((_, question) => {
      const passed = shares.map((ofPeriod) => ofPeriod[question]);
      return gives_score ? dot(passed, byPeriod.flat()) : cumulativeRisk(byPeriod, passed);
    });
  },
};

// Chains, stacks and the decision

const EDGES = { votes: 0.005, log_odds: 1e-12 };

/** Outputs on the scale where they are recalibrated and blended. */
function linear(outputs, scale) {
  return scale === "score" ? outputs : outputs.map((output) => logit(output, EDGES[scale]));
}

const blenderOf = (stack) => stack.levels[stack.levels.length - 1][0];
const scaleOf = (body) => (body.is === "chain" ? body.scale : scaleOf(blenderOf(body)));
const outputOf = (body, row) => BODIES[body.is](body, row);

const BODIES = {
  chain({ steps, predictor, layout }, row) {
    const learned = (prepared) => PREDICTORS[predictor.is](predictor, prepared);
    const outputs = prepare(steps, row).map((copy) => LAYOUTS[layout.is](layout, learned, copy));
    return outputs[0].map((_, question) => sum(outputs.map((output) => output[question])) / outputs.length);
  },

  stack(stack, row) {
    let below = [];
    let inputs = row;
    for (const level of stack.levels.slice(0, -1)) {
      const outputs = level.flatMap((member) => linear(outputOf(member, inputs), scaleOf(member)));
      below = below.concat(outputs);
      inputs = stack.passthrough ? below : outputs;
    }
    return outputOf(blenderOf(stack), inputs);
  },
};

const CALIBRATIONS = {
  platt: (x, [intercept, slope]) => expit(intercept + slope * x),
  isotonic: (x, [inputs, risks]) => interpolate(x, inputs, risks),
};

function risksOf({ body, decision }, row) {
  const outputs = outputOf(body, row);
  if (decision.calibration === "none") return outputs;
  const calibrate = CALIBRATIONS[decision.calibration];
  return neverRising(linear(outputs, decision.scale).map((x, at) => calibrate(x, decision.curves[at])));
}
