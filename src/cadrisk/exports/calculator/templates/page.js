// The form and its result. Text reaches the page only through `textContent`.

const data = JSON.parse(document.getElementById("data").textContent);
const { model, fields, words } = data;
const background = data.background.map((row) => row.map((value) => value ?? NaN));

const REASONS = 3;
const SMALLEST_REASON = 0.05; // in log-odds; a smaller one would show as odds times 1.0
const MOST_NAMED = 4;
const PAUSE = 450; // milliseconds without typing, so that half a number is not called wrong
const SLICE = 30; // milliseconds of work that a typist does not notice

const byId = (id) => document.getElementById(id);
const form = byId("patient");
const boxes = [...form.querySelectorAll(".field")];

function element(tag, className, text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

function percent(share) {
  if (share < 0.001) return "<0.1%";
  if (share > 0.999) return ">99.9%";
  return `${(100 * share).toFixed(1)}%`;
}

function named(chosen) {
  const labels = chosen.slice(0, MOST_NAMED).map((field) => field.label);
  const more = chosen.length - labels.length;
  return labels.join(", ") + (more ? ` and ${more} more` : "");
}

// Reading the form

const isImputed = (reading) => reading.note === words.imputed;

/** Null until the field is answered. */
function readField(field, at) {
  if (boxes[at].querySelector(".unmeasured:checked")) return readNotMeasured(field, words);
  const answer = form.elements[`field-${at}`].value;
  if (!answer.trim()) return null;
  return field.levels.length ? readLevel(field, Number(answer), words) : readNumber(field, answer, words);
}

/** Why there is no risk, or nothing if there is one. */
function obstacle(readings) {
  const wrong = fields.filter((_, at) => readings[at]?.error);
  const open = fields.filter((_, at) => !readings[at]);
  if (wrong.length) return `Please correct ${named(wrong)}.`;
  if (open.length === fields.length) return "Answer each question to see the risk.";
  if (open.length) return `Still to answer: ${named(open)}.`;
  if (readings.every(({ value, isBlank }) => isBlank || Number.isNaN(value))) {
    return "No predictor has a value, so there is no risk.";
  }
  return "";
}

// Showing the result

function bar(label, share, figure, className = "") {
  const fill = element("span", "fill");
  fill.style.width = `${100 * share}%`;
  const track = element("span", "track");
  track.append(fill);
  const item = element("li", className);
  item.append(element("span", "label", label), " ", element("span", "figure", figure), track);
  return item;
}

function showParts(risks) {
  const shares = data.is_graded ? toProbabilities(risks) : [...risks].reverse();
  const likeliest = data.is_graded ? shares.indexOf(Math.max(...shares)) : -1;
  const items = data.parts.map((label, at) => {
    const item = bar(at === likeliest ? `${label} (likeliest)` : label, shares[at], percent(shares[at]));
    item.dataset.value = shares[at];
    return item;
  });
  byId("parts").replaceChildren(...items);
}

function showPoints(row) {
  if (!data.scored.length) return;
  const [points] = prepare(model.body.steps, row);
  const line = (label, figure, className) => {
    const item = element("li", className);
    item.append(element("span", "label", label), " ", element("span", "figure", `${figure}`.replace("-", "−")));
    return item;
  };
  const lines = data.scored.map(({ label, field }, at) =>
    line(field === null ? label : describe(fields[field], row[field]), points[at], ""),
  );
  byId("points").replaceChildren(...lines, line("Total", sum(points), "total"));
}

function showThreshold(risk) {
  const { threshold } = model.decision;
  if (threshold === null) return;
  const isPositive = risk >= threshold;
  const below = percent(risk) === percent(threshold) ? "just below" : "below";
  const side = isPositive ? "Positive: at or above" : `Negative: ${below}`;
  byId("call").textContent = `${side} the model's threshold of ${percent(threshold)}.`;
  byId("call").dataset.value = Number(isPositive);
  byId("mark").style.left = `${100 * threshold}%`;
}

function showFlags(readings) {
  const imputed = fields.filter((_, at) => isImputed(readings[at])).map((field) => field.label);
  const lines = readings.flatMap((reading, at) =>
    reading.note && !isImputed(reading) ? [`${fields[at].label}: ${reading.note}.`] : [],
  );
  if (imputed.length) lines.push(`Not measured, so imputed: ${imputed.join(", ")}.`);
  byId("flags").replaceChildren(...lines.map((line) => element("li", "", line)));
}

function showResult(readings) {
  const problem = obstacle(readings);
  byId("waiting").textContent = problem;
  byId("waiting").hidden = !problem;
  byId("answer").hidden = Boolean(problem);
  byId("rest").hidden = readings.every(Boolean) || !readings.some(Boolean);
  byId("reasons").replaceChildren();
  if (problem) {
    byId("risk").textContent = "";
    byId("risk").removeAttribute("data-value");
    return;
  }
  const row = readings.map((reading) => reading.value);
  const risks = risksOf(model, row);
  const [risk] = risks;
  byId("risk").textContent = percent(risk);
  byId("risk").dataset.value = risk;
  byId("level").style.width = `${100 * risk}%`;
  showThreshold(risk);
  showParts(risks);
  showFlags(readings);
  showPoints(row);
}

function atAGlance(readings) {
  const answered = readings.filter((reading) => reading && !reading.error).length;
  if (answered < fields.length) return `${answered} of ${fields.length} answered`;
  if (obstacle(readings)) return "No predictor has a value";
  const more = readings.some((reading) => reading.note) ? "read the notes" : "see why";
  return `Risk ${byId("risk").textContent}: ${more}`;
}

function describe(field, value) {
  if (Number.isNaN(value)) return `${field.label}: not measured`;
  if (field.levels.length) return `${field.label}: ${field.levels[value]}`;
  return `${field.label} ${value} ${field.unit}`.trim();
}

function showReasons(row, effects) {
  const size = (at) => Math.abs(effects[at]);
  const ranked = [...effects.keys()].sort((a, b) => size(b) - size(a));
  const items = ranked
    .slice(0, REASONS)
    .filter((at) => size(at) >= SMALLEST_REASON)
    .map((at) => {
      const direction = effects[at] > 0 ? "raises" : "lowers";
      const figure = `${direction} the odds ${Math.exp(size(at)).toFixed(1)}-fold`;
      const item = bar(describe(fields[at], row[at]), size(at) / size(ranked[0]), figure, direction);
      item.dataset.value = effects[at];
      return item;
    });
  byId("reasons").replaceChildren(...(items.length ? items : [element("li", "", "No answer stands out.")]));
}

function showMessage(reading, at) {
  const message = reading?.error ?? (reading && !isImputed(reading) ? reading.note : "");
  byId(`message-${at}`).textContent = message.charAt(0).toUpperCase() + message.slice(1);
  boxes[at].classList.toggle("wrong", Boolean(reading?.error));
  boxes[at].querySelector(".number")?.setAttribute("aria-invalid", Boolean(reading?.error));
}

// Reacting

let timer;

/** Works for `slice` milliseconds at a time, until it is done or an answer changes. */
function findReasons(row, slice, walks = contributions(model, row, background)) {
  const deadline = performance.now() + slice;
  let walk = walks.next();
  while (!walk.done && performance.now() < deadline) walk = walks.next();
  if (walk.done) showReasons(row, walk.value);
  else timer = setTimeout(() => findReasons(row, slice, walks));
}

/** What is slow, or would distract while someone types. */
function settle(slice = SLICE) {
  clearTimeout(timer);
  const readings = fields.map(readField);
  readings.forEach(showMessage);
  const hasRisk = !obstacle(readings);
  const row = readings.map((reading) => reading?.value);
  if (hasRisk) findReasons(row, slice);
  const spoken = ["risk", "call", "flags"].map((id) => byId(id).innerText).join(" ");
  const isWrong = readings.some((reading) => reading?.error);
  if (hasRisk) byId("spoken").textContent = `Risk ${spoken}`;
  else byId("spoken").textContent = isWrong ? obstacle(readings) : "";
}

function update() {
  const readings = fields.map(readField);
  showResult(readings);
  byId("glance").textContent = atAGlance(readings);
  clearTimeout(timer);
  timer = setTimeout(() => settle(), PAUSE);
}

function markUnmeasured(box) {
  box.querySelector(".unmeasured").checked = true;
}

function start() {
  form.addEventListener("input", ({ target }) => {
    // A number and "not measured" exclude each other.
    const box = target.closest(".field");
    const number = box.querySelector(".number");
    if (target === number) box.querySelector(".unmeasured").checked = false;
    else if (number && target.checked) number.value = "";
    update();
  });
  form.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !event.target.matches("input")) return;
    event.preventDefault();
    const next = event.target.closest(".field").nextElementSibling;
    (next?.querySelector("[type=radio]:checked") ?? next?.querySelector("input") ?? byId("result")).focus();
  });
  byId("rest").addEventListener("click", () => {
    boxes.filter((_, at) => !readField(fields[at], at)).forEach(markUnmeasured);
    update();
    byId("result").focus();
  });
  byId("clear").addEventListener("click", () => {
    form.reset();
    update();
    settle();
    form.querySelector("input").focus();
  });
  addEventListener("beforeprint", () => settle(Infinity));
  byId("glance").hidden = false;
  update();
}

/** The page was written with the risks that the saved model gives its background rows. */
function givesTheSavedRisks() {
  const agrees = (row, expected) =>
    risksOf(model, row).every((risk, at) => Math.abs(risk - expected[at]) <= data.same_risk);
  return background.every((row, at) => agrees(row, data.background_risks[at]));
}

if (givesTheSavedRisks()) start();
else byId("waiting").textContent = "This page no longer gives the saved model's risks. Export it again.";
