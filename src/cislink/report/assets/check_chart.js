// All samples in each check that has an expected range: one row a check, one dot a sample.

const STRIP = { width: 560, height: 24, margin: 8 }, NAMED_IN_CHART = 3, EXPECTED_GROUND = "#e4ebf2";

function sampleMark(x, y, isWarned, isChosen) {
  const look = isWarned ? { fill: WARN } : { fill: FAINT, "fill-opacity": 0.55 };
  const shape = isWarned ? svg("path", { d: `M${x},${y - 5}l5,9h-10z`, ...look }) : svg("circle", { cx: x, cy: y, r: 3, ...look });
  return svg("g", { class: "dot" }, shape, isChosen && svg("circle", { cx: x, cy: y, r: 7, fill: "none", stroke: INK, "stroke-width": 1.3 }));
}

function strip({ name, low, high, found }, chosen) {
  const { width, height, margin } = STRIP, values = [...found.values()].map(({ value }) => value);
  // On a log scale, a tenth of the usual value stands out as much as ten times it does.
  const position = (value) => Math.log(Math.max(value, low / 20));
  const ends = [...values, low, high ?? low].map(position), spare = 0.05 * (largest(ends) - smallest(ends)) + 0.01;
  const scale = linear(smallest(ends) - spare, largest(ends) + spare, margin, width - margin), x = (value) => scale(position(value));
  const onTop = ([sample, { advice }]) => 2 * (sample === chosen) + Boolean(advice);
  const dots = [...found].sort((a, b) => onTop(a) - onTop(b)).map(([sample, { words, advice, value }], at) => {
    const jitter = advice || sample === chosen || found.size < 8 ? 0 : ((at * 7) % 11) - 5;
    const mark = filled(sampleMark(x(value), height / 2 + jitter, advice, sample === chosen), {}, [tip(`${sample.name}: ${words}`)]);
    return Object.assign(mark, { onclick: () => go({ sample: sample.name }) });
  });
  const band = svg("rect", { x: x(low), y: 2, width: (high ? x(high) : width) - x(low), height: height - 4, fill: EXPECTED_GROUND });
  return picture(width, height, `${name} in each sample`, line(0, height / 2, width, height / 2, GRID), band, dots);
}

/** Its group is shown only where the group begins. */
function checkName(kind, kinds) {
  const isRepeated = kinds[kinds.indexOf(kind) - 1]?.group === kind.group;
  return [html("b", { class: isRepeated ? "group repeated" : "group" }, kind.group), ` ${kind.name}`];
}

function stripRow(kind, kinds, chosen) {
  const found = [...kind.found].sort(([, a], [, b]) => a.value - b.value), warned = found.filter(([, own]) => own.advice);
  const names = warned.slice(0, NAMED_IN_CHART).map(([sample]) => sample.name).join(", ");
  return html("div", { class: "strip" },
    html("span", {}, checkName(kind, kinds)),
    html("span", { class: "faint end" }, found[0][1].words), strip(kind, chosen), html("span", { class: "faint" }, found.at(-1)[1].words),
    html("span", { class: "warn" }, names && "▲ ", names, warned.length > NAMED_IN_CHART && ` and ${whole(warned.length - NAMED_IN_CHART)} more`));
}

function checkChart(kinds, chosen) {
  const entry = (mark, words) => html("span", {}, picture(20, 16, "", mark), words);
  const key = html("p", { class: "key note" },
    entry(sampleMark(10, 8, false, false), "A sample"), entry(sampleMark(10, 8, true, false), "A sample with a warning"),
    entry(sampleMark(10, 8, false, true), chosen.name), entry(svg("rect", { width: 18, height: 16, fill: EXPECTED_GROUND }), "The expected range"));
  const judged = kinds.filter((kind) => kind.low !== undefined);
  return [key, judged.map((kind) => stripRow(kind, judged, chosen))];
}
