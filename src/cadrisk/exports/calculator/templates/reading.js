// Reading one answer as `cadrisk predict` reads one cell. A reading has a `value` and perhaps a `note`.
// Where `predict` would throw a cell away or refuse it, the reading has an `error` and no value.

const DIGITS = [
  /\d{1,3}(?:[ ']\d{3})+(?:[.,]\d+)?/,
  /\d{1,3}(?:,\d{3})+(?:\.\d+)?/,
  /\d{1,3}(?:\.\d{3})+(?:,\d+)?/,
  /\d*[.,]\d+/,
  /\d+\.?/,
];
const WRITTEN = new RegExp(
  `^(?<limit>[<>≤≥~]=?)? ?(?<sign>[-+])?(?<digits>${DIGITS.map((form) => form.source).join("|")})` +
    "(?<power>e[-+]?\\d{1,3})?(?<plus>\\+)?(?: ?(?<unit>(?:%|°?\\p{L}+2?(?: hg)?)(?:/[\\p{L}\\d.]+)*))?$",
  "u",
);
const EITHER_WAY = /^[1-9]\d{0,2}[.,]\d{3}$/;
const NEAR_ZERO = 1 / 25; // values that start below this share of their highest reach down to nothing
const WIDE_PERCENT = 10; // where percentages reach this high, a bare 0.55 is more likely 55%

function fold(text) {
  return text.normalize("NFKC").toLowerCase().replace(/\s+/g, " ").replace("’", "'").replace("−", "-").trim();
}

function unitKey(unit) {
  return fold(unit).replace(/ /g, "").replace(/μ/g, "u").replace(/([a-z]{3})s$/, "$1");
}

/** The last mark, unless it is repeated as only a thousands mark can be. */
function decimalMarkOf(digits) {
  const marks = digits.match(/[.,]/g) ?? [];
  const last = marks.pop() ?? "";
  return marks.includes(last) ? "" : last;
}

function parseNumber(text) {
  const written = WRITTEN.exec(text)?.groups;
  if (!written || written.unit === "o") return null; // 5O is a slip for 50
  const { sign = "", digits, power = "", unit = "" } = written;
  const mark = decimalMarkOf(digits);
  const [whole, fraction = ""] = mark ? digits.split(mark) : [digits];
  return {
    value: Number(`${sign}0${whole.replace(/\D/g, "")}.${fraction}${power}`),
    isLimit: Boolean(written.limit || written.plus),
    openMark: EITHER_WAY.test(digits) && !power ? mark : "",
    unit,
  };
}

const isOutside = (value, [low, high]) => value < low || value > high;

/** As `Column.is_far`: beyond the seen range by half its width, or under half its lowest value. */
function isFar({ seen }, value) {
  if (!seen.length) return false;
  const [low, high] = seen;
  const margin = (high - low || 1) / 2;
  let lowest = low - margin;
  if (high > 0 && low > NEAR_ZERO * high) lowest = Math.max(lowest, low / 2);
  else if (low >= 0) lowest = Math.max(lowest, 0);
  return isOutside(value, [lowest, high + margin]);
}

/** 1,250 in the one way that fits the training range, or else as training wrote thousands. NaN if in doubt. */
function settleMark(field, { value, openMark }) {
  const thousands = Math.round(1000 * value);
  const fitsAsFraction = !isFar(field, value);
  const fitsAsThousands = !isFar(field, thousands);
  if (fitsAsFraction !== fitsAsThousands) return fitsAsFraction ? value : thousands;
  return openMark === field.thousands_mark ? thousands : NaN;
}

function readNumber(field, typed, words) {
  const text = fold(typed);
  const number = parseNumber(text);
  const coded = { value: NaN, note: words.missing_code };
  if (field.missing.map(fold).includes(text)) return coded;
  if (!number) return { error: "not a number" };

  const notes = [];
  let { value, unit } = number;
  if (number.openMark) {
    value = settleMark(field, number);
    if (Number.isNaN(value)) {
      const fraction = number.value.toFixed(4);
      return { error: `a fraction or thousands? Type ${fraction} or ${Math.round(1000 * number.value)}` };
    }
    if (value !== number.value) notes.push(`read as ${value}`);
  }
  const holdsFractions = !field.units.length && field.seen[1] <= 1;
  if (unit === "%" && holdsFractions) {
    value = Number((value / 100).toFixed(12));
    unit = "";
  }
  if (field.missing.some((code) => code.trim() && Number(code) === value)) return coded;
  if (unit && field.units.length && !field.units.map(unitKey).includes(unitKey(unit))) {
    return { error: `in another unit: convert it to ${field.unit}` };
  }
  if (field.range.length && isOutside(value, field.range)) {
    return { error: `outside the plausible range, ${field.range[0]} to ${field.range[1]}` };
  }
  if (Math.abs(value) > field.largest) return { error: "too large for a measurement" };
  if (field.never_negative && value < 0 && Number.isInteger(value)) {
    return { error: "never negative in training" };
  }

  const holdsPercentages = field.units.includes("%") && field.seen[1] > WIDE_PERCENT;
  const mayBeFraction = holdsPercentages && value > 0 && value < 1 && !unit;
  if (number.isLimit) notes.push(words.limit_value);
  if (unit && !field.units.length) notes.push(words.unknown_unit);
  if (isFar(field, value) || mayBeFraction) notes.push(words.far_outside);
  return { value, note: notes.join("; ") };
}

function readLevel(field, level, words) {
  const isPool = field.pooled && level === field.levels.length - 1;
  return { value: level, note: isPool ? words.levels_pooled : "" };
}

function readNotMeasured(field, words) {
  if (field.blank_level === null) return { value: NaN, note: words.imputed, isBlank: true };
  return { value: field.blank_level, note: words.blank_as_no, isBlank: true };
}
