// The distributions behind a sample's checks.

const CHART = { width: 340, height: 215, left: 48, right: 322, top: 34, bottom: 172 };

/** An axis is {title, low, high, ticks: [[value, words]]}; a series is {name, points: [[x, y]], stroke, dashes}. */
function chart(title, across, up, series) {
  const { width, height, left, right, top, bottom } = CHART;
  const x = linear(across.low, across.high, left, right), y = linear(up.low, up.high, bottom, top);
  const pen = ({ stroke = INK, dashes }) => ({ stroke, "stroke-dasharray": dashes, "stroke-width": 1.8 });
  const named = series.filter((own) => own.name);
  return picture(width, height, title,
    label(0, 14, title, "start", { fill: INK, "font-weight": "bold", "font-size": 13 }),
    up.ticks.map(([at, words]) => [line(left, y(at), right, y(at), GRID), label(left - 6, y(at) + 4, words, "end")]),
    across.ticks.map(([at, words]) => [line(x(at), bottom, x(at), bottom + 4, FAINT), label(x(at), bottom + 17, words, "middle")]),
    line(left, bottom, right, bottom, FAINT),
    label((left + right) / 2, height - 6, across.title, "middle"),
    label(-(top + bottom) / 2, 11, up.title, "middle", { transform: "rotate(-90)" }),
    series.map((own) => svg("polyline", { points: own.points.map(([a, b]) => `${x(a)},${y(b)}`).join(" "), fill: "none", ...pen(own) })),
    named.map((own, at) => {
      const level = 10 + 14 * at, start = right - 6.2 * largest(named.map(({ name }) => name.length));
      return [line(start - 24, level, start - 5, level, "", pen(own)), label(start, level + 4, own.name)];
    }));
}

/** Outlines of histograms, as percentages. Bin i reaches from edge(i) to edge(i + 1). */
function histogram(title, across, unit, edge, counted) {
  const series = counted.map(({ counts, ...look }) => {
    const total = counts.reduce((sum, count) => sum + count, 0) || 1;
    const tops = counts.flatMap((count, at) => [[edge(at), (100 * count) / total], [edge(at + 1), (100 * count) / total]]);
    return { ...look, points: [[edge(0), 0], ...tops, [edge(counts.length), 0]] };
  });
  const high = 1.08 * Math.max(largest(series.flatMap(({ points }) => points.map(([, share]) => share))), 1);
  const up = { title: `% of ${unit}`, low: 0, high, ticks: ticks(0, high, 5).map((at) => [at, at]) };
  return chart(title, across, up, series);
}

function countChart(title, what, unit, counted) {
  const most = counted[0].counts.length;
  const marks = [1, ...ticks(2, most, 4)].map((at) => [at, at === most ? `${at}+` : at]);
  return histogram(title, { title: what, low: 0.5, high: most + 0.5, ticks: marks }, unit, (at) => at + 0.5, counted);
}

function lengthAxis(title, low, high) {
  const decades = range(Math.ceil(low), Math.floor(high) + 1).filter((at) => high - low < 6 || at % 2 === 0);
  return { title, low, high, ticks: decades.map((at) => [at, length(10 ** at)]) };
}

function lengthChart(title, what, unit, bins, counted) {
  const used = counted.flatMap(({ counts }) => counts.flatMap((count, at) => (count ? [at / bins] : [])));
  const low = Math.floor(smallest([...used, 2])), high = Math.floor(largest([...used, 3])) + 1;
  const cut = counted.map((own) => ({ ...own, counts: own.counts.slice(low * bins, high * bins) }));
  return histogram(title, lengthAxis(what, low, high), unit, (at) => low + at / bins, cut);
}

/** The power law is drawn through the map's mean, since only the slopes compare. */
function decayChart(contacts, gamma) {
  const points = contacts.distances.map((distance, at) => [Math.log10(distance), Math.log10(contacts.contacts[at])]);
  const level = points.reduce((sum, [x, y]) => sum + y + gamma * x, 0) / points.length;
  const law = points.map(([x]) => [x, level - gamma * x]), heights = [...points, ...law].map(([, y]) => y);
  const low = Math.floor(smallest(heights)), high = Math.ceil(largest(heights));
  const up = { title: "Mean contact (log₁₀)", low, high, ticks: range(low, high + 1).map((at) => [at, at]) };
  const across = lengthAxis("Distance", points[0][0], Math.ceil(points.at(-1)[0]));
  return chart("Hi-C decay", across, up, [
    { name: `Map, exponent ${contacts.gamma.toFixed(2)}`, points },
    { name: `Power law, ${gamma.toFixed(2)}`, points: law, stroke: GREY, dashes: "5 2.5" },
  ]);
}

function sampleCharts(data, sample) {
  const elements = data.elements[sample.elements], contacts = data.contacts[sample.contacts], bins = data.bins_a_decade;
  const byModel = (key) => Object.entries(sample.links).map(([model, own]) =>
    ({ name: data.models[model].name, stroke: data.models[model].colour, counts: own[key] }));
  const scored = Object.keys(sample.links).length > 0;
  return [
    scored && countChart("Links per gene", "Linked elements", "genes", byModel("per_gene_counts")),
    scored && countChart("Genes per element", "Linked genes", "elements", byModel("per_element_counts")),
    scored && lengthChart("Link distances", "Distance to the TSS", "links", bins, byModel("distance_counts")),
    elements && lengthChart("Element widths", "Width", "elements", bins, [{ counts: elements.width_counts }]),
    contacts && contacts.gamma !== null && decayChart(contacts, data.gamma),
  ].filter(Boolean);
}
