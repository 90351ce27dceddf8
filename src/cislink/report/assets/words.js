// How numbers, lengths and places are spelt.

const whole = (number) => number.toLocaleString("en-US");
const counted = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;
const sentence = (words) => words[0].toUpperCase() + words.slice(1);
const spellScore = (score) => (score ? score.toFixed(score < 0.005 ? 4 : score < 0.1 ? 3 : 2) : "<0.0001");
const spellPlace = (chrom, { start, end }) => `${chrom}:${whole(start)}-${whole(end)}`;

/** To so many significant digits; very small numbers get an exponent. */
function rounded(number, digits) {
  if (number && Math.abs(number) < 1e-4) return number.toExponential(digits - 1);
  return number.toLocaleString("en-US", { maximumSignificantDigits: digits });
}

function length(bases) {
  const [size, unit] = bases >= 1e6 ? [1e6, "Mb"] : bases >= 1e3 ? [1e3, "kb"] : [1, "bp"];
  return `${+(bases / size).toPrecision(3)} ${unit}`;
}
