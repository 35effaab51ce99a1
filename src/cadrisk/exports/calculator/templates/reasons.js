// A patient's main reasons: SHAP values of the log-odds, against rows that belong to no patient.

// Enough for every background row with 60 predictors, and few enough for a phone.
const MOST_EVALUATIONS = 8000;
const FEWEST_BACKGROUND_ROWS = 16;

/** Park and Miller's generator, so that the same patient always gets the same reasons. */
function seededRandom() {
  let state = 1;
  return () => (state = (state * 48271) % 2147483647) / 2147483647;
}

function shuffled(length, random) {
  const keys = Array.from({ length }, random);
  return [...keys.keys()].sort((a, b) => keys[a] - keys[b]);
}

/** How many rows a model's predictors may see for one patient, over periods and imputations. */
function rowsPerPatient(body) {
  if (body.is === "stack") return Math.max(...body.levels[0].map(rowsPerPatient));
  const imputed = body.steps.find((step) => step.is === "imputed");
  return (imputed?.chances.length ?? 1) * (body.layout.marks?.length ?? 1);
}

/**
 * Walks from each background row to the patient, a column at a time, in a random order and in its reverse.
 * Returns each column's mean change in the log-odds of the outcome's first question.
 * It yields after each walk, so that the page can stay responsive.
 */
function* contributions(model, patient, background) {
  const logOdds = (row) => logit(risksOf(model, row)[0], EDGES[model.decision.scale] ?? EDGES.log_odds);
  const affordable = Math.floor(MOST_EVALUATIONS / (2 * patient.length * rowsPerPatient(model.body)));
  const starts = background.slice(0, Math.max(affordable, FEWEST_BACKGROUND_ROWS));
  const random = seededRandom();
  const totals = patient.map(() => 0);
  for (const start of starts) {
    const forwards = shuffled(patient.length, random);
    for (const order of [forwards, [...forwards].reverse()]) {
      const row = [...start];
      let before = logOdds(row);
      for (const column of order.filter((column) => !Object.is(start[column], patient[column]))) {
        row[column] = patient[column];
        const after = logOdds(row);
        totals[column] += after - before;
        before = after;
      }
      yield;
    }
  }
  return totals.map((total) => total / (2 * starts.length));
}
