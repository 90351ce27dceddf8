// Building HTML and SVG. Text only ever becomes text nodes, so no name can turn into markup.

const INK = "#1c2530", FAINT = "#566270", GRID = "#dde2e8", GREY = "#9aa4af", WARN = "#d55e00";
const byId = (id) => document.getElementById(id);

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) if (value !== undefined) node.setAttribute(name, value);
  for (const child of children.flat(Infinity)) if (child || child === 0) node.append(child);
  return node;
}

const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const line = (x1, y1, x2, y2, stroke, more = {}) => svg("line", { x1, y1, x2, y2, stroke, ...more });
const label = (x, y, words, anchor = "start", more = {}) =>
  svg("text", { x, y, "text-anchor": anchor, fill: FAINT, ...more }, words);
const tip = (words) => svg("title", {}, words);
const button = (words, onclick, more = {}) => Object.assign(html("button", { type: "button", ...more }, words), { onclick });

/** Replaces what a node holds. */
function refill(node, ...children) {
  node.replaceChildren();
  return filled(node, {}, children);
}

function picture(width, height, description, ...children) {
  const font = { "font-family": "Helvetica, Arial, 'Liberation Sans', sans-serif", "font-size": 12 };
  const frame = { width, height, viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": description };
  return svg("svg", { ...frame, ...font }, children);
}

const linear = (low, high, from, to) => (value) => from + ((value - low) / (high - low)) * (to - from);
const largest = (values) => values.reduce((most, value) => Math.max(most, value), -Infinity);
const smallest = (values) => values.reduce((least, value) => Math.min(least, value), Infinity);
const overlap = (a, b) => a.start < b.end && b.start < a.end;
const middle = ({ start, end }) => (start + end) / 2;
const range = (start, stop) => Array.from({ length: Math.max(stop - start, 0) }, (_, at) => start + at);

/** About `count` round values from `low` to `high`. */
function ticks(low, high, count) {
  const rough = (high - low) / count, power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  return range(Math.ceil(low / step), Math.floor(high / step) + 1).map((at) => +(at * step).toPrecision(12));
}
